// Whole processes, in turns with Lobster and go-task.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, condaPeer, folder, median, npmPeer, printTable, rounded, timeProcess, times } from './rig.ts';
import { chainedSets, eachOver, shellSteps } from './workloads.ts';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 41);
const lobster = npmPeer('@clawdbot/lobster', '2026.5.22', 'bin/lobster.js');
const task = condaPeer('go-task', 'task');

interface Work {
  name: string;
  goal: string;
  ours: string;
  lobster: string;
  task?: string;
  /** The file changes before each of our runs, so no cached plan applies. */
  edited?: boolean;
}

const pick = (id: string, stdin: string, indent = ''): string =>
  `${indent}  - id: ${id}\n${indent}    pipeline: pick n\n${indent}    stdin: ${stdin}\n`;
const lobsterChain = (count: number): string =>
  `steps:\n${times(count, (at) => pick(`s${at}`, at === 0 ? '{ n: 1 }' : `$s${at - 1}.json`)).join('')}`;
/** go-task has no value that one step hands to the next, so it gets the least that it can do: its built-in echo. */
const taskEchoes = (count: number): string =>
  `version: '3'\ntasks:\n  default:\n    cmds:\n${times(count, (at) => `      - echo ${at}\n`).join('')}`;

const items = JSON.stringify(times(1000, (n) => ({ n })));
const chain = { ours: chainedSets(1000), lobster: lobsterChain(1000), task: taskEchoes(1000) };

const WORKS: readonly Work[] = [
  { name: 'one step', goal: '0.5', ours: chainedSets(1), lobster: lobsterChain(1) },
  { name: '1,000 chained `set` steps', goal: '0.5', ...chain },
  { name: 'the same, first run after an edit', goal: '1', ...chain, edited: true },
  {
    name: '`each` over 1,000 items',
    goal: '0.5',
    ours: eachOver(items),
    lobster: `steps:\n${pick('list', items)}  - id: all\n    for_each: $list.json\n    steps:\n${pick('one', '$item.json', '    ')}`,
  },
  {
    name: '100 `shell` steps',
    goal: '0.5 of Lobster',
    ours: shellSteps(100),
    lobster: `steps:\n${times(100, (at) => `  - id: s${at}\n    run: echo ${at}\n`).join('')}`,
    task: taskEchoes(100),
  },
];

function measure(work: Work): string[] {
  const dir = folder({ 'workflows/w.yml': work.ours, 'w.lobster': work.lobster, 'Taskfile.yml': work.task ?? '' });
  const commands = [
    [process.execPath, CLI, 'run', 'w'],
    [process.execPath, lobster, 'run', 'w.lobster'],
    ...(work.task ? [[task]] : []),
  ];
  // The first round warms the disk's cache and makes the store, and is not counted.
  const rounds = times(ROUNDS + 1, (round) => {
    if (work.edited) appendFileSync(join(dir, 'workflows/w.yml'), `  edit${round}: 1\n`);
    return commands.map((command) => timeProcess(dir, command));
  }).slice(1);
  const [ours = 0, ofLobster = 0, ofTask] = commands.map((_, at) => median(rounds.map((round) => round[at] ?? 0)));
  const best = work.goal.includes('Lobster') ? ofLobster : Math.min(ofLobster, ofTask ?? Infinity);
  return [
    work.name,
    rounded(ours, ' ms'),
    rounded(ofLobster, ' ms'),
    ofTask ? rounded(ofTask, ' ms') : '',
    (ours / best).toFixed(2),
    `at most ${work.goal}`,
  ];
}

printTable(['Work', 'Tidegate', 'Lobster', 'go-task', 'Ratio', 'Goal'], WORKS.map(measure));
console.log(
  `\n"node -e 0" takes ${rounded(median(times(ROUNDS, () => timeProcess('.', [process.execPath, '-e', '0']))), ' ms')}.`,
);
