import { writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkWorkflow } from '../../dist/index.js';
import { dedent, TestProject, workflow } from '../support/project.ts';

const project = new TestProject({
  'workflows/other.yml': 'inputs: { n: { type: integer } }\nsteps: [{ log: x }]\noutputs: { v: 1 }',
  'workflows/prompts/typo.md': 'Line one.\nAbout ${{ inputs.nmae }}.',
  'workflows/shape.json':
    '{ "type": "object", "properties": { "found": { "type": "array", "items": { "$ref": "#/$defs/one" } } }, "$defs": { "one": { "properties": { "line": { "type": "integer" } } } } }',
  'steps/ask.mjs': `export default { effect: 'read', typedBy: { value: 'returns' }, run() {},
    input: { properties: { prompt: { type: 'string', role: 'prompt' }, returns: { type: 'object', role: 'schema' } } },
    output: { properties: { value: {} } } };`,
  'tidegate.yml': 'vars: { command: "echo hi", team: pay }',
});

async function check(text: string | Uint8Array) {
  writeFileSync(project.path('workflows/w.yml'), typeof text === 'string' ? dedent(text) : text);
  return checkWorkflow('w', { project: project.dir, home: project.home });
}

const HEAD =
  'inputs: { maybe: { type: string, default: null }, name: { type: string }, n: { type: integer }, list: { type: array, items: { type: string } } }\nsteps:\n';
const SHELL = '  - { id: sh, shell: ls }\n';
const MAYBE = '  - { id: maybe, if: inputs.n > 0, set: { v: 1 } }\n';

