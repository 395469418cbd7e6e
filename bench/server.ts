// Completed three-step runs a second and idle memory, in turns with Node-RED.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from './load.ts';
import { folder, median, npmPeer, printTable, rounded, type Server, serveTidegate, startServer } from './rig.ts';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const IDLE_MS = 10_000;

const WORKFLOW = `inputs:
  n: { type: number }
steps:
  - { id: a, set: { n: "\${{ inputs.n }}" } }
  - { id: b, set: { n: "\${{ steps.a.n }}" } }
  - { id: c, set: { n: "\${{ steps.b.n }}" } }
outputs:
  n: \${{ steps.c.n }}
`;

const copy = (id: string, from: string, to: string, next: string) => ({
  id,
  z: 'tab',
  type: 'change',
  rules: [{ t: 'set', p: to, pt: 'msg', to: from, tot: 'msg' }],
  wires: [[next]],
});

const FLOW = [
  { id: 'tab', type: 'tab' },
  { id: 'in', z: 'tab', type: 'http in', url: '/run', method: 'post', wires: [['a']] },
  copy('a', 'payload.inputs', 'a', 'b'),
  copy('b', 'a', 'b', 'c'),
  copy('c', 'b', 'payload', 'out'),
  { id: 'out', z: 'tab', type: 'http response', wires: [] },
];

function serveNodeRed(): Promise<Server> {
  const dir = folder({
    'flows.json': JSON.stringify(FLOW),
    'settings.js': "module.exports = { uiHost: '127.0.0.1', flowFile: 'flows.json' };",
  });
  return startServer(
    dir,
    [npmPeer('node-red', '4.1.18', 'red.js'), '--userDir', dir, '--port', '0', '--no-telemetry'],
    /running at http:\S+:(\d+)/,
  );
}

const megabytesOf = ({ child }: Server): number =>
  Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024;

const peer = await serveNodeRed();
const ours = await serveTidegate(folder({ 'workflows/w.yml': WORKFLOW }));
try {
  const memoryAfter = (ms: number): Promise<number[]> => sleep(ms).then(() => [ours, peer].map(megabytesOf));
  // Node-RED gives much of its memory back once V8 has found it idle.
  const [started, settled] = [await memoryAfter(1000), await memoryAfter(IDLE_MS)];
  const rates: [number[], number[]] = [[], []];
  const common = { body: '{"inputs":{"n":7}}', expect: '{"n":7}', clients: 16, ms: 3000, requests: 100_000 };
  // The first round warms both up, and is not counted.
  for (let round = 0; round <= ROUNDS; round++) {
    rates[0].push(await load({ ...common, port: ours.port, path: '/api/workflows/w/runs?wait' }));
    rates[1].push(await load({ ...common, port: peer.port, path: '/run' }));
  }
  const row = (name: string, [a = 0, b = 0]: number[], unit: string, goal: string): string[] => [
    name,
    rounded(a, unit),
    rounded(b, unit),
    (a / b).toFixed(2),
    goal,
  ];
  printTable(
    ['Work', 'Tidegate', 'Node-RED', 'Ratio', 'Goal'],
    [
      row(
        'three-step runs a second, 16 clients',
        rates.map((all) => median(all.slice(1))),
        '',
        'at least 0.5',
      ),
      row('idle memory, a second after the start', started, ' MB', 'at most 0.6'),
      row('idle memory, ten seconds later', settled, ' MB', 'at most 0.6'),
    ],
  );
} finally {
  await Promise.all([ours.stop(), peer.stop()]);
}
