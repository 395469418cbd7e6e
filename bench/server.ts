// Completed three-step runs a second and idle memory, in turns with Node-RED.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from './load.ts';
import { folder, median, npmPeer, printTable, rounded, type Server, serveTidegate, startServer } from './rig.ts';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
/** Long enough for V8 to find a process idle, and to give memory back. */
const IDLE_MS = 30_000;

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

/** `RssAnon` leaves out mapped files, which are mostly Node's program and are shared by every Node process. */
function megabytesOf({ child }: Server, field: 'VmRSS' | 'RssAnon'): number {
  const status = readFileSync(`/proc/${child.pid}/status`, 'utf8');
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
}

const row = (name: string, [a = 0, b = 0]: number[], unit: string, goal: string): string[] => [
  name,
  rounded(a, unit),
  rounded(b, unit),
  (a / b).toFixed(2),
  goal,
];

const BARE =
  "const s = require('node:http').createServer().listen(0, '127.0.0.1', () => console.log(s.address().port))";
const bare = await startServer('.', ['-e', BARE], /(\d+)\n/);
const peer = await serveNodeRed();
const ours = await serveTidegate(folder({ 'workflows/w.yml': WORKFLOW }));
try {
  const memory = (when: string, goal = 'at most 0.6'): string[][] => [
    row(
      `resident memory, ${when}`,
      [ours, peer].map((one) => megabytesOf(one, 'VmRSS')),
      ' MB',
      goal,
    ),
    row(
      'of which not mapped files',
      [ours, peer].map((one) => megabytesOf(one, 'RssAnon')),
      ' MB',
      '',
    ),
  ];
  const started = await sleep(1000).then(() => memory('a second after the start'));
  const settled = await sleep(IDLE_MS).then(() => memory('idle for 30 s'));
  const rates: [number[], number[]] = [[], []];
  const common = { body: '{"inputs":{"n":7}}', expect: '{"n":7}', clients: 16, ms: 3000, requests: 100_000 };
  // The first round warms both up, and is not counted.
  for (let round = 0; round <= ROUNDS; round++) {
    rates[0].push(await load({ ...common, port: ours.port, path: '/api/workflows/w/runs?wait' }));
    rates[1].push(await load({ ...common, port: peer.port, path: '/run' }));
  }
  const medians = rates.map((all) => median(all.slice(1)));
  printTable(
    ['Work', 'Tidegate', 'Node-RED', 'Ratio', 'Goal'],
    [
      ...started,
      ...settled,
      row('three-step runs a second, 16 clients', medians, '', 'at least 0.5'),
      ...memory('at the end of those runs', ''),
    ],
  );
  console.log(`\nNode with an empty HTTP server takes ${rounded(megabytesOf(bare, 'VmRSS'), ' MB')}.`);
} finally {
  await Promise.all([bare.stop(), ours.stop(), peer.stop()]);
}
