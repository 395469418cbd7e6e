import { existsSync, realpathSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path';
import type { StepInfo } from '../contract/step.ts';
import { schemaAt } from '../schema/navigate.ts';
import { builtInTools, callTool, runForModel, type Tool, type ToolResult, workflowTools } from '../server/mcp/tools.ts';
import { listIfPresent } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';
import { isObject, type JsonObject, mapStrings } from '../values/json.ts';
import type { Cards } from './cards.ts';
import { Conversation } from './conversation.ts';
import { WorkspaceProject } from './project.ts';
import type { Chat, ToolReply } from './protocol.ts';
import { StepSession } from './step-session.ts';
import { offeredSteps, RUN_TOOL, toolName, WITHHELD_ARGUMENT } from './tool-specs.ts';
import { confirmFiles } from './trust.ts';
import type { Workspace, Workspaces } from './workspaces.ts';

/** A chat's page closes after this long without a call. */
const IDLE_MS = 60 * 60_000;

/** The host's sandbox does not reach this process, so a path stays in the workspace and out of its hidden files. */
function refuseOutside(dir: string, path: string): void {
  let existing = resolve(dir, path);
  while (!existsSync(existing)) existing = dirname(existing);
  const ways = [resolve(dir, path), realpathSync.native(existing)].map((file) => relative(dir, file));
  if (ways.some((way) => isAbsolute(way) || way.split(sep).some((name) => name.startsWith('.'))))
    throw new Refusal('forbidden', `${path} is hidden, or outside the workspace. Give a plain path in ${dir}.`);
}

function refuseUnfit(step: StepInfo, args: JsonObject, dir: string): void {
  if (WITHHELD_ARGUMENT in args) throw new Refusal('forbidden', 'Browser profiles are for workflows only.');
  mapStrings(args, (text, at) => {
    if ([at, at.slice(0, -1)].some((place) => schemaAt(step.input, place).role === 'path')) refuseOutside(dir, text);
    return text;
  });
  // Git would run, outside the sandbox, whatever the config of a repository that is already there tells it to.
  if (step.name === 'git.clone' && typeof args.dir === 'string' && listIfPresent(resolve(dir, args.dir)).length > 0)
    throw new Refusal('conflict', `${args.dir} is not empty. Give a new folder.`);
}

/** A snapshot or a file reads better, and costs less, as text than as a JSON string. */
function render({ structured, text }: ToolResult): string {
  const isLong = ([, value]: [string, unknown]): boolean => typeof value === 'string' && value.includes('\n');
  const fields = Object.entries(structured ?? {});
  const short = structured && JSON.stringify(Object.fromEntries(fields.filter((field) => !isLong(field))));
  return [short, ...fields.filter(isLong).map(([name, value]) => `${name}:\n${value}`), text]
    .filter(Boolean)
    .join('\n');
}

/** Carries out the calls of the host's model, each in its chat's workspace. */
export class ModelTools {
  readonly #workspaces: Workspaces;
  readonly #cards: Cards;
  readonly #sessions = new Map<string, { steps: StepSession; idle: NodeJS.Timeout }>();

  constructor(workspaces: Workspaces, cards: Cards) {
    this.#workspaces = workspaces;
    this.#cards = cards;
  }

  #stepsOf({ service }: Workspace, session: string): StepSession {
    const known = this.#sessions.get(session) ?? {
      steps: new StepSession(service.runtime, session),
      idle: setTimeout(() => this.leave(session), IDLE_MS),
    };
    this.#sessions.set(session, known);
    known.idle.refresh();
    return known.steps;
  }

  #runTool(workspace: Workspace, chat: Chat): Tool {
    const { service, project } = workspace;
    return {
      ...RUN_TOOL,
      call: async ({ workflow, inputs }, call) => {
        const agreement = project instanceof WorkspaceProject ? project.agreement : undefined;
        if (agreement?.read().armed) await confirmFiles(new Conversation(this.#workspaces, chat, call.signal));
        await this.#workspaces.use(chat.dir, typeof workflow === 'string' ? workflow : undefined);
        if (workflow === undefined) {
          const rows = workflowTools(service).map(
            ({ name, description, input }) => `${name}: ${description} ${JSON.stringify(input.properties)}`,
          );
          const hint = `This workspace's own workflows are offered once the user has typed /${this.#workspaces.options.commands.run} trust.`;
          return { text: [...rows, ...(agreement && !agreement.read().armed ? [hint] : [])].join('\n') };
        }
        const result = await runForModel(service, String(workflow), isObject(inputs) ? inputs : {}, call);
        this.#cards.attend(workspace, String(result.structured?.run), chat);
        return result;
      },
    };
  }

  async call(
    { name, args, ...chat }: Chat & { name: string; args: JsonObject },
    signal: AbortSignal,
  ): Promise<ToolReply> {
    const workspace = await this.#workspaces.open(chat.dir);
    const { service, project } = workspace;
    const step = offeredSteps(project.catalog).find((one) => toolName(one.name) === name);
    if (!step) {
      const tool = [this.#runTool(workspace, chat), ...builtInTools(service)].find((one) => one.name === name);
      if (!tool) throw new Refusal('not_found', `${name} is switched off.`);
      const result = await callTool(service, tool, args, { signal });
      return { text: render(result), isError: result.isError };
    }
    refuseUnfit(step, args, project.projectDir);
    const { output, artifacts } = await this.#stepsOf(workspace, chat.session).perform(step.name, args, signal);
    const picture = step.name === 'browser.screenshot' ? artifacts.at(-1) : undefined;
    return {
      text: render({ structured: output }),
      image: picture && { mediaType: picture.mediaType, base64: await readFile(picture.path, 'base64') },
    };
  }

  async leave(session: string): Promise<void> {
    const known = this.#sessions.get(session);
    this.#sessions.delete(session);
    clearTimeout(known?.idle);
    await known?.steps.close();
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#sessions.keys()].map((session) => this.leave(session)));
  }
}
