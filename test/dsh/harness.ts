// The packed package, installed into the real DSH with a scripted model.
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { chromium as playwright } from 'playwright-core';
import { installDsh } from '../support/dsh.ts';
import { modelServer } from '../support/model.ts';
import { dedent, ROOT, Started, scratch, TestProject, until } from '../support/project.ts';
import { TOKEN } from '../support/server.ts';
import { chromium, must, needs, TOOLS_DIR } from '../support/tools.ts';

const dsh = await needs('DSH', installDsh);
const SETTINGS = `
ui-onboarding: { welcomeNoticeVersion: 2026-08-13.1 }
llm-deepseek: { models: [{ id: deepseek-v4-flash }, { id: eyes, inputModalities: [text, image] }] }
`;

/** `npm pack` would build again, under the feet of the other tests, so it packs a copy that has no scripts. */
function pack(): string {
  const dir = scratch();
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  for (const name of manifest.files) cpSync(join(ROOT, name), join(dir, name), { recursive: true });
  writeFileSync(join(dir, 'package.json'), JSON.stringify(manifest));
  must('npm', ['pack', '--silent'], { cwd: dir });
  return join(dir, readdirSync(dir).find((name) => name.endsWith('.tgz')) ?? '');
}

export async function installed(profile: 'web' | 'headless') {
  const model = await modelServer(['Hello.']);
  const base = new TestProject({}, { ...dsh.env(model), PATH: dsh.path, TIDEGATE_TOKEN: TOKEN });
  const { env } = base;
  const home = env.DSH_HOME ?? '';
  const [node = '', launcher = ''] = dsh.command;
  // Installing needs this machine's registry settings, and running gets none of them.
  const installing = {
    ...process.env,
    ...env,
    HOME: process.env.HOME,
    npm_config_store_dir: join(TOOLS_DIR, 'pnpm-store'),
    npm_config_prefer_offline: 'true',
  };
  must(node, [launcher, 'plugin', '--profile', profile, 'add', pack()], { env: installing, cwd: base.dir });
  const write = (files: Record<string, string>) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), dedent(text));
    }
  };
  write({ 'settings.yaml': SETTINGS });
  const start = (args: string[], config: object, cwd = base.dir) => {
    write({ 'cordis.patch.yml': JSON.stringify([{ id: 'tidegate', config }]) });
    return new Started(node, [launcher, ...args], { env, cwd });
  };
  /** A folder to work in. Its command line shares DSH's environment. */
  const workspace = (files: Record<string, string> = {}) => new TestProject(files, env);
  const useModel = (name: string) =>
    write({ 'settings.yaml': `${SETTINGS}agent-default-model: { provider: deepseek-official, model: ${name} }\n` });
  return { model, env, home, write, start, workspace, useModel, stored: () => base.stored() };
}

export type Installation = Awaited<ReturnType<typeof installed>>;

const jsonOf = async (response: Response) => JSON.parse(await response.text());

export async function web(installation: Installation, config: object = {}) {
  const process = installation.start(['web', '--no-open', '--port', '0'], { port: 0, ...config });
  const url = await until(() => {
    if (process.code !== null) throw new Error(`DSH ended.\n${process.stdout}${process.stderr}`);
    return /dsh web: (http:\S+)/.exec(process.stdout)?.[1];
  });
  async function api(method: string, payload: object) {
    const body = JSON.stringify({ type: 'client-request', rpcId: randomUUID(), method, payload });
    const response = await fetch(`${url}/api/${method}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body,
    });
    const { result } = await jsonOf(response);
    if (!result.ok) throw new Error(JSON.stringify(result));
    return result.value;
  }
  const plugin = async (path: string) =>
    jsonOf(await fetch(`${url}/tidegate/${path}`, { method: 'POST', headers: { origin: url } }));
  const engineUrl = async (): Promise<string> => (await plugin('console')).url;
  async function chat(dir: string) {
    const { workspace } = await api('workspace.create', { path: dir });
    const { sessionId: id } = await api('session.create', { workspaceId: workspace.workspaceId });
    /** Gives the command's card once it has its reply, or its run has one of these statuses. */
    async function type(line: string, ...statuses: string[]) {
      const { commandId, result } = await api('commands/execute', { args: { agentId: id, line, images: [] } });
      const probe = async () => {
        const card = await plugin(`card?id=${commandId}`);
        if (result.kind === 'error') return { ok: false, text: result.text };
        return (
          (card.live === false || statuses.includes(card.run?.status)) && { commandId, ...card.reply, ...card.run }
        );
      };
      return until(probe, `the card of ${line}`);
    }
    const commands = async (): Promise<string[]> =>
      (await api('commands/list', { args: { agentId: id } })).map((one: { name: string }) => one.name);
    return { id, type, commands };
  }
  return {
    process,
    url,
    engineUrl,
    api,
    plugin,
    chat,
    stop: () => process.kill('SIGTERM'),
  };
}

export type Web = Awaited<ReturnType<typeof web>>;

/** DSH's page in Chromium, with a new session in this folder. */
export async function visit({ url, api }: Web, dir: string) {
  await api('workspace.create', { path: dir });
  const browser = await playwright.launch({ executablePath: await needs('Chromium', chromium) });
  const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(60_000);
  await page.goto(url);
  const cards = page.locator('.tg-card');
  const submit = () => page.getByRole('button', { name: /submit/i }).click();
  return {
    page,
    card: cards.last(),
    close: () => browser.close(),
    async type(line: string) {
      const before = await cards.count();
      const box = page.locator('textarea:enabled:not([readonly])').first();
      await box.click();
      await box.pressSequentially(line);
      await box.press('Enter');
      if (line.startsWith('/')) await cards.nth(before).waitFor();
    },
    choose: (option: string) => page.getByRole('radio', { name: option }).click().then(submit),
    answer: (text: string) =>
      page
        .getByPlaceholder(/your answer/i)
        .fill(text)
        .then(submit),
    /** Set TIDEGATE_SCREENSHOTS to a folder to look at them. */
    async shot(name: string) {
      const folder = process.env.TIDEGATE_SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${name}.png`), animations: 'disabled' });
    },
  };
}
