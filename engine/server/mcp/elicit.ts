import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  type ElicitResult,
  ElicitResultSchema,
  type PrimitiveSchemaDefinition,
  PrimitiveSchemaDefinitionSchema,
  type RequestId,
} from '@modelcontextprotocol/sdk/types.js';
import type { Schema } from '../../contract/schema.ts';
import { answerRun, type Decision, type OpenQuestion, questionsOf } from '../../run/durable/steering.ts';
import { asSchema } from '../../schema/navigate.ts';
import { codeOf, messageOf } from '../../values/errors.ts';
import type { Json, JsonObject } from '../../values/json.ts';
import type { Service } from '../service.ts';

const OPEN_MS = 24 * 3_600_000;
/** A client may send the same answer by itself each time. */
const TRIES = 3;

const typeOf = (schema: Schema) => schema.type ?? (schema.enum ? 'string' : typeof schema.default);

/** A form has only flat fields. Any other is typed in as JSON, which an approval converts. */
function formField(field: Json | undefined): PrimitiveSchemaDefinition {
  const schema = asSchema(field);
  const [type, { description = '' }] = [typeOf(schema), schema];
  const flat = PrimitiveSchemaDefinitionSchema.safeParse({ ...schema, type, default: schema.default ?? undefined });
  return flat.data ?? { type: 'string', description: type === 'string' ? description : `${description} (JSON)`.trim() };
}

/** Some clients accept an empty form unseen, so a yes is a required field with no default. */
function formOf({ fields }: OpenQuestion) {
  let verdict = 'approve';
  while (Object.hasOwn(fields, verdict)) verdict += '_';
  const entries = Object.entries(fields);
  const properties: Record<string, PrimitiveSchemaDefinition> = {
    [verdict]: { type: 'boolean', title: 'Approve', description: 'Yes lets the run go on. No rejects it.' },
    ...Object.fromEntries(entries.map(([name, field]) => [name, formField(field)])),
  };
  const needed = entries.flatMap(([name, field]) => (asSchema(field).default === undefined ? [name] : []));
  return { verdict, requestedSchema: { type: 'object' as const, properties, required: [verdict, ...needed] } };
}

/** Nothing, if the person has said neither yes nor no. */
function decisionOf(question: OpenQuestion, { action, content = {} }: ElicitResult, by: string): Decision | undefined {
  const { [formOf(question).verdict]: isApproved, ...given }: JsonObject = content;
  const { step } = question;
  if (action === 'decline' || (action === 'accept' && isApproved === false)) return { by, step, decision: 'rejected' };
  if (action !== 'accept' || isApproved !== true) return undefined;
  const isBlank = (name: string): boolean => given[name] === '' && typeOf(asSchema(question.fields[name])) !== 'string';
  const fields = Object.fromEntries(Object.entries(given).filter(([name]) => !isBlank(name)));
  return { by, step, decision: 'approved', fields };
}

/** Gives what `show` comes to. Its signal fires when the question is settled elsewhere, or the service closes. */
async function whileOpen<T>(
  service: Service,
  run: string,
  step: string,
  show: (withdrawn: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const withdrawn = new AbortController();
  const withdraw = (): void => withdrawn.abort();
  service.closing.addEventListener('abort', withdraw);
  const unsubscribe = service.feed.subscribe((row) => {
    if (row.id === run && !questionsOf(service.store, row).some((open) => open.step === step)) withdraw();
  });
  try {
    return await show(withdrawn.signal);
  } catch (error) {
    if (withdrawn.signal.aborted) return undefined;
    throw error;
  } finally {
    unsubscribe();
    service.closing.removeEventListener('abort', withdraw);
  }
}

/**
 * Shows a question in the client's own dialog, and records the answer. The dialog outlives the call that opened it.
 * False leaves the question open.
 */
export async function elicit(
  service: Service,
  server: Server,
  relatedRequestId: RequestId,
  run: string,
  question: OpenQuestion,
): Promise<boolean> {
  const { step } = question;
  const by = `the user of ${server.getClientVersion()?.name.slice(0, 100)} (MCP)`;
  const ask = async (tries: number, preface = ''): Promise<boolean> => {
    try {
      const message = `${preface}${service.store.runs.require(run).workflow} asks: ${question.message}`;
      const params = { mode: 'form', message, requestedSchema: formOf(question).requestedSchema } as const;
      // `elicitInput` would throw away a no that leaves the other fields empty.
      const result = await whileOpen(service, run, step, (signal) =>
        server.request({ method: 'elicitation/create', params }, ElicitResultSchema, {
          relatedRequestId,
          signal,
          timeout: OPEN_MS,
        }),
      );
      if (!result) return !service.closing.aborted;
      const decision = decisionOf(question, result, by);
      if (decision) await answerRun(service.engine, run, decision);
      return decision !== undefined;
    } catch (error) {
      const problem = messageOf(error);
      if (codeOf(error) === 'invalid' && tries > 1) return ask(tries - 1, `That answer was not taken. ${problem}\n\n`);
      service.log('warn', 'a question got no usable answer over MCP', { run, step, problem });
      return false;
    }
  };
  return ask(TRIES);
}