/** The steps, where » marks the position, then the code and a part of the message. */
const MISTAKES: [string, string, string][] = [
  ['  - »shel: ls', 'unknown_action', 'Did you mean "shell"?'],
  ['  - log: Hello »{{ inputs.name }}', 'expression_syntax', 'is written ${{ inputs.name }}'],
  [`${SHELL}  - log: »\${steps.sh.stdout}`, 'expression_syntax', 'would stay as it is'],
  ['  - { id: f, file.list: . }\n  - { each: "${{ »steps.f }}", log: x }', 'wrong_type', 'its .files?'],
  ['  - exec: »tar czf ${{ inputs.name }}', 'wrong_type', 'each argument as an item'],
  ['  - { log: x, retry: »3 }', 'wrong_type', '{"max": ...}'],
  ['  - log: ${{ inputs.n.»pretty() }}', 'unknown_function', 'For a number there are: abs, ceil, fixed'],
  ['  - log: ${{ now() - »"7d" }}', 'invalid_value', 'duration("7d")'],
  ['  - »run: ls', 'unknown_action', 'Did you mean "shell"?'],
  ['  - { log: x, »continue-on-error: true }', 'unknown_key', '"continue_on_error"'],
  ['  - { log: x, »shell: ls }', 'two_actions', '"log" and "shell"'],
  ['  - »{ id: a }', 'missing_key', 'no action'],
  ['  - shell: ls\n    »env: {}', 'unknown_key', 'goes under it'],
  ['  - http: { »ulr: x }', 'unknown_key', 'Did you mean "url"?'],
  ['  - »file.write: { text: x }', 'missing_key', '"path" is missing'],
  ['  - »file.write: { path: x }', 'missing_key', 'exactly one of'],
  ['  - { log: x, timeout: »30 }', 'wrong_type', 'a duration such as'],
  ['  - { log: x, »limit: 2 }', 'unknown_key', 'goes with "each"'],
  ['  - { id: »my-step, log: x }', 'invalid_value', 'snake_case'],
  ['  - { id: a, log: x }\n  - { id: »a, log: x }', 'duplicate_id', 'already has'],
  ['  - log: ${{ inputs.»nmae }}', 'unknown_field', 'Did you mean "name"?'],
  ['  - log: ${{ »name }}', 'unknown_reference', '"inputs.name"'],
  ['  - log: |\n      one\n      two ${{ inputs.»nmae }}', 'unknown_field', '"name"'],
  [`${SHELL}  - log: \${{ steps.?sh.»stdot.orValue("") }}`, 'unknown_field', '"stdout"'],
  [`${SHELL}  - { if: has(steps.sh.»stdot), log: x }`, 'unknown_field', '"stdout"'],
  [`${SHELL}  - { if: has(steps.»hs), log: x }`, 'unknown_reference', 'Did you mean "sh"?'],
  [`  - log: \${{ steps.»sh.ok }}\n${SHELL}`, 'unknown_reference', 'runs later'],
  ['  - { id: g, steps: [{ id: a, log: x }] }\n  - log: ${{ steps.»a }}', 'unknown_reference', 'as steps.g.a'],
  ['  - parallel:\n      - { id: a, log: x }\n      - log: ${{ steps.»a }}', 'unknown_reference', 'in parallel'],
  ['  - each: ${{ inputs.list.map(x, {"a":x}) }}\n    log: ${{ item.»b }}', 'unknown_field', 'no field "b"'],
  ['  - repeat: { max: 2 }\n    set:\n      count: ${{ previous.?»cuont.orValue(0) }}', 'unknown_field', '"count"'],
  ['  - repeat: { max: 2 }\n    set:\n      n: ${{ »previous.n }}', 'unguarded_read', 'round one'],
  [`${MAYBE}  - log: \${{ steps.»maybe.v }}`, 'unguarded_read', 'steps.?maybe'],
  [`${MAYBE}  - log: v is \${{ »steps.?maybe.v }}`, 'unguarded_read', '.orValue'],
  [`${MAYBE}  - if: has(steps.maybe) || true\n    log: \${{ steps.»maybe.v }}`, 'unguarded_read', 'may be absent'],
  [
    '  - { id: a, continue_on_error: true, shell: ls }\n  - log: ${{ steps.»a.ok }}',
    'unguarded_read',
    'continue_on_error',
  ],
  [`  - { if: inputs.n > 0, stop: x }\n${SHELL}outputs:\n  v: \${{ steps.»sh.ok }}`, 'unguarded_read', 'stop'],
  [`${SHELL}finally:\n  - log: \${{ steps.»sh.ok }}`, 'unguarded_read', 'may have ended'],
  [`${SHELL}finally:\n  - { if: run.status == »"failure", log: x }`, 'invalid_value', 'never "failure"'],
  ['  - log: ${{ run.»status }}', 'unknown_field', 'no field "status"'],
  ['  - log: ${{ config.vars.»taem }}', 'unknown_field', '"team"'],
  ['  - { if: »inputs.name, log: x }', 'not_boolean', 'true or false'],
  ['  - if: »${{ inputs.name }} == "no"\n    log: x', 'not_boolean', 'inputs.name == "no"'],
  ['  - { if: »inputs.n == "1", log: x }', 'wrong_type', 'never equal'],
  ['  - log: ${{ »inputs.n + "x" }}', 'wrong_type', 'string(...)'],
  ['  - each: ${{ »inputs.name }}\n    log: x', 'wrong_type', 'A list is needed'],
  ['  - file.read: ${{ »inputs.n }}', 'wrong_type', 'Text is needed'],
  ['  - log: ${{ inputs.list.»length() }}', 'unknown_function', '"size"'],
  ['  - log: ${{ duration(»"2 weeks") }}', 'invalid_value', 'no duration'],
  ['  - log: ${{ »inputs.name.matches("(") }}', 'invalid_value', 'not valid'],
  ['  - log: ${{ »inputs.name', 'expression_syntax', 'never closed'],
  ['  - shell: echo »${{ inputs.name }}', 'expression_in_source', '"env" as NAME'],
  ['  - shell: »${{ config.vars.command + inputs.name }}', 'expression_in_source', 'run as code'],
  ['  - shell: echo »${{ secrets.TOKEN }}', 'expression_in_source', '"env" as TOKEN'],
  ['  - exec: [bash, -euo, pipefail, -c, "ls »${{ inputs.name }}"]', 'expression_in_source', 'run as code'],
  ['  - exec: [env, A=1, /bin/sh, -ec, "»${{ inputs.name }}"]', 'expression_in_source', 'run as code'],
  ['  - exec: [node, -e, "»${{ inputs.name }}"]', 'expression_in_source', 'run as code'],
  ['  - exec: [powershell.exe, -Command, echo, "»${{ inputs.name }}"]', 'expression_in_source', 'run as code'],
  ['  - exec: »${{ ["sh", "-c", inputs.name] }}', 'expression_in_source', 'run as code'],
  ['  - exec: [node, --require, ./x.js, -e, "»${{ inputs.name }}"]', 'expression_in_source', 'run as code'],
  ['  - exec: [ssh, -p, 22, "${{ inputs.name }}", ls, "»${{ inputs.name }}"]', 'expression_in_source', 'run as code'],
  [
    '  - exec: [awk, -v, "a=${{ inputs.name }}", "/»${{ inputs.name }}/", "${{ inputs.name }}"]',
    'expression_in_source',
    'run as code',
  ],
  ['  - exec: { command: [sh], stdin: »"echo ${{ inputs.name }}" }', 'expression_in_source', 'its stdin as code'],
  ['  - log: ${{ »inputs.maybe.size() }}', 'unguarded_read', 'may be null'],
  [
    '  - { id: g, steps: [{ id: a, shell: ls }] }\nfinally:\n  - if: has(steps.g)\n    log: ${{ steps.g.»a.ok }}',
    'unguarded_read',
    'may have ended',
  ],
  ['  - log: ${{ »secrets.TOKEN }}', 'misplaced_secret', 'not pure'],
  ['  - http: ${{ "x" + »secrets.TOKEN }}', 'misplaced_secret', 'alone'],
  ['  - call: { workflow: »othr }', 'unknown_workflow', '"other"'],
  ['  - call: { workflow: »w }', 'call_cycle', 'w -> w'],
  ['  - call: { workflow: other, inputs: { n: »x } }', 'wrong_type', 'whole number'],
  ['  - { id: c, call: { workflow: other, inputs: { n: 1 } } }\n  - log: ${{ steps.c.»w }}', 'unknown_field', '"v"'],
  [
    '  - { id: a, ask: { returns: { $ref: shape.json } } }\n  - log: ${{ steps.a.value.found[0].»lien }}',
    'unknown_field',
    '"line"',
  ],
  ['  - ask: { returns: { »requird: [a] } }', 'unknown_key', '"required"'],
  ['  - approval: { message: x, fields: { v: { default: »"${{ inputs.name }}" } } }', 'invalid_value', 'stay text'],
  ['  - approval: { message: x, fields: { v: { type: string, format: »pasword } } }', 'invalid_value', '"password"'],
  [
    '  - ask: { returns: { default: { format: a }, anyOf: [{ items: { format: »emial } }] } }',
    'invalid_value',
    '"email"',
  ],
  ['  - ask: { prompt: { file: »absent.md } }', 'missing_file', 'absent.md'],
  ['  - log: »Fixes #${{ inputs.n }}', 'needs_quotes', "'Fixes #${{ inputs.n }}'"],
  ['  - log: »Fixes #12', 'needs_quotes', 'comment'],
  ['  - if: »! true\n    log: x', 'needs_quotes', 'tag'],
  ['  - if: »!inputs.n\n    log: x', 'needs_quotes', "'!inputs.n'"],
  ['  - log: »${{ true ? 1 : 2 }}', 'needs_quotes', 'Quote this'],
  ['  - exec: [ls, »${{ inputs.name }} ]', 'needs_quotes', 'Quote this'],
  ['  - set: { b: »${{ inputs.name }} }', 'needs_quotes', 'Quote this'],
  ['  - file.write: { path: »$HOME/notes.txt, text: x }', 'invalid_value', 'Write ~'],
  ['  - file.list: "»%APPDATA%/${{ inputs.name }}"', 'invalid_value', 'Write ~'],
  ['  - set: { zip: »01234 }', 'needs_quotes', "'01234'"],
  ['  - set: { id: »12345678901234567890 }', 'needs_quotes', 'Quote this'],
  ['  - log: x\n    »log: y', 'duplicate_key', 'twice'],
  ['»\t- log: x', 'yaml_syntax', 'tab'],
  ['  - log: x\ntriggers:\n  - { cron: »"* * *", inputs: { name: a, n: 1, list: [] } }', 'invalid_value', '3 fields'],
  [
    '  - log: x\ntriggers:\n  - cron: »*/5 * * * *\n    inputs: { name: a, n: 1, list: [] }',
    'needs_quotes',
    "'*/5 * * * *'",
  ],
  [
    '  - log: x\ntriggers:\n  - { cron: "@daily", timezone: »Europe/Berln, inputs: { name: a, n: 1, list: [] } }',
    'invalid_value',
    'Europe/Berlin',
  ],
  [
    '  - log: x\ntriggers:\n  - { webhook: { secret: »hunter2 }, inputs: { name: a, n: 1, list: [] } }',
    'invalid_value',
    'secrets.NAME',
  ],
  ['  - log: x\n»on: push', 'unknown_key', '"triggers"'],
];

