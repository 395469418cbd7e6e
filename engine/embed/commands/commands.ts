import { dirname } from 'node:path';
import { copyBundled } from '../../cli/commands/copy.ts';
import { lookUp } from '../../cli/find-run.ts';
import { columns, indent } from '../../cli/output.ts';
import { loadFamily } from '../../project/catalog.ts';
import { cancelRun, resumeRun } from '../../run/durable/steering.ts';
import { asSchema } from '../../schema/navigate.ts';
import { tokenFile } from '../../server/http/guard.ts';
import type { RunRow } from '../../store/runs.ts';
import { Refusal } from '../../values/errors.ts';
import { member } from '../../values/json.ts';
import { closest, suggest } from '../../values/suggest.ts';
import { person } from '../approvals.ts';
import type { Outcome } from '../cards.ts';
import type { Conversation } from '../conversation.ts';
import { agreementOf, confirmFiles, trust, untrust } from '../trust.ts';
import type { Workspace } from '../workspaces.ts';
import { startTyped } from './start.ts';
import { firstWord } from './words.ts';

const LISTED_RUNS = 15;
const DEPTHS = ['low', 'medium', 'high'];

type Command = (talk: Conversation, text: string) => Promise<Outcome>;

const said = (text: string): Outcome => ({ reply: { ok: true, text } });
const shown = ({ id, status }: RunRow): Outcome => ({ ...said(`The run ${id} is ${status}.`), run: id });
const opened = ({ workspaces, chat }: Conversation): Promise<Workspace> => workspaces.use(chat.dir);

async function confirmed(talk: Conversation, workflow?: string): Promise<Workspace> {
  await confirmFiles(talk);
  return talk.workspaces.use(talk.chat.dir, workflow);
}

function runNamed(talk: Conversation, { service }: Workspace, given: string): RunRow {
  const run = lookUp(service.store, given);
  if (run) return run;
  throw new Refusal('not_found', `This workspace has no run "${given}". ${talk.run} status lists them.`);
}

const list: Command = async (talk) => {
  const { service, project } = await confirmed(talk);
  const { workspaces, run } = talk;
  const rows = [...service.registry.workflows.values()].map((registered) => {
    const { name, file, bundled, valid, description, inputs } = service.registry.view(registered);
    const origin = bundled ? '' : dirname(file) === workspaces.userProject.workflowsDir ? ' (yours)' : ' (workspace)';
    const required = asSchema(inputs).required?.map((key) => ` ${key.toUpperCase()}`) ?? [];
    const about = valid ? (description.split('\n', 1)[0] ?? '') : `It has mistakes, which ${run} ${name} shows.`;
    return `${name}${required.join('')}${origin}${about && `\n${indent(about)}`}`;
  });
  const { server, project: user } = await workspaces.user();
  const notes = [
    `${run} NAME key=value, or ${run} ${Object.keys(SUBCOMMANDS).slice(1).join(' | ')}`,
    agreementOf(talk)?.review().isDeclined &&
      `The files in ${project.projectDir} are ignored. ${run} trust asks again.`,
    server &&
      `Webhooks${workspaces.options.mcp ? ' and MCP' : ''}: ${server.url}, with the token in ${tokenFile(user.stateDir)}`,
    workspaces.portProblem,
  ];
  return said([...rows, '', ...notes.filter(Boolean)].join('\n'));
};

const SUBCOMMANDS: Readonly<Record<string, Command>> = {
  list,
  async status(talk, id) {
    const workspace = await opened(talk);
    if (id) return shown(runNamed(talk, workspace, id));
    const runs = workspace.service.store.runs.list({ limit: LISTED_RUNS });
    return said(
      columns(runs.map((run) => [run.id, run.workflow, run.status])) || 'Nothing has run in this workspace yet.',
    );
  },
  async cancel(talk, id) {
    const workspace = await opened(talk);
    const { engine, store } = workspace.service;
    const live = id ? [runNamed(talk, workspace, id)] : store.runs.selectLive('ended_at IS NULL LIMIT ?', LISTED_RUNS);
    const [only] = live;
    if (only && live.length === 1) return shown(await cancelRun(engine, only.id, person()));
    const choices = columns(live.map((run) => [`${talk.run} cancel ${run.id}`, run.workflow]));
    throw new Refusal('invalid', only ? `Say which run:\n${choices}` : 'No run is going on in this workspace.');
  },
  async resume(talk, id) {
    const workspace = await confirmed(talk);
    const { engine, store } = workspace.service;
    const [run] = id
      ? [runNamed(talk, workspace, id)]
      : store.runs.select('status IN (?, ?) ORDER BY seq DESC LIMIT 1', 'failed', 'cancelled');
    if (!run) throw new Refusal('not_found', 'No run has failed or been cancelled in this workspace.');
    return shown(await resumeRun(engine, run.id, {}));
  },
  async copy(talk, name) {
    if (!name) throw new Refusal('invalid', `Say which bundled workflow to copy: ${talk.run} copy NAME`);
    const { project } = await confirmed(talk);
    const agreement = agreementOf(talk);
    const lines: string[] = [];
    const wasWhole = agreement?.coversAll;
    await copyBundled(project, name, (line) => void lines.push(line));
    // The copy needs no confirmation, but a file that it brings into play does.
    if (wasWhole) agreement?.agree(agreement.review().content);
    return said(lines.join('\n'));
  },
  trust: async (talk) => said(await trust(talk)),
  untrust: async (talk) => said(await untrust(talk)),
};

export const COMMANDS: Readonly<Record<string, Command>> = {
  async run(talk, text) {
    const [name, rest] = firstWord(text);
    const subcommand = name === '' || name === 'help' ? list : member(SUBCOMMANDS, name);
    if (subcommand) return subcommand(talk, rest);
    const workspace = await confirmed(talk, name);
    const { workflows } = workspace.service.registry;
    const near =
      workflows.has(name) || closest(name, workflows.keys()) ? undefined : closest(name, Object.keys(SUBCOMMANDS));
    if (near) throw new Refusal('not_found', `There is no workflow "${name}".${suggest(name, [near])}`);
    return startTyped(talk, workspace, name, rest);
  },
  async research(talk, text) {
    const [word, rest] = firstWord(text);
    const depth = DEPTHS.find((one) => one === word.toLowerCase());
    const name = `research-${depth ?? 'medium'}`;
    return startTyped(talk, await confirmed(talk, name), name, depth ? rest : text);
  },
  async 'gh-login'(talk) {
    const { runtime } = (await confirmed(talk)).service;
    const findings = (await (await loadFamily('forge')).doctor?.(runtime.context)) ?? [];
    const lines = findings.map(({ subject, message }) => runtime.secrets.mask(`${subject}: ${message}`));
    const place = `In DSH, a token is read from DSH's credentials, or from .env in ${talk.workspaces.userProject.projectDir}. Never paste one into the chat.`;
    return said([...lines, place].join('\n\n'));
  },
};

/** The command of a `command` trigger. */
export async function triggered(talk: Conversation, name: string, text: string): Promise<Outcome> {
  await confirmFiles(talk);
  const { registry } = (await talk.workspaces.open(talk.chat.dir)).service;
  const find = () => registry.armed('command').find(({ trigger }) => trigger.value === name);
  const workspace = await talk.workspaces.use(talk.chat.dir, find()?.workflow);
  const armed = find();
  if (armed) return startTyped(talk, workspace, armed.workflow, text);
  throw new Refusal('not_found', `/${name} belongs to another workspace, or this one's triggers are not armed.`);
}
