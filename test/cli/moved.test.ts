import { cpSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { scratch, TestProject, workflow } from '../support/project.ts';
import { serve } from '../support/server.ts';

const COUNTING = `
  steps:
    - { id: before, state.get: { key: n, default: 0 } }
    - state.set: { key: n, value: "\${{ steps.before.value + 1 }}" }
    - shell: { script: 'echo once >> log; echo kept > "$DIR/note"', env: { DIR: "\${{ run.dir }}" } }
    - approval: Go on?
    - { id: note, file.read: "\${{ run.dir }}/note" }
    - { id: own, mine: {} }
  outputs:
    got: \${{ [steps.before.value, steps.note.text.trim(), steps.own.said] }}
`;
const STEP = `export default { effect: 'read', input: { type: 'object' }, output: { type: 'object' }, run: () => ({ said: 'hi' }) };`;

async function waitingProject() {
  const project = workflow(COUNTING, { 'steps/mine.mjs': STEP });
  const { run } = await project.run('w');
  const moved = join(scratch(), 'elsewhere');
  const there = (...args: string[]) =>
    workflow('', {}, { TIDEGATE_HOME: project.home }).cli(...args, '--project', moved);
  return { project, run, moved, there };
}

test('a renamed project keeps its runs and state, and a new one in its place starts empty', async () => {
  const { project, run, moved, there } = await waitingProject();
  renameSync(project.dir, moved);
  assert.is((await there('runs', '--json')).json[0].run, run);
  assert.equal((await there('approve', run, '--json')).json.outputs.got, [0, 'kept', 'hi']);
  assert.is((await there('resume', run, '--reload')).code, 0);
  await there('run', 'w');
  assert.is((await there('approve', 'last', '--json')).json.outputs.got[0], 1);
  cpSync(moved, project.dir, { recursive: true });
  assert.equal(project.lines('log'), ['once', 'once'], 'no step that had finished ran again');
  assert.equal(await project.json('runs'), []);
  await project.run('w');
  assert.is((await there('runs', '--json')).json.length, 2);
});

test('a project that was copied and deleted is told of its state, and adopts it', async () => {
  const { project, run, moved, there } = await waitingProject();
  cpSync(project.dir, moved, { recursive: true });
  assert.not.match((await there('runs')).stderr, 'adopt', 'a copy beside the original is a project of its own');
  rmSync(project.dir, { recursive: true });
  assert.match((await there('approve', run)).stderr, `tidegate adopt "${project.dir}"`);
  assert.match((await there('run', 'w')).stderr, '(1 run, 1 not ended) has stayed behind');
  assert.match((await there('doctor')).stdout, 'has stayed behind');
  assert.match((await there('adopt', project.dir)).stdout, 'is set aside');
  assert.equal((await there('approve', 'last', '--json')).json.run, run);
  assert.not.match((await there('doctor')).stdout, 'has stayed behind');
});

/** Copies of one project, and the command line in whichever of them is named. */
function deployment(link: string) {
  const project = workflow(COUNTING, { 'steps/mine.mjs': STEP });
  const root = scratch();
  const point = (release: string) => {
    rmSync(join(root, link), { force: true });
    symlinkSync(join(root, release), join(root, link), 'junction');
  };
  const copy = (release: string) => cpSync(project.dir, join(root, release), { recursive: true });
  const at = (dir: string, ...args: string[]) => project.cli(...args, '--project', join(root, dir));
  return { project, root, point, copy, at };
}

test('the releases behind a link "current" are one project', async () => {
  const { project, root, point, copy, at } = deployment('current');
  copy('releases/1');
  const { run } = (await at('releases/1', 'run', 'w', '--json')).json;
  point('releases/1');
  copy('releases/2');
  point('releases/2');
  const second = (await at('current', 'run', 'w', '--json')).json.run;
  assert.is((await at('releases/1', 'runs', '--json')).json.length, 2);
  writeFileSync(join(root, 'current/workflows/w.yml'), `${project.read('workflows/w.yml')}  release: 2`);
  await at('current', 'resume', run, '--reload');
  assert.equal((await project.json('approve', run)).outputs, { got: [0, 'kept', 'hi'], release: 2 });
  copy('releases/3');
  point('releases/3');
  for (const old of ['1', '2']) rmSync(join(root, 'releases', old), { recursive: true });
  assert.equal((await at('releases/3', 'approve', second, '--json')).json.outputs.got, [1, 'kept', 'hi']);
});

test("a new release has its own config and steps, while a run of the last one keeps that one's", async () => {
  const release = (n: number) => ({
    [`releases/${n}/tidegate.yml`]: `vars: { n: ${n} }`,
    [`releases/${n}/steps/mine.mjs`]: `export default { run: () => ({ n: ${n} }) };`,
    [`releases/${n}/workflows/w.yml`]: `
      steps: [{ approval: Go? }, { id: mine, mine: }]
      outputs: { got: "\${{ [config.vars.n, steps.mine.n] }}" }`,
  });
  const project = new TestProject({ ...release(1), ...release(2) });
  symlinkSync(project.path('releases/2'), project.path('current'), 'junction');
  const old = await project.run('w', '--project', 'releases/1');
  const server = await serve(project, '--project', 'current');
  const finish = async ({ run }) => (await server.api('POST', `/api/runs/${run}/approve?wait`, {})).body.outputs.got;
  const got = [await finish(old), await finish(await server.run('w'))];
  await server.stop();
  assert.equal(got.flat(), [1, 1, 2, 2]);
});

test('behind any other link, a release is told of the state of the last one', async () => {
  const { root, point, copy, at } = deployment('app');
  copy('app-1');
  await at('app-1', 'run', 'w');
  copy('app-2');
  assert.not.match((await at('app-2', 'runs')).stderr, 'adopt');
  point('app-2');
  assert.match((await at('app', 'runs')).stderr, `adopt "${join(root, 'app-1')}"`);
});

test.run();
