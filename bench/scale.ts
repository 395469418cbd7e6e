// Ten times the input may cost ten times the time, and no more.
import { load } from './load.ts';
import { CLI, folder, median, printTable, rounded, serveTidegate, TOKEN, timeProcess, times } from './rig.ts';
import { chainedSets, eachOver } from './workloads.ts';

type Timings = Record<string, number>;

const cli = (dir: string, ...args: string[]): number => timeProcess(dir, [process.execPath, CLI, ...args]);

async function timeRequest(port: number, path: string): Promise<number> {
  const samples: number[] = [];
  while (samples.length < 5) {
    const start = performance.now();
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { headers: { authorization: `Bearer ${TOKEN}` } });
    await response.arrayBuffer();
    if (!response.ok) throw new Error(`${path} answered ${response.status}`);
    samples.push(performance.now() - start);
  }
  return median(samples);
}

function steps(count: number): Timings {
  const dir = folder({ 'workflows/w.yml': chainedSets(count) });
  return {
    check: cli(dir, 'check'),
    run: cli(dir, 'run', 'w'),
    'resume from the last': cli(dir, 'resume', 'last', '--from', `s${count - 1}`),
  };
}

function items(count: number): Timings {
  const dir = folder({ 'workflows/w.yml': eachOver(`\${{ range(${count}) }}`) });
  return { run: cli(dir, 'run', 'w'), show: cli(dir, 'show', 'last'), receipt: cli(dir, 'receipt', 'last') };
}

async function storedRuns(count: number): Promise<Timings> {
  const dir = folder({ 'workflows/w.yml': chainedSets(3) });
  const { port, stop } = await serveTidegate(dir);
  try {
    const rate = await load({
      port,
      path: '/api/workflows/w/runs?wait',
      body: '{}',
      expect: 'succeeded',
      clients: 16,
      ms: 300_000,
      requests: count,
    });
    return {
      'make them through the API': (1000 * count) / rate,
      'one more run': cli(dir, 'run', 'w'),
      runs: cli(dir, 'runs'),
      'GET /api/runs': await timeRequest(port, '/api/runs'),
      'GET /api/runs?status=failed': await timeRequest(port, '/api/runs?status=failed'),
    };
  } finally {
    await stop();
  }
}

async function workflows(count: number): Promise<Timings> {
  const text = (at: number): string =>
    `inputs: { n${at}: { default: 1 } }\ntriggers: [{ cron: "${at % 60} 3 1 1 *" }]\n${chainedSets(20)}`;
  const dir = folder(Object.fromEntries(times(count, (at) => [`workflows/w${at}.yml`, text(at)])));
  const cold = { check: cli(dir, 'check'), list: cli(dir, 'list') };
  const start = performance.now();
  const { port, stop } = await serveTidegate(dir);
  return Promise.resolve({ ...cold, 'serve starts': performance.now() - start })
    .then(async (timings) => ({ ...timings, 'GET /api/workflows': await timeRequest(port, '/api/workflows') }))
    .finally(stop);
}

const CASES: readonly [string, number, (count: number) => Timings | Promise<Timings>][] = [
  ['steps in a file', 10_000, steps],
  ['items in an `each`', 100_000, items],
  ['stored runs', 100_000, storedRuns],
  ['workflows', 500, workflows],
];

const rows: string[][] = [];
for (const [name, size, measure] of CASES) {
  const [small, large] = [await measure(size / 10), await measure(size)];
  for (const [work, ms] of Object.entries(large)) {
    rows.push([
      `${rounded(size)} ${name}`,
      work,
      rounded(small[work] ?? 0, ' ms'),
      rounded(ms, ' ms'),
      (ms / (small[work] ?? 0)).toFixed(1),
    ]);
  }
}
printTable(['Input', 'Work', 'A tenth of it', 'All of it', 'Growth'], rows);
