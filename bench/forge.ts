// Large pull requests on a real Gitea and on the fake of GitHub, with a model that answers at once, and large scans.
import { type AnyForge, gitea, github, numbered } from '../test/forge/forges.ts';
import { flagBugs } from '../test/forge/reviewer.ts';
import { BareRepo } from '../test/support/forge-git.ts';
import { modelServer } from '../test/support/model.ts';
import { Started } from '../test/support/project.ts';
import { CLI, ENV, folder, printTable, rounded, times } from './rig.ts';

type Costs = Record<string, { ms: number; requests?: number }>;

const model = await modelServer(flagBugs);

/** The forges and the model answer from this process, so it must not block. */
async function timed(cwd: string, command: string, args: string[], env = {}): Promise<number> {
  const start = performance.now();
  const { code, stderr } = await new Started(command, args, { cwd, env: { ...ENV, ...env } }).done;
  if (code !== 0) throw new Error(`${command} ended with ${code}: ${stderr.slice(-2000)}`);
  return performance.now() - start;
}

const tree = (count: number, text: (at: number) => string): Record<string, string> =>
  Object.fromEntries(times(count, (at) => [`src/part${1000 + Math.floor(at / 50)}/file${at}.js`, text(at)]));

/** Each file has 100 lines and one of them changed. Three of the changes are bugs. */
async function propose(forge: AnyForge, count: number): Promise<string> {
  const name = `acme/shop${count}`;
  const { cloneUrl } = await forge.repo(name, {}, { bot: 'write' });
  const git = new BareRepo();
  const version = (line: (at: number) => string) =>
    tree(count, (at) => numbered(100, { 1: `// File ${at}`, 50: line(at) }));
  git.commit('main', version(String));
  git.commit(
    'change',
    version((at) => (at < 150 && at % 50 === 0 ? `BUG ${at}` : 'changed')),
  );
  const login = `http.extraHeader=Authorization: Basic ${btoa(`bot:${await forge.user('bot')}`)}`;
  for (const branch of ['main', 'change']) await timed(git.dir, 'git', ['-c', login, 'push', cloneUrl, branch]);
  return (await forge.pr(name, 'change')).url;
}

async function pullRequest(forge: AnyForge, count: number): Promise<Costs> {
  const pr = await propose(forge, count);
  const env = { ...model.env, FORGE_TOKEN: await forge.user('bot') };
  // Each run has a project of its own, and so no answers kept from another.
  async function cost(...args: string[]) {
    const dir = folder({
      'tidegate.yml': `forges: [{ type: ${forge.type}, url: "${forge.url}", token: "\${{ secrets.FORGE_TOKEN }}" }]`,
      'workflows/diff.yml': `steps: [{ forge.diff: "${pr}" }]`,
    });
    const before = forge.requests.length;
    const ms = await timed(dir, process.execPath, [CLI, 'run', ...args], env);
    return { ms, requests: forge.requests.length - before };
  }
  return { '`forge.diff`': await cost('diff'), '`pr-review`': await cost('pr-review', `pr=${pr}`) };
}

async function scan(count: number): Promise<Costs> {
  const line = (at: number): string => `export const total${at} = (cart) => cart.sum({ key: 'price', tax: ${at} });\n`;
  const files = tree(count, (file) => times(100, (at) => line(file + at)).join(''));
  const dir = folder({ ...files, 'workflows/w.yml': 'steps: [{ scan: { paths: [src] } }]' });
  return { '`scan`': { ms: await timed(dir, process.execPath, [CLI, 'run', 'w']) } };
}

const rows: string[][] = [];
async function compare(input: string, measure: (count: number) => Promise<Costs>): Promise<void> {
  const [small, large] = [await measure(300), await measure(3000)];
  for (const [work, { ms, requests }] of Object.entries(large)) {
    const tenth = small[work] ?? { ms: Number.NaN };
    const asked = requests === undefined ? '' : `${tenth.requests}, then ${requests}`;
    rows.push([input, work, rounded(tenth.ms, ' ms'), rounded(ms, ' ms'), (ms / tenth.ms).toFixed(1), asked]);
  }
}

for (const [name, start] of [
  ['a real Gitea', gitea],
  ['the fake of GitHub', github],
] as const) {
  const forge = await start();
  await compare(`A pull request on ${name}`, (count) => pullRequest(forge, count)).finally(forge.stop);
}
await compare('A tree with 100 lines in each file', scan);
await model.close();
printTable(['Input', 'Work', '300 files', '3,000 files', 'Growth', 'Requests'], rows);
