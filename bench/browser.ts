// Times each action beside @playwright/mcp, in the same Chromium, on the same pages and each with its default
// settings. Build first. Options: --rounds N, for each turn.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CallToolResultSchema } from '@modelcontextprotocol/sdk/types.js';
import which from 'which';
import { CLI, ENV, folder, median, npmPeer, printTable, rounded, times } from './rig.ts';

const PEER_VERSION = '0.0.88';
/** Each turn starts both programs anew. */
const TURNS = 3;
const DOCS = '/usr/share/doc/python3.11/html';
/** In the order in which a round takes them. */
const GOALS = {
  open: 0.5,
  'click by CSS': 0.1,
  snapshot: 0.5,
  'click by ref': 0.5,
  'type by ref': 0.5,
  screenshot: 0.5,
};
const SMALL =
  '<!doctype html><title>Shop</title><h1>Shop</h1><input aria-label=Search><button onclick="n.textContent++">Add</button><p id=n>0</p>';
const PAGES = [
  { name: 'small', path: '/small.html', selector: 'button', clicked: 'button "Add"', field: 'textbox "Search"' },
  {
    name: 'stdtypes.html',
    path: '/library/stdtypes.html',
    selector: '#truth-value-testing > h2',
    clicked: 'heading "Built-in Types',
    field: 'textbox "Quick search"',
  },
];
const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.svg': 'image/svg+xml',
};

/** Each action once. Every round has a URL of its own, so that none is a reload. */
type Round = (typeof PAGES)[number] & { url: string; isCounted: boolean };
/** The milliseconds of a round's actions. */
type Took = number[];

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '5' } } });
if (!existsSync(DOCS)) throw new Error("The large page comes from Debian's python3.11-doc. Install that package.");
const executable = await which('chromium');
const peer = npmPeer('@playwright/mcp', PEER_VERSION, 'cli.js');

/** From each tool call to its reply. */
async function timePeer(rounds: readonly Round[]): Promise<Took[]> {
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  const launchOptions = { executablePath: executable, headless: true, chromiumSandbox: process.getuid?.() !== 0, args };
  const cwd = folder({
    'peer.json': JSON.stringify({ browser: { browserName: 'chromium', isolated: true, launchOptions } }),
  });
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [peer, '--config', 'peer.json'], cwd, env: ENV }),
  );
  const took: Took[] = [];
  const call = async (name: string, given: Record<string, string> = {}): Promise<string> => {
    const start = performance.now();
    const result = CallToolResultSchema.parse(await client.callTool({ name, arguments: given }));
    took.at(-1)?.push(performance.now() - start);
    if (result.isError) throw new Error(JSON.stringify(result.content));
    return result.content.map((part) => (part.type === 'text' ? part.text : '')).join('');
  };
  try {
    for (const { url, selector, clicked, field } of rounds) {
      took.push([]);
      await call('browser_navigate', { url });
      await call('browser_click', { target: selector });
      const outline = await call('browser_snapshot');
      const refOf = (line: string): string => outline.split(line)[1]?.split('[ref=')[1]?.split(']')[0] ?? '';
      await call('browser_click', { target: refOf(clicked) });
      await call('browser_type', { target: refOf(field), text: 'tea' });
      await call('browser_take_screenshot');
    }
    return took;
  } finally {
    await client.close();
  }
}

/** From the start of each step to the start of the next in a real run, so the guard and the journal are included. */
async function timeOurs(rounds: readonly Round[]): Promise<Took[]> {
  const steps = rounds.flatMap(({ url, selector, clicked, field }, at) => {
    const refOf = (line: string): string =>
      `\${{ steps.outline${at}.text.split('${line}')[1].split('[ref=')[1].split(']')[0] }}`;
    return [
      { 'browser.open': url },
      { 'browser.click': { selector } },
      { id: `outline${at}`, 'browser.snapshot': {} },
      { 'browser.click': { ref: refOf(clicked) } },
      { 'browser.type': { ref: refOf(field), text: 'tea' } },
      { 'browser.screenshot': {} },
    ];
  });
  const cwd = folder({
    'workflows/w.yml': JSON.stringify({ steps: [...steps, { 'browser.status': {} }] }),
    'tidegate.yml': JSON.stringify({ allow_hosts: ['127.0.0.1'], browser: { executable } }),
  });
  const cli = async (...args: string[]) =>
    JSON.parse((await promisify(execFile)(process.execPath, [CLI, ...args, '--json'], { cwd, env: ENV })).stdout);
  const shown: { steps: { started_at: string }[] } = await cli('show', (await cli('run', 'w')).run, '--steps');
  const start = (at: number): number => Date.parse(shown.steps[at]?.started_at ?? '');
  const each = steps.length / rounds.length;
  return rounds.map((_, round) => times(each, (at) => start(round * each + at + 1) - start(round * each + at)));
}

const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url ?? '', 'http://localhost');
  const body = pathname === '/small.html' ? SMALL : await readFile(join(DOCS, pathname)).catch(() => undefined);
  response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(pathname)] ?? 'image/png' }).end(body);
}).unref();
await once(server.listen(0, '127.0.0.1'), 'listening');
const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

// Each page's first round warms the browser up.
const rounds = PAGES.flatMap((page) =>
  times(Number(values.rounds) + 1, (at) => ({ ...page, url: `${origin}${page.path}?${at}`, isCounted: at > 0 })),
);
const [theirs, ours]: [Took[], Took[]] = [[], []];
for (let turn = 0; turn < TURNS; turn++) {
  theirs.push(...(await timePeer(rounds)));
  ours.push(...(await timeOurs(rounds)));
}
const allRounds = times(TURNS, () => rounds).flat();

printTable(
  [
    `Browser, median of ${TURNS * Number(values.rounds)}`,
    'Tidegate',
    `@playwright/mcp ${PEER_VERSION}`,
    'Ratio',
    'Goal',
  ],
  PAGES.flatMap(({ name }) =>
    Object.entries(GOALS).map(([action, goal], index) => {
      const medianOf = (all: readonly Took[]): number =>
        median(
          all
            .filter((_, at) => allRounds[at]?.name === name && allRounds[at].isCounted)
            .flatMap((took) => took[index] ?? []),
        );
      const [own, other] = [medianOf(ours), medianOf(theirs)];
      return [
        `${action}, ${name}`,
        rounded(own, ' ms'),
        rounded(other, ' ms'),
        `${(own / other).toFixed(2)}x`,
        `${goal}x`,
      ];
    }),
  ),
);