for (const [steps, code, message] of MISTAKES) {
  test(`finds ${code} in ${JSON.stringify(steps)}`, async () => {
    const before = (HEAD + steps).split('»')[0].split('\n');
    const found = await check(HEAD + steps.replace('»', ''));
    assert.equal(
      found.map((one) => [one.line, one.column, one.code]),
      [[before.length, before.at(-1).length + 1, code]],
      JSON.stringify(found),
    );
    assert.match(found[0].message, message);
  });
}

const FINE = [
  `${MAYBE}  - if: has(steps.maybe) && steps.maybe.v > 0\n    log: \${{ steps.maybe.v }}`,
  `${MAYBE}  - log: "\${{ has(steps.maybe.v) ? steps.maybe.v : 0 }}"`,
  `${MAYBE}  - { if: "!has(steps.maybe)", fail: no }\noutputs:\n  v: \${{ steps.maybe.v }}`,
  '  - shell: ${{ config.vars.command }}',
  '  - exec: { command: [python3, tool.py], stdin: "${{ inputs.name }}" }',
  '  - if: inputs.maybe != null && size(inputs.maybe) > 0\n    log: ${{ inputs.maybe.upper() }}',
  '  - exec: [sh, -c, \'echo "$1"\', sh, "${{ inputs.name }}"]',
  '  - exec: [node, script.js, -e, "${{ inputs.name }}"]',
  '  - exec: [git, -c, "user.name=${{ inputs.name }}", status]',
  '  - log: ${{ config.vars.?optional.orValue("") }} # a comment',
  '  - retry: &r { max: 3 }\n    log: x\n  - retry: *r\n    log: y\n  - retry: { <<: *r, delay: 1s }\n    log: z',
  '  - log: x\nfinally:\ntriggers:\noutputs:',
];

