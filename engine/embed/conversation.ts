import type { Schema } from '../contract/schema.ts';
import { expected } from '../schema/explain.ts';
import { Refusal } from '../values/errors.ts';
import { fenced } from '../values/fence.ts';
import type { JsonObject } from '../values/json.ts';
import type { Chat, ChatQuestion } from './protocol.ts';
import type { Workspaces } from './workspaces.ts';

/** Outside text in a question stays text: no link, image or heading of its own. */
export const verbatim = (text: string): string => fenced(text, 'text');

/** The person in one chat, for as long as one piece of work needs them. */
export class Conversation {
  readonly workspaces: Workspaces;
  readonly chat: Chat;
  /** Resolves when the first question is put. */
  readonly asking: Promise<void>;
  readonly #signal: AbortSignal | undefined;
  #onAsk = (): void => {};

  constructor(workspaces: Workspaces, { session, dir }: Chat, signal?: AbortSignal) {
    this.workspaces = workspaces;
    this.chat = { session, dir };
    this.#signal = signal;
    this.asking = new Promise((resolve) => (this.#onAsk = resolve));
  }

  /** The main command, as this person types it. */
  get run(): string {
    return `/${this.workspaces.options.commands.run}`;
  }

  /** Throws a `Refusal` when no answer comes. */
  async ask(question: ChatQuestion): Promise<string> {
    this.#onAsk();
    const { session } = this.chat;
    const answer = (await this.workspaces.host('ask', { ...question, session }, { signal: this.#signal }))?.trim();
    if (answer) return answer;
    throw new Refusal('unavailable', `Nothing was done, because this was not answered: ${question.question}`);
  }

  /** Asks for each required value that has not been given. `choices` can offer some for a field. */
  async complete(
    schema: Schema,
    given: JsonObject,
    choices?: (field: Schema) => Promise<ChatQuestion | undefined>,
  ): Promise<JsonObject> {
    const values = { ...given };
    for (const name of schema.required?.filter((key) => !Object.hasOwn(given, key)) ?? []) {
      const field = schema.properties?.[name] ?? {};
      const known = field.type === 'boolean' ? [true, false] : field.enum;
      values[name] = await this.ask({
        question: `${name}: ${field.description ?? expected(field)}`,
        options: known?.map((choice) => ({ label: String(choice) })),
        ...(await choices?.(field)),
      });
    }
    return values;
  }
}
