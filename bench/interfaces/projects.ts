import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ListToolsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { type Browser, chromium } from 'playwright-core';
import which from 'which';
import { load } from '../load.ts';
import { folder, median, serveTidegate, TOKEN } from '../rig.ts';
import { overHttp, overStdio, request, resultOf, withClient } from './clients.ts';
import { SIZES, type Timings, timed, withWorkflows } from './work.ts';

/** `listTools` would also time the client, which compiles a validator for each tool. */
const listTools = (client: Client) => client.request({ method: 'tools/list' }, ListToolsResultSchema);

/** From the navigation until the view's content is drawn. The first load has a new browser context, and signs in. */
async function pages(browser: Browser, port: number, items: number): Promise<Timings> {
  const { run } = await resultOf(request(port, '/api/workflows/items/runs?wait', { inputs: { n: items } }));
  // A locator would look only every half second in the end, and the page's policy forbids a script that looks more often.
  const page = await browser.newPage({ bypassCSP: true });
  const open = (rounds: number, path: string, selector: string): Promise<number> =>
    timed(rounds, async () => {
      await page.goto(`http://127.0.0.1:${port}${path}`, { waitUntil: 'commit' });
      await page.waitForFunction(`document.querySelector(${JSON.stringify(selector)})`);
    });
  try {
    return {
      'console: first load': await open(1, `/?token=${TOKEN}`, '.table a.cover'),
      'console: the runs': await open(5, '/runs', '.table a.cover'),
      'console: a run with a tenth as many items': await open(3, `/runs/${run}`, '.timeline [role=treeitem]'),
      'console: the workflows': await open(5, '/workflows', '.gallery a'),
    };
  } finally {
    await page.close();
  }
}

async function starts(dir: string, rounds: number): Promise<number> {
  const samples: number[] = [];
  while (samples.length < rounds) {
    const start = performance.now();
    const { stop } = await serveTidegate(dir);
    samples.push(performance.now() - start);
    await stop();
  }
  return median(samples);
}

async function inProject(browser: Browser, { workflows, runs }: (typeof SIZES)[number]): Promise<Timings> {
  const dir = folder(withWorkflows(workflows));
  const cold = await starts(dir, 1);
  const { port, stop } = await serveTidegate(dir);
  const get = (path: string): Promise<number> => timed(5, async () => (await request(port, path)).arrayBuffer());
  const measure = async (): Promise<Timings> => {
    const path = '/api/workflows/small/runs?wait';
    const body = '{"inputs":{"n":1}}';
    await load({ port, path, body, expect: 'succeeded', clients: 64, ms: 300_000, requests: runs - 1 });
    return {
      'GET /api/workflows': await get('/api/workflows'),
      'GET /api/status': await get('/api/status'),
      'MCP over HTTP: the tool list': await withClient(overHttp(port), (client) => timed(5, () => listTools(client))),
      'MCP over stdio: start and tool list': await timed(3, () => withClient(overStdio(dir), listTools)),
      ...(await pages(browser, port, runs / 10)),
    };
  };
  const served = await measure().finally(stop);
  return { '`serve` starts, and checks every file': cold, '`serve` starts again': await starts(dir, 3), ...served };
}

export async function inProjects(): Promise<Timings[]> {
  const browser = await chromium.launch({ executablePath: await which('chromium') });
  try {
    return [await inProject(browser, SIZES[0]), await inProject(browser, SIZES[1])];
  } finally {
    await browser.close();
  }
}
