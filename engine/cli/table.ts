import type { CommandInfo } from '../contract/family.ts';
import type { Invocation } from './invocation.ts';

export interface Command extends CommandInfo {
  /** Gives the exit code. */
  load(): Promise<(invocation: Invocation) => Promise<number>>;
}

const flag = (description: string) => ({ type: 'boolean', description }) as const;
const value = (description: string) => ({ type: 'string', description }) as const;
const json = flag('Print JSON.');
const quiet = flag('Print no progress.');
const step = value('The step that asks, if there are several.');
const by = value('Who decides. The default is your user name.');

export const GLOBAL_OPTIONS = {
  project: value('The project folder. The default is the current one.'),
  help: flag('Show this help.'),
};

/** A command's code is loaded only when it is called. */
export const COMMANDS: readonly Command[] = [
  {
    name: 'init',
    usage: '',
    description: 'Start a project in this folder.',
    load: async () => (await import('./commands/init.ts')).init,
  },
  {
    name: 'list',
    usage: '',
    description: 'List the workflows, with their inputs and triggers.',
    options: { json },
    load: async () => (await import('./commands/list.ts')).list,
  },
  {
    name: 'steps',
    usage: '[NAME]',
    description: 'List the steps, or describe one.',
    options: { json },
    load: async () => (await import('./commands/steps.ts')).steps,
  },
  {
    name: 'copy',
    usage: 'NAME',
    description: 'Bring a bundled workflow into the project, to edit it.',
    load: async () => (await import('./commands/copy.ts')).copy,
  },
  {
    name: 'check',
    usage: '[NAME|FILE ...]',
    description: 'Report every mistake, and run nothing.',
    options: { json },
    load: async () => (await import('./commands/check.ts')).check,
  },
  {
    name: 'run',
    usage: 'NAME|FILE [key=value ...]',
    description: 'Check a workflow, then run it.',
    options: {
      json,
      quiet,
      'dry-run': flag('Perform only the steps that read, and print the others.'),
      event: value("A JSON file to take through a trigger's filter and mapping."),
      delivery: value('The same, with the event of a recorded delivery.'),
      trigger: value('With --event: the kind of trigger to use.'),
    },
    load: async () => (await import('./commands/run.ts')).run,
  },
  {
    name: 'runs',
    usage: '[NAME]',
    description: 'List runs, newest first.',
    options: {
      json,
      status: value('Only runs with this status.'),
      limit: value('How many. The default is 20, and all with --json.'),
    },
    load: async () => (await import('./commands/inspect.ts')).runs,
  },
  {
    name: 'show',
    usage: 'RUN',
    description: 'Show a run and its steps. RUN may be "last".',
    options: { json, steps: flag("Add each step's arguments and output.") },
    load: async () => (await import('./commands/inspect.ts')).show,
  },
  {
    name: 'logs',
    usage: 'RUN [STEP]',
    description: "Print a run's log, or one step's.",
    options: { json, follow: flag('Go on until the run ends or waits.') },
    load: async () => (await import('./commands/inspect.ts')).logs,
  },
  {
    name: 'resume',
    usage: 'RUN [password=value ...]',
    description: 'Go on from the first unfinished step.',
    options: {
      json,
      quiet,
      reload: flag('Take the edited workflow file.'),
      from: value('Run this step and all later ones again.'),
    },
    load: async () => (await import('./commands/steer.ts')).resume,
  },
  {
    name: 'cancel',
    usage: 'RUN',
    description: 'End a run and its processes, and run its finally.',
    options: { json, quiet },
    load: async () => (await import('./commands/steer.ts')).cancel,
  },
  {
    name: 'approve',
    usage: 'RUN [field=value ...]',
    description: 'Say yes to a waiting run, which then goes on.',
    options: { json, quiet, step, by },
    load: async () => (await import('./commands/steer.ts')).approve,
  },
  {
    name: 'reject',
    usage: 'RUN',
    description: 'Say no to a waiting run.',
    options: { json, quiet, step, by, reason: value('Why.') },
    load: async () => (await import('./commands/steer.ts')).reject,
  },
  {
    name: 'test',
    usage: '[NAME|FILE ...]',
    description: 'Run NAME.test.yml files, offline.',
    options: { json, 'from-run': value('Write a test from this run.') },
    load: async () => (await import('./commands/test.ts')).test,
  },
  {
    name: 'receipt',
    usage: 'RUN',
    description: "Print a run's receipt: hashes, approvals and usage, no content.",
    options: { json },
    load: async () => (await import('./commands/receipt.ts')).receipt,
  },
  {
    name: 'verify',
    usage: 'FILE',
    description: 'Compute a receipt again, and name what differs.',
    options: { json },
    load: async () => (await import('./commands/receipt.ts')).verify,
  },
  {
    name: 'serve',
    usage: '',
    description: 'Fire triggers, execute and recover runs, and serve the API.',
    options: {
      port: value('The port. The default is 7420, and 0 takes a free one.'),
      host: value('The address to listen on. The default is 127.0.0.1.'),
      hooks: value('HOST:PORT of a second listener that has only /hooks, the one to expose.'),
    },
    load: async () => (await import('./commands/serve.ts')).serve,
  },
  {
    name: 'mcp',
    usage: '',
    description: 'Offer the workflows to an MCP client, over standard input and output.',
    load: async () => (await import('./commands/mcp.ts')).mcp,
  },
  {
    name: 'worker',
    usage: '',
    description: 'Execute the runs that tidegate serve hands to Temporal.',
    options: {
      server: value('The URL of tidegate serve. The default is server.url, or else this machine.'),
      'max-runs': value('How many runs execute here at once. The default is server.max_runs.'),
    },
    load: async () => (await import('./commands/worker.ts')).worker,
  },
  {
    name: 'deliveries',
    usage: '[NAME]',
    description: 'List what reached the triggers, and what became of it.',
    options: { json, limit: value('How many. The default is 20.') },
    load: async () => (await import('./commands/housekeeping.ts')).deliveries,
  },
  {
    name: 'prune',
    usage: '',
    description: 'Delete now what is past the retention rules.',
    load: async () => (await import('./commands/housekeeping.ts')).prune,
  },
  {
    name: 'adopt',
    usage: 'OLD_DIR',
    description: 'Take over the runs and state that this project had in another folder.',
    load: async () => (await import('./commands/adopt.ts')).adopt,
  },
  {
    name: 'doctor',
    usage: '',
    description: 'Check this machine and this project.',
    options: { json },
    load: async () => (await import('./commands/doctor.ts')).doctor,
  },
];
