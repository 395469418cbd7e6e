import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { toolScript } from '../support/dsh.ts';
import { localServer } from '../support/http.ts';
import { chromium, needs } from '../support/tools.ts';
import { installed } from './harness.ts';

const site = await localServer((_, response) =>
  response.writeHead(200, { 'content-type': 'text/html' }).end('<input type=file>'),
);
const dsh = await installed('headless');
dsh.write({
  'tidegate/tidegate.yml': JSON.stringify({
    allow_hosts: [new URL(site.url).host],
    browser: { executable: await needs('Chromium', chromium) },
  }),
  'tidegate/steps/double.mjs': 'export default { effect: "pure", run: ({ n }) => ({ n: 2 * n }) };',
  'tidegate/workflows/twice.yml': `
    inputs: { n: { type: integer } }
    triggers: [{ mcp: {} }]
    steps: [{ id: a, double: { n: "\${{ inputs.n }}" } }]
    outputs: { n: "\${{ steps.a.n }}" }
  `,
});
const project = dsh.workspace({ 'used/.git/config': '' });

/** The last request of a task in which the model calls these tools. */
async function task(calls: [string, object][], config = {}) {
  dsh.model.script = toolScript(
    calls.map(([name, args]) => ({ name, arguments: args })),
    'Done.',
  );
  const { code, stdout, stderr } = await dsh.start(['--profile', 'headless', 'Go.'], config, project.dir).done;
  assert.equal([code, stdout.trim()], [0, 'Done.'], stderr);
  return dsh.model.asked.findLast(({ tools }) => tools.length > 0);
}

test('the model lists, checks and runs workflows, and loads the skills', async () => {
  const { toolResults, body } = await task([
    ['tidegate_run', {}],
    ['tidegate_check', { yaml: 'steps: [{ double: { n: 1 } }]' }],
    ['tidegate_run', { workflow: 'twice', inputs: { n: 21 } }],
    ['skill', { name: 'reasoning-bridge' }],
  ]);
  for (const [at, part] of ['twice: ', '"valid":true', '"outputs":{"n":42}', '"apply": true'].entries())
    assert.match(toolResults[at], part);
  const ours = body.tools.filter((tool) => tool.function.name.startsWith('tidegate_'));
  assert.ok(JSON.stringify(ours).length < 18_000, 'every request pays for the tool list');
});

test('a model that takes images gets the screenshot, and bad arguments are refused', async () => {
  dsh.useModel('eyes');
  const { toolResults, body } = await task([
    ['tidegate_browser_open', { url: site.url }],
    ['tidegate_browser_screenshot', {}],
    ['tidegate_browser_click', { x: 'left', y: 1 }],
    ['tidegate_browser_upload', { selector: 'input', path: [`${dsh.home}/settings.yaml`] }],
    ['tidegate_git_clone', { repo: `${site.url}/a/b`, dir: '../elsewhere' }],
    ['tidegate_browser_open', { url: site.url, profile: 'work' }],
  ]);
  assert.match(JSON.stringify(body.messages), 'data:image/');
  for (const [at, part] of ['number', 'outside the workspace', 'outside the workspace', 'workflows only'].entries())
    assert.match(toolResults[at + 2], part);
});

test('a clone needs a new folder', async () => {
  const { toolResults } = await task([['tidegate_git_clone', { repo: `${site.url}/a/b`, dir: 'used' }]]);
  assert.match(toolResults[0], 'used is not empty');
});

test('a read-only session lists the workflows, and starts none', async () => {
  dsh.env.DSH_PERMISSION_MODE = 'read-only';
  const { toolResults } = await task([
    ['tidegate_run', {}],
    ['tidegate_run', { workflow: 'twice', inputs: { n: 21 } }],
  ]).finally(() => delete dsh.env.DSH_PERMISSION_MODE);
  assert.match(toolResults[0], 'twice: ');
  assert.match(toolResults[1], 'this session is read-only');
});

test('what is switched off has no tools', async () => {
  const { tools, text } = await task([], { browser: false, forges: { github: false, gitlab: false, gitea: false } });
  assert.equal([tools.includes('tidegate_run'), tools.filter((name) => /_(browser|forge)_/.test(name))], [true, []]);
  assert.not.match(text, 'tidegate-browser');
});

test.run();
