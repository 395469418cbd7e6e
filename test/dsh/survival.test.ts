import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { isAlive } from '../../engine/system/alive.ts';
import { localServer } from '../support/http.ts';
import { until } from '../support/project.ts';
import { TOKEN } from '../support/server.ts';
import { installed, type Web, web } from './harness.ts';

const dsh = await installed('web');
dsh.write({
  'tidegate/steps/pid.mjs': `
    export default {
      run() {
        setTimeout(() => { throw new Error('A late throw.'); });
        Promise.reject(new Error('A late rejection.'));
        return { pid: process.pid };
      },
    };
  `,
  'tidegate/steps/crash.mjs': `
    import { existsSync, writeFileSync } from 'node:fs';
    export default {
      effect: 'read',
      run(_, { projectDir }) {
        if (existsSync(projectDir + '/crashed')) return {};
        writeFileSync(projectDir + '/crashed', '');
        process.kill(process.pid, 'SIGKILL');
      },
    };
  `,
  'tidegate/workflows/pid.yml': 'steps: [{ id: a, pid: {} }]\noutputs: { pid: "${{ steps.a.pid }}" }',
  'tidegate/workflows/crash.yml': 'steps: [{ crash: {} }]',
  'tidegate/workflows/slow.yml': 'steps: [{ ai.agent: Take your time., idempotent: true }]',
  'tidegate/workflows/page.yml': 'steps: [{ browser.open: "http://127.0.0.1:9" }]',
});
const project = dsh.workspace();
const pidOf = async (host: Web) => Number((await (await host.chat(project.dir)).type('/run pid')).outputs[0][1]);
const statusOf = async (workflow: string) =>
  (await project.json('runs')).find((run) => run.workflow === workflow)?.status;

test('a late throw ends nothing, a crashed engine comes back with its run, and it ends with a killed DSH', async () => {
  const host = await web(dsh);
  const first = await pidOf(host);
  assert.is(await pidOf(host), first);
  await (await host.chat(project.dir)).type('/run crash');
  await until(async () => (await statusOf('crash')) === 'succeeded');
  const second = await pidOf(host);
  assert.is.not(second, first);
  await host.process.kill('SIGKILL');
  await until(() => !isAlive(second));
});

test('a run that DSH leaves behind goes on at its next start', async () => {
  dsh.model.script = [{ hang: true }];
  const host = await web(dsh);
  await (await host.chat(project.dir)).type('/run slow', 'running');
  await until(() => dsh.model.asked.some(({ tools }) => tools.length > 0));
  assert.is((await host.stop()).code, 0);
  dsh.model.script = ['Done.'];
  const next = await web(dsh);
  const status = await until(async () => /succeeded|failed/.exec(await statusOf('slow'))?.[0]);
  await next.stop();
  assert.is(status, 'succeeded');
});

test('a taken port and a taken name are reported, and the switches take things away', async () => {
  const port = Number(new URL((await localServer((_, response) => response.end())).url).port);
  const host = await web(dsh, {
    port,
    commands: { run: 'flow', research: 'plan' },
    browser: false,
    mcp: false,
    panel: false,
  });
  const chat = await host.chat(project.dir);
  const { text } = await chat.type('/flow');
  assert.match(text, `Port ${port} is taken`);
  assert.match((await chat.type('/flow page')).text, 'browser.open');
  const headers = { authorization: `Bearer ${TOKEN}` };
  assert.is((await fetch(`${/Webhooks: ([^,]+)/.exec(text)?.[1]}/mcp`, { method: 'POST', headers })).status, 404);
  assert.is((await host.plugin('setup')).panel, false);
  assert.ok((await host.plugin('console')).error);
  assert.is((await host.stop()).code, 0);
});

test("a mistake in the user's config is shown until it is mended", async () => {
  dsh.write({ 'tidegate/tidegate.yml': 'varz: {}' });
  const host = await web(dsh);
  const chat = await host.chat(project.dir);
  assert.match((await chat.type('/run pid')).text, 'Did you mean "vars"?');
  dsh.write({ 'tidegate/tidegate.yml': 'vars: {}' });
  assert.is((await chat.type('/run pid')).status, 'succeeded');
  await host.stop();
});

test("a mistake in the plugin's config switches the plugin off, and not DSH", async () => {
  const host = await web(dsh, { browsr: false });
  assert.not((await (await host.chat(project.dir)).commands()).includes('run'));
  assert.match((await host.stop()).stderr, 'Did you mean "browser"?');
});

test.run();
