// Times open and click beside @playwright/mcp, in the same Chromium and on the same pages. Build first.
// Options: --rounds N, and --json for figures that a program can read.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import which from 'which';

const PEER = '@playwright/mcp@0.0.88';
const DOCS = '/usr/share/doc/python3.11/html';
const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const GOALS = { open: 0.5, click: 0.1 };
const SMALL =
  '<!doctype html><title>Shop</title><h1>Shop</h1><input aria-label=Search><button onclick="n.textContent++">Add</button><p id=n>0</p>';
const PAGES = [
  { name: 'small', path: '/small.html', selector: 'button' },
  { name: 'stdtypes.html', path: '/library/stdtypes.html', selector: '#truth-value-testing > h2' },
];
const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

type Times = { open: number[]; click: number[] };
type Case = { url: string; selector: string };

const run = promisify(execFile);
const { values } = parseArgs({ options: { rounds: { type: 'string', default: '9' }, json: { type: 'boolean' } } });
/** The first round starts the browser, and is not counted. */
const rounds = Array.from({ length: Number(values.rounds) + 1 }, (_, index) => index);
const median = (times: number[]): number =>
  times.slice(1).sort((a, b) => a - b)[Math.floor((times.length - 1) / 2)] ?? Number.NaN;

if (!existsSync(DOCS)) throw new Error("The large page comes from Debian's python3.11-doc. Install that package.");
const executable = await which('chromium');
const scratch = mkdtempSync(join(tmpdir(), 'tidegate-bench-'));

async function installPeer(): Promise<string> {
  const dir = join(scratch, 'peer');
  await run('npm', ['install', '--prefix', dir, '--ignore-scripts', '--no-audit', '--no-fund', PEER]);
  const home = join(dir, 'node_modules/@playwright/mcp');
  const [bin = ''] = Object.values<string>(JSON.parse(readFileSync(join(home, 'package.json'), 'utf8')).bin);
  return join(home, bin);
}

/** From each tool call to its reply, with the peer's default settings. */
async function timePeer(bin: string, { url, selector }: Case): Promise<Times> {
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  const launchOptions = { executablePath: executable, headless: true, chromiumSandbox: process.getuid?.() !== 0, args };
  const config = join(scratch, 'peer.json');
  writeFileSync(config, JSON.stringify({ browser: { browserName: 'chromium', isolated: true, launchOptions } }));
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [bin, '--config', config], cwd: scratch }),
  );
  const time = async (name: string, given: Record<string, string>): Promise<number> => {
    const start = performance.now();
    const result = await client.callTool({ name, arguments: given });
    if (result.isError) throw new Error(JSON.stringify(result.content));
    return performance.now() - start;
  };
  const times: Times = { open: [], click: [] };
  try {
    for (const round of rounds) {
      times.open.push(await time('browser_navigate', { url: `${url}?${round}` }));
      times.click.push(await time('browser_click', { target: selector }));
    }
    return times;
  } finally {
    await client.close();
  }
}

/** From the start of each step to the start of the next in a real run with default settings, so the journal's writes are included. */
async function timeOurs({ url, selector }: Case): Promise<Times> {
  const project = mkdtempSync(join(scratch, 'project-'));

  const steps = rounds.flatMap((round) => [{ 'browser.open': `${url}?${round}` }, { 'browser.click': { selector } }]);
  mkdirSync(join(project, 'workflows'));
  writeFileSync(join(project, 'workflows/w.yml'), JSON.stringify({ steps: [...steps, { 'browser.status': {} }] }));
  writeFileSync(
    join(project, 'tidegate.yml'),
    JSON.stringify({ allow_hosts: [new URL(url).host], browser: { executable } }),
  );
  const options = { cwd: project, env: { ...process.env, TIDEGATE_HOME: join(scratch, 'home') } };
  const cli = async (...args: string[]) =>
    JSON.parse((await run(process.execPath, [CLI, ...args, '--json'], options)).stdout);
  const shown: { steps: { started_at: string }[] } = await cli('show', (await cli('run', 'w')).run, '--steps');
  const starts = shown.steps.map(({ started_at }) => Date.parse(started_at));
  const took = starts.slice(1).map((next, index) => next - (starts[index] ?? Number.NaN));
  return { open: took.filter((_, index) => index % 2 === 0), click: took.filter((_, index) => index % 2 === 1) };
}

const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url ?? '', 'http://localhost');
  const body = pathname === '/small.html' ? SMALL : await readFile(join(DOCS, pathname)).catch(() => undefined);
  response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(pathname)] ?? 'image/png' }).end(body);
});
await once(server.listen(0, '127.0.0.1'), 'listening');

try {
  const bin = await installPeer();
  const rows = [];
  for (const { name, path, selector } of PAGES) {
    const page = { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`, selector };
    const [theirs, ours] = [await timePeer(bin, page), await timeOurs(page)];
    for (const action of ['open', 'click'] as const) {
      const [tidegate_ms, peer_ms] = [median(ours[action]), Math.round(median(theirs[action]))];
      rows.push({
        page: name,
        action,
        tidegate_ms,
        peer_ms,
        ratio: Number((tidegate_ms / peer_ms).toFixed(3)),
        goal: GOALS[action],
      });
    }
  }
  if (values.json) console.log(JSON.stringify({ peer: PEER, rounds: rounds.length - 1, rows }));
  else {
    console.log(`Medians of ${rounds.length - 1} rounds, beside ${PEER}`);
    console.table(rows);
  }
} finally {
  server.close();
  rmSync(scratch, { recursive: true, force: true });
}
