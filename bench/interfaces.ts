// The same work through each interface that users call. Ten times the input may cost ten times the time, and no more.
import { installDsh } from '../test/support/dsh.ts';
import { inProjects } from './interfaces/projects.ts';
import { throughServer } from './interfaces/server.ts';
import { RUNS, SIZES } from './interfaces/work.ts';
import { printTable, rounded } from './rig.ts';

const ms = (value = Number.NaN): string => (value < 10 ? `${value.toFixed(1)} ms` : rounded(value, ' ms'));

const server = await throughServer();
const [small, large] = await inProjects();
// The tests' harness ends the process where DSH cannot be installed, which would lose the other interfaces' rows.
const dsh = await installDsh().then(
  async () => (await import('./interfaces/dsh.ts')).throughDsh(),
  (error: Error) => void console.log(`\nDSH is left out: ${error.message}.`),
);

printTable(
  ['A finished run through', ...RUNS.map(({ name }) => name)],
  Object.entries({ ...server, ...dsh?.runs }).map(([name, timings]) => [name, ...timings.map(ms)]),
);

const tenth = { ...small, ...dsh?.projects[0] };
printTable(
  ['Work', ...SIZES.map(({ workflows, runs }) => `${workflows} workflows, ${rounded(runs)} runs`), 'Growth'],
  Object.entries({ ...large, ...dsh?.projects[1] }).map(([work, all]) => [
    work,
    ms(tenth[work]),
    ms(all),
    (all / (tenth[work] ?? 0)).toFixed(1),
  ]),
);