for (const steps of FINE)
  test(`accepts ${JSON.stringify(steps)}`, async () => assert.equal(await check(HEAD + steps), []));

test('a mistake in a prompt file is shown in that file', async () => {
  const [{ file, line, column }] = await check(`${HEAD}  - ask: { prompt: { file: prompts/typo.md } }`);
  assert.equal([file, line, column], [project.path('workflows/prompts/typo.md'), 2, 18]);
});

test('the limits are refused by name', async () => {
  const bomb = Array.from(
    { length: 12 },
    (_, n) => `      a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join(', ')}]`,
  ).join('\n');
  const nested = (depth: number) => `steps: ${'[{ steps: '.repeat(depth)}[{ log: x }]${' }]'.repeat(depth)}`;
  const texts = [
    `steps:\n  - set:\n      a0: &a0 x\n${bomb}`,
    `steps: [{ log: ${'x'.repeat(2 * 1024 * 1024)} }]`,
    nested(33),
    nested(200),
  ];
  for (const text of texts)
    assert.match((await check(text)).map(({ code, message }) => `${code} ${message}`).join(), /^limit .*(2 MB|32)/);
  assert.equal(await check(nested(32)), []);
});

test('every mistake comes in one pass with a code frame, and run then does nothing', async () => {
  const broken = workflow(
    'steps:\n  - shell: touch ran\n  - log: ${{ true ? 1 : 2 }}\n  - shel: x\n  - log: ${{ inputs.x }}\n',
  );
  const { code, stderr } = await broken.cli('run', 'w');
  assert.equal([code, broken.has('ran')], [2, false]);
  assert.match(
    stderr,
    'workflows/w.yml:4:5: Unknown action "shel". Did you mean "shell"? [unknown_action]\n  4 |   - shel: x\n    |     ^',
  );
  const listed = await broken.json('check');
  assert.equal(
    listed.map(({ line }) => line),
    [3, 4, 5],
  );
  assert.equal(Object.keys(listed[0]), ['file', 'line', 'column', 'code', 'message']);
});

