import { readFile } from 'node:fs/promises';
import { builtInTools, callTool, runForModel, type Tool, type ToolResult, workflowTools } from '../server/mcp/tools.ts';
import { Refusal } from '../values/errors.ts';
import { isObject, type JsonObject } from '../values/json.ts';
import type { Cards } from './cards.ts';
import { Conversation } from './conversation.ts';
import type { Chat, ToolReply } from './protocol.ts';
import { StepSession } from './step-session.ts';
import { refuseUnfit } from './tool-guard.ts';
import { offeredSteps, RUN_TOOL, toolName } from './tool-specs.ts';
import { agreementOf, confirmFiles } from './trust.ts';
import type { Workspace, Workspaces } from './workspaces.ts';

/** A chat's page closes after this long without a call. */
const IDLE_MS = 60 * 60_000;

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
    const { service } = workspace;
    return {
      ...RUN_TOOL,
      call: async ({ workflow, inputs }, call) => {
        const talk = new Conversation(this.#workspaces, chat, call.signal);
        const agreement = agreementOf(talk);
        if (agreement?.read().armed) await confirmFiles(talk);
        await this.#workspaces.use(chat.dir, typeof workflow === 'string' ? workflow : undefined);
        if (workflow === undefined) {
          const rows = workflowTools(service).map(
            ({ name, description, input }) => `${name}: ${description} ${JSON.stringify(input.properties)}`,
          );
          const hint = `This workspace's own workflows are offered once the user has typed ${talk.run} trust.`;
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
