// Throughput of wait-bound runs with one, two and four workers. Run `npm run build`, then `npx tsx bench/temporal.ts`.
import { availableParallelism, loadavg } from 'node:os';
import { localServer } from '../test/support/http.ts';
import { cluster, startTemporal } from '../test/support/temporal.ts';

/** Each run makes one request, which takes this long, as a question to a model would. */
const WAIT_MS = 5000;
const RUNS_AT_ONCE = 4;
const ROUNDS = 3;

const temporal = await startTemporal();
const slow = await localServer((_, response) => setTimeout(() => response.end('done'), WAIT_MS));
const files = { 'workflows/wait.yml': `steps: [{ http: { url: "${slow.url}" } }]` };

async function runsPerMinute(workers: number): Promise<number> {
  const project = temporal.project(files, { config: { allow_hosts: [slow.address] } });
  const { server, kill } = await cluster(project, workers, {}, '--max-runs', String(RUNS_AT_ONCE));
  async function seconds(count: number): Promise<number> {
    const start = performance.now();
    const results = await Promise.all(Array.from({ length: count }, () => server.run('wait')));
    const failed = results.find(({ status }) => status !== 'succeeded');
    if (failed) throw new Error(`A run did not succeed: ${JSON.stringify(failed)}`);
    return (performance.now() - start) / 1000;
  }
  // The first round loads each worker's code.
  await seconds(workers * RUNS_AT_ONCE);
  const count = ROUNDS * workers * RUNS_AT_ONCE;
  return seconds(count)
    .then((taken) => (60 * count) / taken)
    .finally(kill);
}

console.log(`Each run waits ${WAIT_MS / 1000}s, and each worker takes ${RUNS_AT_ONCE} at once.\n`);
console.log('| Workers | Runs a minute | Ceiling | Against one worker |\n|---|---|---|---|');
let single: number | undefined;
for (const workers of [1, 2, 4]) {
  const rate = await runsPerMinute(workers);
  single ??= rate;
  const ceiling = (60_000 / WAIT_MS) * RUNS_AT_ONCE * workers;
  console.log(`| ${workers} | ${rate.toFixed(0)} | ${ceiling} | ${(rate / single).toFixed(2)}x |`);
}
console.log(`\nAll on one machine with ${availableParallelism()} cores, at a load of ${loadavg()[0]?.toFixed(1)}.`);
await temporal.stop();
