import { existsSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { git } from '../git/repos.ts';
import { startGitHub } from '../support/github.ts';
import { type Asked, modelServer } from '../support/model.ts';
import { TestProject } from '../support/project.ts';

const forge = await startGitHub();
const heads: Record<string, string> = {};
for (let n = 1; n <= 22; n++) {
  const files = {
    'README.md': `# Queue ${n}\n`,
    'src/[id] core.js': `// core ${n}\n`,
    'src/other.js': '',
    'logo.png': '\0',
  };
  const { extra, git } = await forge.repo(`lab/queue-${n}`, n === 2 ? {} : files);
  const license = n === 4 ? null : { spdx_id: 'MIT' };
  Object.assign(extra, {
    description: 'A job queue',
    stargazers_count: 100 - n,
    license,
    pushed_at: '2026-11-05T10:00:00Z',
  });
  heads[`lab/queue-${n}`] = String(git.resolve('main'));
}
forge.faults.refuse(/repos\/lab\/queue-3(\/|$)/, 404, 1e6);

const PLAN = '## Recommendation\n\nBuild on it [[lab/queue-4:README.md]]. It is fast [[lab/queue-4:src/made-up.js]].';

function script({ system, user }: Asked) {
  const name = /name="repository">\n(\S+):/.exec(user)?.[1];
  if (system.includes('"queries"')) return { json: { queries: ['job queue', 'queue'] } };
  if (system.includes('"paths"'))
    return { json: { paths: ['src/missing.js', 'src/[id] core.js', 'logo.png', '../x'] } };
  if (name)
    return {
      json: {
        fit: name.endsWith('-4') ? 9 : name.endsWith('-5') ? 8 : 3,
        approach: 'A | B\n![x](http://127.0.0.2/x)',
        notes: 'Notes.',
      },
    };
  return user.includes('made-up') ? PLAN.replace('made-up', '[id] core') : PLAN;
}

async function setUp(config = {}) {
  const model = await modelServer(script);
  const forges = [{ type: 'github', url: forge.url, token: '${{ secrets.FORGE_TOKEN }}' }];
  const env = { ...model.env, FORGE_TOKEN: await forge.user('reader') };
  return { model, project: new TestProject({ 'tidegate.yml': JSON.stringify({ forges, ...config }) }, env) };
}

const rows = (plan: string) => plan.split('\n').filter((line) => line.startsWith('| [`lab/'));

test('medium reads the top ten and key files, clones the best two, and cites only what it read', async () => {
  const { project, model } = await setUp({ research: { clone_dir: 'clones' } });
  const { outputs, error } = await project.run('research-medium', 'idea=A job queue / 任务队列');
  assert.not.ok(error, error?.message);
  const { plan, path, clones, unverified } = outputs;
  assert.is(readFileSync(path, 'utf8'), plan);
  assert.match(path, /research.a-job-queue-任务队列-[\w-]+\.md$/);
  assert.is(rows(plan).length, 8);
  assert.match(
    rows(plan)[0],
    /queue-4.* \| 9\/10 \| 96 \|.*\| not recognised \| 2026-11-05 \| A B `x` `http:\/\/127.0.0.2\/x` \|$/,
  );
  assert.match(rows(plan)[1], '| MIT |');
  assert.match(
    plan,
    `fast [\`lab/queue-4:src/[id] core.js\`](${forge.url}/lab/queue-4/blob/${heads['lab/queue-4']}/src/%5Bid%5D%20core.js).`,
  );
  assert.match(plan, /Not read: `lab\/queue-2`. It has nothing to read.\n- Not read: `lab\/queue-3`. .+/);
  assert.not.match(plan, /missing\.js|logo\.png|unverified/);
  assert.ok(model.asked.some(({ user }) => user.includes('// core 4')));
  assert.equal(
    [clones, unverified],
    [['lab/queue-4', 'lab/queue-5'].map((name) => project.path(`clones/${name}`)), []],
  );
  assert.is(git(clones[0], 'rev-parse', 'HEAD'), heads['lab/queue-4']);

  const newer = await forge.commit('lab/queue-5', 'main', { 'new.txt': 'new\n' });
  const again = await project.run('research-medium', 'idea=A job queue');
  assert.equal([git(again.outputs.clones[1], 'rev-parse', 'HEAD'), existsSync(path)], [newer, true]);
});

test('low reads five READMEs and no more, and a citation that stays wrong is marked', async () => {
  const { project } = await setUp();
  const before = forge.count(/upload-pack|src/);
  const { plan, clones, unverified } = (await project.run('research-low', 'idea=A job queue')).outputs;
  assert.equal([rows(plan).length, clones, forge.count(/upload-pack|src/)], [3, [], before]);
  assert.equal(unverified, ['lab/queue-4:src/[id] core.js']);
  assert.match(plan, 'It is fast (unverified).');
});

test('high reads the top twenty and clones five, and a clone that fails is only noted', async () => {
  const { project } = await setUp();
  forge.faults.refuse(/queue-5\.git/, 404);
  const { plan, clones } = (await project.run('research-high', 'idea=A job queue')).outputs;
  assert.equal([rows(plan).length, clones.length], [18, 4]);
  assert.match(plan, 'Not cloned: `lab/queue-5`');
});

test('no hit, and a model that fails on every repository, fail the run with the cause', async () => {
  const { project, model } = await setUp();
  model.script = [{ json: { queries: ['nothing like it'] } }];
  assert.match(
    (await project.run('research-low', 'idea=x')).error.message,
    'No repository was found for ["nothing like it"]',
  );
  model.script = (asked) =>
    asked.system.includes('"queries"') ? script(asked) : { status: 402, text: 'Insufficient Balance' };
  assert.match(
    (await project.run('research-low', 'idea=x')).error.message,
    /None of the repositories.*Insufficient Balance/,
  );
});

test("the workflows' own tests pass", async () => {
  for (const name of ['research', 'research-low', 'research-medium', 'research-high']) {
    const { code, stdout } = await new TestProject().cli('test', name);
    assert.is(code, 0, stdout);
  }
});

test.run();
