import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { remoteWithCheckout } from '../git/repos.ts';
import { until } from '../support/project.ts';
import { cluster, startTemporal } from '../support/temporal.ts';

const SECRET = 'only-the-workers-know-this';
// With limits this low, a run that did not continue as new would be terminated.
const temporal = await startTemporal({
  'limit.historyCount.suggestContinueAsNew': 100,
  'limit.historyCount.error': 300,
});
const project = temporal.project({
  'workflows/secret.yml': `
    inputs: { word: { type: string } }
    steps:
      - id: say
        shell: { script: 'echo "$WORD $KEY"', env: { KEY: "\${{ secrets.KEY }}", WORD: "\${{ inputs.word }}" } }
      - { id: gate, approval: { message: Go?, fields: { why: { type: string } } } }
    outputs: { said: "\${{ steps.say.stdout }}", why: "\${{ steps.gate.fields.why }}" }`,
  'workflows/large.yml': `
    steps:
      - { id: big, shell: head -c 6000000 /dev/zero | tr '\\0' x }
      - { id: count, shell: { script: wc -c, stdin: "\${{ steps.big.stdout }}" } }
      - approval: Go?
    outputs: { count: "\${{ int(steps.count.stdout.trim()) }}", text: "\${{ steps.big.stdout }}" }`,
  'workflows/many.yml': `
    steps:
      - { id: all, each: "\${{ range(10000) }}", limit: 250, set: { n: "\${{ item }}" } }
    outputs: { sum: "\${{ steps.all.map(one, one.n).sum() }}" }`,
  'workflows/page.yml': `
    steps:
      - { id: turns, each: "\${{ range(40) }}", limit: 2, turn: }
    outputs: { turns: "\${{ steps.turns.map(one, one.turn).sort() }}" }`,
  'workflows/push.yml': `
    inputs: { dir: { type: string } }
    steps: [{ git.push: { dir: "\${{ inputs.dir }}", branch: fix } }]`,
  'workflows/brief.yml': 'steps: [{ log: hello }]',
  'workflows/nap.yml': 'steps: [{ sleep: 14s }]',
  'workflows/shot.yml': 'steps: [{ id: shot, shot: }]',
  'steps/turn.mjs': `
    const page = { open: () => ({ turns: 0, close() {} }) };
    export default { effect: 'read', run: async (_, context) => ({ turn: (await context.scoped(page)).turns++ }) };`,
  'steps/shot.mjs': `
    import { writeFileSync } from 'node:fs';
    export default { effect: 'read', async run(_, context) {
      writeFileSync(context.runDir() + '/shot.txt', 'a picture');
      await context.artifact(context.runDir() + '/shot.txt', 'text/plain');
    } };`,
});
const { server, workers, kill } = await cluster(project, 2, { KEY: SECRET });
const nap = await server.start('nap');

test('a secret stays on the worker, no value enters the history, and an approval is a signal', async () => {
  const { run } = await server.run('secret', { word: 'a-private-input' });
  const { outputs } = await project.json('approve', run, 'why=a-private-answer');
  assert.equal(outputs, { said: 'a-private-input [masked:KEY]', why: 'a-private-answer' });
  const { text, executions } = await temporal.history(run);
  assert.match(text, 'sha256');
  assert.not.match(text, new RegExp(`${SECRET}|a-private|masked`));
  assert.ok(executions.length > 1 && text.match(/"signalName":"wake"/g).length > 1);
  assert.not.match(project.stored(), SECRET);
});

test('values far past the payload limit go to steps, through a replay and into the outputs', async () => {
  const { run } = await server.run('large');
  const { outputs } = (await server.api('POST', `/api/runs/${run}/approve?wait`, {})).body;
  assert.equal([outputs.count, outputs.text.length], [6_000_000, 6_000_000]);
  assert.ok((await temporal.history(run)).text.length < 200_000);
});

test('an each of 10,000 items goes on through several histories', async () => {
  const run = await server.start('many');
  // One request would give up after five minutes, which a loaded machine may need.
  const { outputs } = await until(
    async () => {
      await sleep(500);
      const one = await server.get(`/api/runs/${run}`);
      return one.ended_at && one;
    },
    'the 10,000 items',
    480_000,
  );
  assert.equal(outputs, { sum: 49_995_000 });
  assert.ok((await temporal.history(run)).executions.length > 2);
});

test('what a run has open stays open on one worker while its history is renewed', async () => {
  const { run, outputs } = await server.run('page');
  assert.equal(outputs.turns, [...Array(40).keys()]);
  assert.is(workers.filter((worker) => worker.took(run)).length, 1);
  assert.ok((await temporal.history(run)).executions.length > 1);
});

test("a step's artifact reaches serve, where the receipt can be verified", async () => {
  const { run } = await server.run('shot');
  const [{ path }] = (await project.json('show', run, '--steps')).steps[0].artifacts;
  assert.equal([path.startsWith(project.home), readFileSync(path, 'utf8')], [true, 'a picture']);
  writeFileSync(project.path('receipt.json'), (await project.cli('receipt', run)).stdout);
  assert.is((await project.cli('verify', 'receipt.json')).code, 0);
});

test("serve learns of a worker's push, so that its trigger can tell it from a person's", async () => {
  assert.is((await server.run('push', { dir: remoteWithCheckout().checkout })).status, 'succeeded');
  assert.is(readdirSync(`${project.stateDir}/forge/own`).length, 1);
});

test('a workflow closes only after its last reply, which would have it replayed from its start', async () => {
  for (let round = 0; round < 5; round++) {
    const { run } = await server.run('brief');
    const types = await until(async () => {
      const all = (await temporal.history(run)).executions.at(-1).map(({ eventType }) => eventType);
      return all.at(-1).endsWith('EXECUTION_COMPLETED') && all;
    });
    const count = (type: string) => types.filter((one) => one.endsWith(type)).length;
    assert.equal([count('ACTIVITY_TASK_COMPLETED'), count('TASK_FAILED')], [count('ACTIVITY_TASK_SCHEDULED'), 0]);
  }
});

test('a long sleep is a timer, and the values of closed histories are deleted', async () => {
  assert.is((await server.reached(nap)).status, 'succeeded');
  assert.match((await temporal.history(nap)).text, 'TIMER_STARTED');
  const files = () => readdirSync(project.stateDir, { recursive: true, encoding: 'utf8' });
  await until(() => !files().some((file) => file.includes('payloads-')));
});

test.after(() => kill().then(temporal.stop));
test.run();
