import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { connect, createSecureServer } from 'node:http2';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { TestProject, until } from '../support/project.ts';
import { serve } from '../support/server.ts';
import { startTemporal, TestWorker } from '../support/temporal.ts';
import { needs } from '../support/tools.ts';

const KEY = 'the-api-key-for-temporal';
const temporal = await startTemporal();
const made = new TestProject();

function certify(name: string, issuer?: string, host = name) {
  const signed = ['-CA', `${issuer}.pem`, '-CAkey', `${issuer}.key`, '-addext', 'basicConstraints=CA:FALSE'];
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
  const args = [...request.split(' '), ...(issuer ? [...signed, '-addext', `subjectAltName=${host}`] : [])];
  execFileSync('openssl', args, { cwd: made.dir, stdio: 'pipe' });
}
await needs('OpenSSL', async () => certify('ca'));
certify('other-ca');
certify('server', 'ca', 'DNS:temporal.test');
certify('by-address', 'ca', 'IP:127.0.0.1');
certify('client', 'ca', 'DNS:client.test');
certify('stranger', 'other-ca', 'DNS:client.test');
const pems = Object.fromEntries(
  ['ca.pem', 'other-ca.pem', 'client.pem', 'client.key', 'stranger.pem', 'stranger.key'].map((name) => [
    name,
    made.read(name),
  ]),
);

/** TLS in front of the development server, which has none. It checks the client's certificate or its key. */
async function front(name: string, checks: 'certificate' | 'key') {
  const [cert, key, ca] = [`${name}.pem`, `${name}.key`, 'ca.pem'].map((file) => made.read(file));
  const isMutual = checks === 'certificate';
  const server = createSecureServer({ cert, key, ca, requestCert: isMutual, rejectUnauthorized: isMutual });
  server.on('session', (session) => {
    const behind = connect(`http://${temporal.address}`).on('error', () => session.destroy());
    session.on('close', () => behind.destroy());
    session.on('stream', (stream, headers) => {
      const refuse = (status: number, message: string) =>
        stream.respond(
          { 'content-type': 'application/grpc', 'grpc-status': status, 'grpc-message': message },
          { endStream: true },
        );
      stream.on('error', () => {});
      // A server may well quote what it was given.
      if (!isMutual && headers.authorization !== `Bearer ${KEY}`) return refuse(16, `Bad: ${headers.authorization}`);
      const { authorization: _, ...rest } = headers;
      const inner = behind.request({ ...rest, ':scheme': 'http' }).on('error', () => stream.destroy());
      let trailers = {};
      inner.on('trailers', (given) => (trailers = given));
      inner.on('response', (given) => {
        if (stream.destroyed) return;
        if ('grpc-status' in given) return stream.respond(given, { endStream: true });
        stream.respond(given, { waitForTrailers: true });
        inner.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
      });
      stream.on('close', () => inner.close()).pipe(inner);
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

const mutual = { address: await front('server', 'certificate') };
const keyed = { address: await front('by-address', 'key'), api_key: '${{ secrets.TEMPORAL_API_KEY }}' };
const tls = { ca: 'ca.pem', cert: 'client.pem', key: 'client.key', server_name: 'temporal.test' };

function projectWith(settings: object, env = {}) {
  const project = temporal.project({ ...pems, 'workflows/w.yml': 'steps: [{ shell: env }]' }, { settings });
  Object.assign(project.env, env);
  return project;
}

async function runsThrough(settings: object, env = {}) {
  const project = projectWith(settings, env);
  const server = await serve(project);
  const worker = await new TestWorker(project, server, env).ready();
  const { run, status } = await server.reached(await server.start('w'));
  assert.is(status, 'succeeded');
  await worker.stop();
  await server.stop();
  const said = [server, worker].map(({ process }) => process.stdout + process.stderr);
  assert.not.match([...said, project.stored(), (await temporal.history(run)).text].join(), KEY);
}

/** What `serve` logs and what a worker ends with. */
async function refusals(settings: object, env = {}) {
  const project = projectWith(settings, env);
  const server = await serve(project);
  const run = await server.start('w');
  const { code, stderr } = await new TestWorker(project, server, env).process.done;
  const { problem } = await until(() => server.log.find((line) => line.problem));
  assert.equal([code === 0, (await server.get(`/api/runs/${run}`)).status], [false, 'queued']);
  await server.kill();
  return [problem, stderr];
}

test('a run goes through mutual TLS', () => runsThrough({ ...mutual, tls }));

test('an API key turns TLS on, and reaches no log, history or command', () =>
  runsThrough(keyed, {
    TEMPORAL_API_KEY: KEY,
    NODE_EXTRA_CA_CERTS: made.path('ca.pem'),
    SSL_CERT_FILE: made.path('ca.pem'),
  }));

const MISTAKES = {
  'a wrong CA': [{ ...mutual, tls: { ...tls, ca: 'other-ca.pem' } }, 'temporal.tls.ca'],
  'a wrong name': [{ ...mutual, tls: { ...tls, server_name: undefined } }, 'temporal.tls.server_name'],
  "a stranger's certificate": [
    { ...mutual, tls: { ...tls, cert: 'stranger.pem', key: 'stranger.key' } },
    'temporal.tls',
  ],
  'no TLS': [mutual, 'temporal.tls'],
  'a wrong API key': [{ ...keyed, tls: { ca: 'ca.pem' } }, 'temporal.api_key'],
  'a wrong API key in the file': [{ ...keyed, api_key: `not-${KEY}`, tls: { ca: 'ca.pem' } }, 'temporal.api_key'],
  'a wrong namespace': [{ namespace: 'nowhere' }, 'temporal.namespace'],
} as const;
for (const [mistake, [settings, advice]] of Object.entries(MISTAKES))
  test(`with ${mistake}, serve and a worker say which setting to look at`, async () => {
    for (const said of await refusals(settings, { TEMPORAL_API_KEY: `not-${KEY}` })) {
      assert.match(said, advice);
      assert.not.match(said, KEY);
    }
  });

test('a file that is missing or is not what it should be stops serve and a worker at their start', async () => {
  const cases = [
    [{ ca: 'absent.pem' }, /temporal.tls.ca .*absent.pem/],
    [{ ca: 'client.key' }, /temporal.tls.ca .*certificate/],
    [{ ...tls, key: 'stranger.key' }, /temporal.tls.key is not the key of/],
    [{ cert: 'client.pem' }, /both "cert" and "key"/],
  ];
  for (const [given, message] of cases)
    for (const command of [
      ['serve', '--port', '0'],
      ['worker', '--server', `http://${mutual.address}`],
    ]) {
      const { code, stderr } = await projectWith({ ...mutual, tls: given }).cli(...command);
      assert.is(code, 2);
      assert.match(stderr, message);
    }
});

test.after(() => void temporal.stop());
test.run();
