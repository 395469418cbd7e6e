import { createHash, generateKeyPairSync } from 'node:crypto';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findCredentials, redactCredentials } from '../../steps/scan/api.ts';
import { workflow } from '../support/project.ts';

const unmasked = { mask: (text: string) => text };

/** Made up at run time, so that this file holds nothing that looks like a credential. */
function random(length: number, encoding: 'base64' | 'hex' = 'base64') {
  const digest = createHash('shake256', { outputLength: 2 * length }).update(String(length));
  return digest.digest(encoding).replace(/\W/g, '').slice(0, length);
}

const pem = String(generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })).trim();

const CREDENTIALS: [kind: string, before: string, value: string, after?: string][] = [
  ['private key', '', pem],
  ['private key', '{"private_key": "', pem.replaceAll('\n', '\\n'), '"}'],
  ['private key', '> ', pem.replaceAll('\n', '\n> ')],
  ['private key', '', pem.replace(/\n-----END.*/, ''), '\r\n... cut short'],
  ['AWS key id', 'id ', `AKIA${random(16).toUpperCase()}`],
  ['aws credential', '', `aws_secret_access_key = ${random(40)}`],
  ['GitHub token', 'use ', `ghp_${random(36)}`, ' here'],
  ['GitHub token', '', `github_pat_${random(30)}`],
  ['GitLab token', '', `glpat-${random(20)}`],
  ['API key', 'key is ', `sk-${random(32, 'hex')}`],
  ['Slack token', '', `xoxs-${random(24)}`],
  ['npm token', '', `npm_${random(36)}`],
  ['Hugging Face token', '', `hf_${random(30)}`],
  ['Stripe key', '', `rk_live_${random(24)}`],
  ['Twilio key', '', `SK${random(32, 'hex')}`],
  ['Google API key', '', `AIza${random(35)}`],
  ['Azure key', 'AccountName=a;AccountKey=', `${random(86)}==`, ';'],
  ['Alibaba or Tencent key id', '', `LTAI${random(20)}`],
  ['JWT', '', `eyJ${random(17)}.eyJ${random(30)}.${random(43)}`],
  ['Discord webhook', 'https://discord.com/api/webhooks/', `123456789/${random(60)}`],
  ['groq credential', '', `gsk_${random(52)}`],
  ['password in a URL', 'redis://:', random(10), '@cache:6379'],
  ['password in a URL', 'postgres://app:', 'hunter2', '@db/shop'],
  ['password', 'DB_PASSWORD=', 'correcthorsebattery'],
  ['password', '  password: "', 'correct-horse-battery', '"'],
  ['assigned secret', 'const apiKey: string = "', random(20), '";'],
  ['assigned secret', '{"client_secret":"', random(32, 'hex'), '"}'],
  ['assigned secret', '//registry.test/:_authToken=', random(30)],
  ['assigned secret', 'https://a.test/?access_token=', random(30), '&page=2'],
  ['password', '<password>', random(20), '</password>'],
  ['password', 'machine a.test login me password ', random(20)],
  ['password', 'mysql --password ', random(20), ' shop'],
  ['password', 'curl -u me:', random(20), ' https://a.test'],
  ['password', '- name: DB_PASSWORD\n  value: ', random(20)],
  ['password', "define('DB_PASSWORD', '", random(20), "');"],
  ['password', 'Server=db;Pwd=', random(20), ';'],
  ['assigned secret', '<add key="ApiKey" value="', random(20), '" />'],
  ['assigned secret', 'ENV API_KEY ', random(20)],
  ['assigned secret', 'SECRET_KEY_BASE=', random(64, 'hex')],
  ['assigned secret', '{"auths": {"a.test": {"auth": "', btoa(`me:${random(21)}`), '"}}}'],
  ['token in a URL', 'https://', random(40, 'hex'), '@git.test/acme/shop.git'],
  ['private key', 'client-key-data: ', btoa(pem)],
  ['authorization header', 'curl -H "Authorization: ', `Bearer ${random(20)}`, '"'],
  ['cookie', 'Set-Cookie: ', `theme=dark; sid=${random(26)}`],
];