test('a file gives the same plan however it was saved', async () => {
  const text =
    'description: Café\nsteps:\n  - id: a\n    shell: |\n      echo one\n      echo two\n  - set: { on: no, v: "${{ steps.a.stdout }}" }\n';
  const utf16 = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const forms = [
    text,
    `\ufeff${text}`,
    text.replaceAll('\n', '\r\n'),
    text.replaceAll('\n', '\r'),
    text.trimEnd(),
    `${text}...\n`,
    utf16,
    Buffer.from(utf16).swap16(),
    text.replace('  - id', '\u00a0\u00a0- id'),
  ];
  const saved = new TestProject();
  const hashes = new Set();
  for (const form of forms) {
    saved.write({ 'workflows/w.yml': Buffer.from(form) });
    hashes.add((await saved.json('receipt', (await saved.run('w')).run)).plan_sha256);
  }
  assert.match([...hashes].join(), /^\w{64}$/);
  assert.match((await check(Buffer.from(text, 'latin1')))[0].message, 'Save it with the UTF-8 encoding');
});

test('a cached plan goes when anything that it was made from changes', async () => {
  const step = (field: string) =>
    `export default { effect: 'pure', output: { properties: { ${field}: {} } }, run: () => ({ ${field}: 1 }) };`;
  const cachedProject = workflow('steps: [{ id: a, own: }]\noutputs:\n  v: ${{ steps.a.x + config.vars.n }}', {
    'steps/own.mjs': step('x'),
    'tidegate.yml': 'vars: { n: 1 }',
  });
  assert.equal((await cachedProject.run('w')).outputs, { v: 2 });
  cachedProject.write({ 'tidegate.yml': 'vars: { n: 2 }' });
  assert.equal((await cachedProject.run('w')).outputs, { v: 3 });
  cachedProject.write({ 'steps/own.mjs': step('y') });
  assert.is((await cachedProject.cli('run', 'w')).code, 2);
});

test('the config is checked like a workflow', async () => {
  const configured = workflow('inputs: { n: { default: 1 } }\nsteps: [{ log: x }]');
  const cases = [
    ['alow_hosts: []', '"allow_hosts"'],
    ['vars: { a: "${{ secrets.A }}" }', 'cannot hold a secret'],
    ['workflows: { w: { inputs: { n: x } } }', 'must be a number'],
    ['workflows: { ww: {} }', 'Did you mean "w"?'],
  ];
  for (const [text, message] of cases) {
    configured.write({ 'tidegate.yml': text });
    const [found] = await configured.json('check');
    assert.equal([found.file, found.message.includes(message)], ['tidegate.yml', true], found.message);
  }
});

test('a schema file that names itself twice is refused at once', async () => {
  const tree = '{ "properties": { "left": { "$ref": "tree.json" }, "right": { "$ref": "tree.json" } } }';
  const trees = new TestProject({
    'workflows/tree.json': tree,
    'workflows/w.yml': 'inputs: { t: { $ref: tree.json } }\nsteps: [{ log: x }]',
  });
  assert.match((await trees.json('check', 'w'))[0].message, 'goes in a circle');
  trees.write({ 'workflows/tree.json': tree.replaceAll('tree.json', '#') });
  assert.equal(await trees.json('check', 'w'), []);
});

test('multipleOf goes by decimal digits', async () => {
  const prices = new TestProject({
    'workflows/w.yml':
      'inputs: { all: { type: array, items: { type: number, multipleOf: 0.01 } } }\nsteps: [{ log: x }]',
  });
  assert.is((await prices.cli('run', 'w', 'all=[19.99, 0.07, -1.1, 0, 123456789.12]')).code, 0);
  assert.match((await prices.cli('run', 'w', 'all=[123456789.121]')).stderr, 'must be a multiple of 0.01');
});

test('a long enum, and a long list of unlike mappings, keep their types', async () => {
  const names = Array.from({ length: 60_000 }, (_, at) => `k${at}`);
  const steps = [
    { id: 'a', set: { all: names.map((name) => ({ [name]: 1 })) } },
    { if: 'inputs.one == "k59999" && steps.a.all[0].k59999 == "1"', log: 'x' },
  ];
  const long = new TestProject({ 'workflows/w.yml': JSON.stringify({ inputs: { one: { enum: names } }, steps }) });
  const found = await long.json('check', 'w');
  assert.equal(
    found.map(({ code }) => code),
    ['wrong_type'],
  );
});

test.run();
