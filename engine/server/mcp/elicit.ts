import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import {
  type PrimitiveSchemaDefinition,
  PrimitiveSchemaDefinitionSchema,
  type RequestId,
} from '@modelcontextprotocol/sdk/types.js';
import { answerRun, type OpenQuestion, questionsOf } from '../../run/durable/steering.ts';
import { asSchema } from '../../schema/navigate.ts';
import { messageOf } from '../../values/errors.ts';
import type { Json, JsonObject } from '../../values/json.ts';
import type { Service } from '../service.ts';

const OPEN_MS = 24 * 3_600_000;

/** A form has only flat fields. Any other is typed in as JSON, which an approval converts. */
function formField(field: Json | undefined): PrimitiveSchemaDefinition {
  const schema = asSchema(field);
  const { type = schema.enum ? 'string' : typeof schema.default, description = '' } = schema;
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

/**
 * Shows a question in the client's own dialog, and records the answer. The dialog outlives the call that opened it,
 * and is withdrawn when the question is settled elsewhere. False leaves the question open.
 */
export async function elicit(
  service: Service,
  server: Server,
  relatedRequestId: RequestId,
  run: string,
  question: OpenQuestion,
): Promise<boolean> {
  const { step } = question;
  const withdrawn = new AbortController();
  const withdraw = (): void => withdrawn.abort();
  service.closing.addEventListener('abort', withdraw);
  const unsubscribe = service.feed.subscribe((row) => {
    if (row.id === run && !questionsOf(service.store, row).some((open) => open.step === step)) withdraw();
  });
  try {
    const { verdict, requestedSchema } = formOf(question);
    const message = `${service.store.runs.require(run).workflow} asks: ${question.message}`;
    const { action, content = {} } = await server
      .elicitInput({ message, requestedSchema }, { relatedRequestId, signal: withdrawn.signal, timeout: OPEN_MS })
      .finally(unsubscribe);
    if (action === 'cancel') return false;
    const { [verdict]: isApproved, ...fields }: JsonObject = content;
    if (action === 'accept' && typeof isApproved !== 'boolean') return false;
    const who = { by: `the user of ${server.getClientVersion()?.name.slice(0, 100)} (MCP)`, step };
    await answerRun(
      service.engine,
      run,
      action === 'accept' && isApproved ? { ...who, decision: 'approved', fields } : { ...who, decision: 'rejected' },
    );
    return true;
  } catch (error) {
    if (withdrawn.signal.aborted) return !service.closing.aborted;
    service.log('warn', 'a question got no usable answer over MCP', { run, step, problem: messageOf(error) });
    return false;
  } finally {
    unsubscribe();
    service.closing.removeEventListener('abort', withdraw);
  }
}
