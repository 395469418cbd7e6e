import { median, times } from '../rig.ts';
import { chainedSets, eachOver } from '../workloads.ts';

export type Timings = Record<string, number>;
export type Run = { name: string; workflow: string; inputs: Record<string, string | number>; rounds: number };

export const HOOK_SECRET = 'a-secret-for-the-benchmark';

const callable = (input: string, type: string): string => `inputs: { ${input}: { type: ${type} } }
triggers:
  - mcp: {}
  - webhook: { secret: "\${{ secrets.HOOK }}" }
    inputs: { ${input}: "\${{ event.body.${input} }}" }
`;

export const FILES = {
  '.env': `HOOK=${HOOK_SECRET}`,
  'workflows/small.yml': callable('n', 'integer') + chainedSets(3),
  'workflows/items.yml': callable('n', 'integer') + eachOver('${{ range(inputs.n) }}'),
  'workflows/text.yml': `${callable('text', 'string')}steps: [{ id: a, set: { n: "\${{ size(inputs.text) }}" } }]`,
};

const words = (megabytes: number): string => 'some text '.repeat(megabytes * 100_000).trim();

export const RUNS: readonly Run[] = [
  { name: 'three steps', workflow: 'small', inputs: { n: 1 }, rounds: 15 },
  { name: '1,000 items', workflow: 'items', inputs: { n: 1000 }, rounds: 5 },
  { name: '10,000 items', workflow: 'items', inputs: { n: 10_000 }, rounds: 3 },
  { name: '1 MB input', workflow: 'text', inputs: { text: words(1) }, rounds: 5 },
  { name: '10 MB input', workflow: 'text', inputs: { text: words(10) }, rounds: 3 },
];

export const SIZES = [
  { workflows: 50, runs: 10_000 },
  { workflows: 500, runs: 100_000 },
] as const;

/** `FILES`, and workflows of 20 steps that each have a schedule of their own and are a tool. */
export function withWorkflows(count: number): Record<string, string> {
  const text = (at: number): string =>
    `inputs: { n${at}: { default: 1 } }\ntriggers: [{ cron: "${at % 60} ${Math.floor(at / 60)} 1 1 *" }, { mcp: {} }]\n${chainedSets(20)}`;
  return { ...FILES, ...Object.fromEntries(times(count, (at) => [`workflows/w${at}.yml`, text(at)])) };
}

/** The median milliseconds of `work`. */
export async function timed(rounds: number, work: () => Promise<unknown>): Promise<number> {
  const samples: number[] = [];
  while (samples.length < rounds) {
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  return median(samples);
}

/** Times each of `RUNS`. `finish` gives the status in which the run ended. */
export async function timeRuns(finish: (run: Run) => Promise<unknown>): Promise<number[]> {
  const timings: number[] = [];
  for (const run of RUNS) {
    const once = async (): Promise<void> => {
      const status = await finish(run);
      if (status !== 'succeeded') throw new Error(`The run of ${run.name} came to: ${status}`);
    };
    timings.push(await timed(run.rounds, once));
  }
  return timings;
}