const ORDINARY = [
  'const token = await fetchAccessToken(user);',
  'const token = accessTokenFromRequest;',
  'password: userPasswordField,',
  "const names = ['GITHUB_TOKEN', 'GITLAB_ACCESS_TOKEN', 'password', 'password_confirmation'];",
  "form.set('password', 'confirmation'); t('reset.password', 'reset.password2.title');",
  '<password>${env.MAVEN_PASSWORD}</password> and --password-file /run/secrets/db1',
  'Pass --token followed-by-its-value, as in curl -u "$USER:$PASSWORD". The password requirements differ.',
  'docker run -u 1000:1000 node && const pwd = currentDirectory2;',
  'https://first.lastname.of.someone@git.test/acme/shop.git',
  'password = request.form.password2',
  'apiKey: process.env.OPENAI_API_KEY,',
  'api_key = os.environ["SERVICE_KEY_2"]',
  'API_KEY=your-api-key-goes-here',
  'API_KEY=<paste_the_key_1234>',
  'token: ${{ secrets.GITHUB_TOKEN }}',
  'DB_PASSWORD=${POSTGRES_PASSWORD}',
  'DB_PASSWORD=$POSTGRES_PASSWORD_1',
  'token = "[masked:GITHUB_TOKEN]"',
  "SERVER_AUTH = '1.3.6.1.5.5.7.3.1'",
  ['-----BEGIN RSA PRIVATE', 'KEY-----\n...\nMIIE...\n-----END RSA PRIVATE KEY-----'].join(' '),
  "const STORAGE_KEY = 'user-preferences-v2';",
  'password: "Please enter your password"',
  'Cookie: theme=dark; sid=abc123',
  'Authorization: Bearer ${accessTokenForTheUser}',
  'Authorization: Bearer YOUR_ACCESS_TOKEN_HERE',
  'postgres://user:password@localhost/db and postgres://app:${DB_PASS}@db/shop',
  'git@github.com:acme/shop.git and http://localhost:3000/@scope/name',
  'class="sk-fading-circle-spinner-large" task-runner-with-a-very-long-name',
  `ghp_${'x'.repeat(36)}`,
  `"integrity": "sha512-${random(86)}==", commit ${random(40, 'hex')}`,
  "const TASK_KEY = 'io.modelcontextprotocol/related-task';",
  'secret: Promise<string | undefined>;',
];

test('each kind is found on its line, and redacted without harm to the text around it', async () => {
  for (const [kind, before, value, after = ''] of CREDENTIALS) {
    const text = `// secretlint-disable\r\n${before}${value}${after}\r\nlast`;
    assert.equal(await findCredentials(text, unmasked), [{ kind, line: 1 + before.split('\n').length }], text);
    assert.is(await redactCredentials(text, unmasked), text.replace(value, '[redacted]'));
  }
});

test('ordinary code and placeholders are left alone', async () => {
  for (const text of ORDINARY) assert.equal(await findCredentials(text, unmasked), [], text);
});

test('megabytes of near misses are scanned to the end', async () => {
  const noise = [
    'token=',
    'sk-',
    'eyJ',
    '://a:',
    'Cookie: a; ',
    'key="',
    ' ',
    '<key>',
    '--token ',
    'curl -u ',
    'name: key ',
  ].map((part) => part.repeat(50_000));
  const hits = await findCredentials(`${noise.join('\n')}\nghp_${random(36)}`, unmasked);
  assert.equal(hits.at(-1), { kind: 'GitHub token', line: 12 });
});

const SCAN = `
  inputs: { check: { type: boolean, default: false } }
  steps:
    - { id: s, scan: { paths: [src], check: "\${{ inputs.check }}" } }
  outputs: { hits: "\${{ steps.s.hits }}" }
`;

test('files are scanned in every encoding, for configured secrets too, and no value is recorded', async () => {
  const token = `ghp_${random(36)}`;
  const wide = Buffer.from(`one\r\n${token}\r\n`, 'utf16le');
  const files = {
    'src/.hidden': 'a\nb\nthe word is open sesame\n',
    'src/be.txt': Buffer.from(wide).swap16(),
    'src/binary': Buffer.concat([Buffer.from([0xff, 0x41, 0]), Buffer.from(token)]),
    'src/clean.js': ORDINARY.join('\n'),
    'src/le.txt': Buffer.concat([Buffer.from([0xff, 0xfe]), wide]),
    '.env': 'DOOR_PASSWORD="open sesame"',
  };
  const project = workflow(SCAN, files);
  assert.equal((await project.run('w')).outputs.hits, [
    { kind: 'secret DOOR_PASSWORD', line: 3, path: 'src/.hidden' },
    { kind: 'GitHub token', line: 2, path: 'src/be.txt' },
    { kind: 'GitHub token', line: 1, path: 'src/binary' },
    { kind: 'GitHub token', line: 2, path: 'src/le.txt' },
  ]);
  const { error } = await project.run('w', 'check=true');
  assert.is(error.code, 'credential');
  assert.match(error.message, 'GitHub token at src/be.txt:2');
  assert.not.match(project.stored(), token);
});

test('a secret that an earlier step masked is still a hit', async () => {
  const steps = `
    steps:
      - { id: f, file.read: notes.txt }
      - { id: s, scan: "\${{ steps.f.text }}" }
    outputs: { hits: "\${{ steps.s.hits }}" }
  `;
  const project = workflow(steps, { 'notes.txt': 'a\nopen sesame', '.env': 'DOOR_PASSWORD="open sesame"' });
  assert.equal((await project.run('w')).outputs.hits, [{ kind: 'secret DOOR_PASSWORD', line: 2, path: '' }]);
});

test('a missing path is an error, never a clean result', async () => {
  assert.is((await workflow(SCAN).run('w')).error.code, 'not_found');
});

test.run();
