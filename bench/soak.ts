// A steady mix of runs, with the memory, the open files and the leftover processes of the server each minute.
// It fails if memory grows or a process is left, and needs Linux.
import assert from 'node:assert';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from './load.ts';
import { ENV, folder, printTable, rounded, serveTidegate } from './rig.ts';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 10);
/** The first minute fills the store and the heap. From the second on, memory may vary by this much. */
const SPREAD = 1.2;

const MIXED = `triggers: [{ cron: "* * * * * *" }]
timeout: 1m
steps:
  - id: all
    parallel:
      - { id: quick, shell: echo hello }
      - { id: cut, shell: sleep 60 & wait, timeout: 50ms, continue_on_error: true }
      - { id: large, set: { list: "\${{ range(5000) }}" } }
      - { id: nap, sleep: 20ms }
  - { each: "\${{ range(20) }}", limit: 4, log: "\${{ item }}" }
  - state.set: { key: last, value: "\${{ run.id }}" }
  - file.write: { path: "\${{ run.dir }}/out", text: "\${{ steps.all.quick.stdout }}" }
`;

const { child, port, stop } = await serveTidegate(
  folder({ 'workflows/w.yml': MIXED, 'tidegate.yml': 'retention: { max_runs: 500 }' }),
);
const proc = (file: string): string => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');

/** By their environment, since an orphan is no longer the server's child. */
const startedByServer = (): string[] =>
  readdirSync('/proc').filter((pid) => {
    try {
      return Number(pid) !== child.pid && readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`HOME=${ENV.HOME}`);
    } catch {
      return false;
    }
  });

/** The schedule keeps firing, so a process counts only if it is still there after a while. */
async function countLeftovers(): Promise<number> {
  const before = new Set(startedByServer());
  await sleep(1000);
  return startedByServer().filter((pid) => before.has(pid)).length;
}

const minutes: { rate: number; memory: number; files: number; left: number }[] = [];
try {
  for (let minute = 1; minute <= MINUTES; minute++) {
    const rate = await load({
      port,
      path: '/api/workflows/w/runs?wait',
      body: '{}',
      expect: 'succeeded',
      clients: 2,
      ms: 59_000,
      requests: 5000,
    });
    const left = await countLeftovers();
    const memory = Number(/VmRSS:\s+(\d+)/.exec(proc('status'))?.[1]) / 1024;
    minutes.push({ rate, memory, files: readdirSync(`/proc/${child.pid}/fd`).length, left });
  }
} finally {
  await stop();
}
printTable(
  ['Minute', 'Runs a second', 'Memory', 'Open files', 'Leftover processes'],
  minutes.map(({ rate, memory, files, left }, at) =>
    [at + 1, rounded(rate), rounded(memory, ' MB'), files, left].map(String),
  ),
);
const settled = minutes.slice(1).map(({ memory }) => memory);
assert(Math.max(...settled) <= SPREAD * Math.min(...settled), 'Memory was not flat.');
assert(minutes.every(({ left }) => left === 0) && startedByServer().length === 0, 'A process was left.');
