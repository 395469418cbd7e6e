// A steady mix of runs, with the memory, the open files and the children of the server each minute. It needs Linux.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from './load.ts';
import { folder, printTable, rounded, serveTidegate } from './rig.ts';

const MINUTES = Number(process.env.SOAK_MINUTES ?? 10);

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
const rows: string[][] = [];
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
    await sleep(1000);
    const memory = Number(/VmRSS:\s+(\d+)/.exec(proc('status'))?.[1]) / 1024;
    const children = proc(`task/${child.pid}/children`).split(' ').filter(Boolean).length;
    rows.push([
      String(minute),
      rounded(rate),
      rounded(memory, ' MB'),
      String(readdirSync(`/proc/${child.pid}/fd`).length),
      String(children),
    ]);
  }
} finally {
  await stop();
}
printTable(['Minute', 'Runs a second', 'Memory', 'Open files', 'Children'], rows);
