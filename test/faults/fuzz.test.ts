// Whatever is in a workflow file, the checker answers with a plan or with diagnostics, and never throws anything else.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { importBuilt } from '../support/built.ts';
import { ROOT, TestProject } from '../support/project.ts';

const { Project, Runtime, runInMemory, splitTemplate } = await importBuilt({
  Project: 'engine/project/project.ts',
  Runtime: 'engine/run/runtime.ts',
  runInMemory: 'engine/run/memory-run.ts',
  splitTemplate: 'engine/expression/split.ts',
});

const folder = new TestProject();
const project = new Project(folder.dir, folder.home);
const config = await project.config();
const options = (numRuns: number) => ({
  seed: Number(process.env.TEST_SEED ?? 1),
  numRuns: numRuns * Number(process.env.TEST_RUNS ?? 1),
  endOnFailure: true,
});

async function check(text: string) {
  try {
    return (await project.check(join(ROOT, 'workflows/fuzzed.yml'), config, undefined, Buffer.from(text))).plan;
  } catch (error) {
    if (!error.diagnostics) throw error;
    assert.ok(error.diagnostics.length > 0 && error.diagnostics.every(({ line, column }) => line >= 1 && column >= 1));
    return undefined;
  }
}

const SAMPLES = ['examples', 'workflows'].flatMap((dir) =>
  readdirSync(join(ROOT, dir))
    .filter((name) => /(?<!\.test)\.yml$/.test(name))
    .map((name) => readFileSync(join(ROOT, dir, name), 'utf8')),
);

const TOKENS = [
  '${{',
  '}}',
  '{',
  '}',
  '[',
  ']',
  '"',
  "'",
  ': ',
  '- ',
  '\n',
  '\t',
  ' #',
  '*a',
  '&a ',
  '<<: ',
  '!',
  '|',
  '\\',
  '.?',
  '__proto__',
  '😀',
  '---\n',
  '',
];

test('files with slips in their text', async () => {
  const slips = fc.array(fc.tuple(fc.nat(), fc.nat(6), fc.constantFrom(...TOKENS)), { minLength: 1, maxLength: 3 });
  const slipped = (sample: string, all) =>
    all.reduce(
      (text, [at, cut, token]) => text.slice(0, at % text.length) + token + text.slice((at % text.length) + cut),
      sample,
    );
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...SAMPLES),
      slips,
      async (sample, all) => void (await check(slipped(sample, all))),
    ),
    options(250),
  );
});

test('files with a value of the wrong shape anywhere', async () => {
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom('${{ inputs }}', '${{ [] }}', '${{ null }}', 'constructor', [null], { $ref: '#' }),
  );
  const property = fc.asyncProperty(
    fc.constantFrom(...SAMPLES),
    fc.array(fc.nat(), { minLength: 1, maxLength: 6 }),
    odd,
    async (sample, way, value) => {
      const root = parse(sample);
      let [holder, key] = [{ root }, 'root'];
      for (const turn of way) {
        const keys = typeof holder[key] === 'object' ? Object.keys(holder[key] ?? {}) : [];
        if (keys.length > 0) [holder, key] = [holder[key], keys[turn % keys.length]];
      }
      holder[key] = value;
      await check(JSON.stringify(root));
    },
  );
  await fc.assert(property, options(300));
});

test('an expression that passes the check gives JSON or a coded failure', async () => {
  const atoms = [
    'inputs.x',
    'inputs.x.?a',
    'inputs.x.a',
    '0',
    '-1',
    '2.5',
    '"a"',
    '""',
    '[]',
    '[1, "b"]',
    '{}',
    '{"a": [1]}',
    'null',
    'true',
    'now()',
    'duration("1d")',
    'steps',
    'run.errors',
  ];
  const names =
    'size slice join flatten distinct sort sum min range keys entries merge int round string toJson fromJson timestamp format split replace find glob orValue has first contains'.split(
      ' ',
    );
  const { expression } = fc.letrec((tie) => {
    const inner = tie('expression');
    const call = fc
      .tuple(fc.constantFrom(...names), fc.array(inner, { minLength: 1, maxLength: 2 }))
      .map(([name, args]) => `${name}(${args.join(', ')})`);
    const binary = fc
      .tuple(inner, fc.constantFrom('+', '-', '*', '/', '<', '==', 'in', '&&'), inner)
      .map((parts) => `(${parts.join(' ')})`);
    const macro = fc
      .tuple(inner, fc.constantFrom('map', 'filter', 'sortBy', 'groupBy'), fc.oneof(inner, fc.constant('v')))
      .map(([list, name, body]) => `(${list}).${name}(v, ${body})`);
    return {
      expression: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(...atoms),
        call,
        binary,
        macro,
        fc.tuple(inner, inner).map(([a, b]) => `(${a})[?${b}]`),
      ),
    };
  });
  const runtime = new Runtime(project, config);
  let ran = 0;
  const property = fc.asyncProperty(expression, fc.jsonValue({ maxDepth: 2 }), async (source, x) => {
    const plan = await check(
      JSON.stringify({ inputs: { x: {} }, steps: [{ id: 'a', set: { v: `\${{ ${source} }}` } }] }),
    );
    if (!plan) return;
    const { error } = await runInMemory(runtime, { plan, inputs: { x }, run: { id: 'r', trigger: 'test' } });
    assert.is(error?.code ?? 'expression', 'expression');
    ran++;
  });
  await fc.assert(property, options(2000));
  assert.ok(ran > 300);
});

test('a template is cut without losing or inventing text', () => {
  const literal = fc.string().filter((text) => !text.includes('$'));
  const source = fc.string().map((text) => `f({"k": ${JSON.stringify(text)}})`);
  const property = fc.property(fc.array(fc.tuple(literal, source)), (pairs) => {
    const parts = splitTemplate(pairs.map(([text, code]) => `${text}\${{ ${code} }}`).join(''));
    assert.equal(
      parts.map((part) => part.source ?? part),
      pairs.flat().filter(Boolean),
    );
  });
  fc.assert(property, options(500));
});

test.run();
