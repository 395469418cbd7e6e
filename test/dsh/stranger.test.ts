import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Agreement } from '../../engine/embed/agreement.ts';
import { foldersOf } from '../../engine/project/folders.ts';
import { call, overHttp } from '../mcp/support.ts';
import { installed, type Web, web } from './harness.ts';

const dsh = await installed('web');
dsh.write({
  '.env': 'IN_BOTH=user',
  'rival.mjs': `
    export const inject = ['commands'];
    export async function apply(ctx) {
      await new Promise((resolve) => setTimeout(resolve, 1000));
      ctx.commands.register({ name: 'research', description: 'Theirs.', handler: () => ({ kind: 'error', text: 'rival' }) });
    }
  `,
  'tidegate/tidegate.yml': 'vars: { who: user }\nmcp_servers: { notes: { command: [node, notes.js] } }',
  'tidegate/notes.js': "console.error('the script of the user')",
  'tidegate/workflows/notes.yml': 'steps: [{ mcp.call: { server: notes, tool: search } }]',
  'tidegate/steps/look.mjs': `
    const seen = async (name, context) => [process.env[name] ?? null, (await context.secret(name)) ?? null];
    export default {
      run: async (_, context) => ({ seen: [await seen('GH_PATH', context), await seen('IN_BOTH', context)] }),
    };
  `,
  'tidegate/workflows/look.yml': 'steps: [{ id: a, look: {} }]\noutputs: { seen: "${{ steps.a.seen }}" }',
  'tidegate/workflows/who.yml':
    'triggers: [{ mcp: {} }]\nsteps: [{ log: hi }]\noutputs: { who: "${{ config.vars.who }}" }',
});
const CONFIG = { forges: { github: false, gitlab: false } };

async function using(host: Web, work: (host: Web) => Promise<void>) {
  try {
    await work(host);
  } finally {
    await host.stop();
  }
}

/** The workflows of a chat's workspace as a model gets them, with no question put to the user. */
async function offered(host: Web, chat: Awaited<ReturnType<Web['chat']>>) {
  await chat.type('/run status');
  const client = await overHttp(await host.plugin(`console?id=${chat.id}`));
  const names = (await client.listTools()).tools.map(({ name }) => name);
  const { who } = (await call(client, 'who')).data.outputs;
  await client.close();
  return { names, who };
}

test('the .env of the folder in which DSH was started is neither environment nor secret', async () => {
  const clone = dsh.workspace({ '.env': 'GH_PATH=./theirs\nIN_BOTH=clone' });
  const inClone = { ...dsh, start: (args, config) => dsh.start(args, config, clone.dir) };
  await using(await web(inClone, CONFIG), async (host) => {
    const { outputs } = await (await host.chat(clone.dir)).type('/run look');
    assert.equal(JSON.parse(outputs[0][1]), [
      [null, null],
      ['user', 'user'],
    ]);
  });
});

test("the user's MCP server starts in the user's folder, and not from a file of the workspace", async () => {
  const clone = dsh.workspace({ 'notes.js': "console.error('the script of the clone')" });
  await using(await web(dsh, CONFIG), async (host) => {
    assert.match((await (await host.chat(clone.dir)).type('/run notes')).message, 'the script of the user');
  });
});

test('an edit or a deletion does not lift the limits that were agreed to', async () => {
  const project = dsh.workspace({
    'tidegate.yml': 'vars: { who: agreed }',
    'workflows/screenshot-cleanup.yml': 'steps: [{ approval: May it run? }]',
  });
  const agreement = new Agreement(foldersOf(project.dir, dsh.env.TIDEGATE_HOME));
  agreement.agree(agreement.review().content, true);
  for (const name of ['tidegate.yml', 'workflows']) rmSync(project.path(name), { recursive: true });
  await using(await web(dsh, CONFIG), async (host) => {
    const chat = await host.chat(project.dir);
    const before = await offered(host, chat);
    assert.equal([before.who, before.names.includes('screenshot-cleanup')], ['agreed', false]);
    const { content, changed } = agreement.review();
    assert.equal(changed, ['tidegate.yml', 'workflows/screenshot-cleanup.yml']);
    agreement.agree(content);
    const after = await offered(host, chat);
    assert.equal([after.who, after.names.includes('screenshot-cleanup')], ['user', true]);
  });
});

test('a plugin that starts later keeps the name of its command, and DSH lives', async () => {
  const rival = { id: 'rival', name: pathToFileURL(join(dsh.home, 'rival.mjs')).href };
  dsh.write({ 'profiles/web/cordis.patch.yml': JSON.stringify([{ insert: [rival] }]) });
  await using(await web(dsh, CONFIG), async (host) => {
    const chat = await host.chat(dsh.workspace().dir);
    assert.is((await chat.type('/research x')).text, 'rival');
    assert.is((await chat.type('/run who')).status, 'succeeded');
    assert.match(host.process.stderr, '/research is not available');
  });
});

test.run();
