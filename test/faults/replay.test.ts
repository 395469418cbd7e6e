// A property of the interpreter and the journal together: wherever a run is cut off, a second run ends like an unbroken one.
import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { importBuilt } from '../support/built.ts';
import { TestProject } from '../support/project.ts';

const { Project, Runtime, MemoryJournal, runInMemory } = await importBuilt({
  Project: 'engine/project/project.ts',
  Runtime: 'engine/run/runtime.ts',
  MemoryJournal: 'engine/run/journal.ts',
  runInMemory: 'engine/run/memory-run.ts',
});

/** Its result depends only on its path and arguments. It yields a varying number of times, so branches interleave. */
const ACT = `export default { effect: 'once', async run({ fails, value }, { path }) {
  globalThis.performed.push(path);
  for (let turn = 0; turn < globalThis.performed.length % 3; turn++) await new Promise(setImmediate);
  if (fails === 'always' || (fails === 'first' && !path.includes('@'))) throw new Error('failed at ' + path);
  return { value: path + ':' + value.length };
} };`;

const folder = new TestProject({ 'steps/act.mjs': ACT });
const project = new Project(folder.dir, folder.home);
const runtime = new Runtime(project, await project.config());

const sometimes = (value: object) => fc.oneof({ weight: 4, arbitrary: fc.constant({}) }, fc.constant(value));
const modifiers = fc
  .tuple(
    sometimes({ if: 'size(toJson(steps)) % 2 == 0' }),
    fc.oneof(
      { weight: 3, arbitrary: fc.constant({}) },
      fc.constantFrom({ each: [1, 2] }, { each: [1, 2, 3], limit: 2 }),
    ),
    sometimes({ repeat: { max: 2 } }),
    sometimes({ retry: { max: 1, delay: '1s' } }),
    sometimes({ timeout: '1h' }),
    sometimes({ continue_on_error: true }),
  )
  .map((parts) => Object.assign({}, ...parts));

const leaf = fc.oneof(
  {
    weight: 6,
    arbitrary: fc
      .constantFrom('', '', '', '', 'first', 'always')
      .map((fails) => ({ idempotent: true, act: { fails, value: '${{ toJson(steps) }}' } })),
  },
  fc.constantFrom({ set: { errors: '${{ run.errors }}' } }, { sleep: '1m' }, { call: { workflow: 'callee' } }),
);

const { step } = fc.letrec((tie) => {
  const steps = fc.array(tie('step'), { minLength: 1, maxLength: 3 });
  const action = fc.oneof(
    { maxDepth: 2 },
    leaf,
    steps.map((list) => ({ steps: list })),
    steps.map((list) => ({ parallel: list })),
  );
  return { step: fc.tuple(modifiers, action).map(([outer, inner]) => ({ ...outer, ...inner })) };
});

/** Gives each step an id. A failure beside other branches is tolerated, since which of two comes first is up to timing. */
function named(steps, counter: { n: number }, isConcurrent = false) {
  return steps.map((one) => {
    const racing = isConcurrent || one.limit > 1;
    const group = one.steps
      ? { steps: named(one.steps, counter) }
      : one.parallel
        ? { parallel: named(one.parallel, counter, true) }
        : {};
    return { id: `s${counter.n++}`, ...one, ...group, ...(racing && { continue_on_error: true }) };
  });
}

const ONE = { id: 'x', idempotent: true, act: { fails: '', value: '' } };
folder.write({
  'workflows/callee.yml': JSON.stringify({
    steps: [ONE, { stop: 'early' }],
    finally: [{ ...ONE, id: 'y' }],
    outputs: { v: '${{ steps.x.value }}' },
  }),
});

async function play(plan, entries: unknown[]) {
  const journal = new MemoryJournal();
  for (const entry of entries) journal.put(entry);
  const written = [...entries];
  const put = journal.put.bind(journal);
  journal.put = (entry) => written.push(JSON.parse(JSON.stringify(entry))) && put(entry);
  globalThis.performed = [];
  const result = await runInMemory(runtime, { plan, inputs: {}, run: { id: 'r', trigger: 'test' }, now: 0, journal });
  return { result, written, performed: globalThis.performed };
}

test('a crash at any journal entry and a resume give the result of an unbroken run, and repeat no finished step', async () => {
  let cuts = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 3 }), async (steps) => {
    const file = folder.path('workflows/w.yml');
    const last = { ...ONE, act: { fails: '', value: '${{ toJson([run.status, steps, run.errors]) }}' } };
    writeFileSync(
      file,
      JSON.stringify({
        steps: named(steps, { n: 0 }),
        finally: [last],
        outputs: { all: '${{ [steps, run.errors] }}' },
      }),
    );
    const { plan } = await project.check(file, runtime.config);
    const whole = await play(plan, []);
    fc.pre(whole.written.length <= 120);
    for (let cut = 1; cut <= whole.written.length; cut++, cuts++) {
      const kept = whole.written.slice(0, cut);
      const finished = new Set(
        kept.filter(({ kind, status }) => kind === 'step' && /succeeded|failed/.test(status)).map(({ path }) => path),
      );
      const resumed = await play(plan, kept);
      assert.equal(resumed.result, whole.result);
      assert.equal(resumed.performed.sort(), whole.performed.filter((path) => !finished.has(path)).sort());
    }
  });
  await fc.assert(property, {
    seed: Number(process.env.TEST_SEED ?? 1),
    numRuns: Number(process.env.TEST_RUNS ?? 120),
    endOnFailure: true,
  });
  assert.ok(cuts > 1000, `only ${cuts} cuts were tried`);
});

test.run();
