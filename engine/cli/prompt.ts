import { createInterface } from 'node:readline/promises';
import type { Schema } from '../contract/schema.ts';
import { expected } from '../schema/explain.ts';
import { Refusal } from '../values/errors.ts';
import type { JsonObject } from '../values/json.ts';
import { flushOutput, paint } from './output.ts';

/** Undefined when the person presses Ctrl-C or Ctrl-D. */
export async function ask(question: string): Promise<string | undefined> {
  await flushOutput();
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  try {
    return await Promise.race([terminal.question(question).catch(() => undefined), closed]);
  } finally {
    terminal.close();
  }
}

/** Asks for each required value that has not been given. */
export async function askForMissing(schema: Schema, given: JsonObject): Promise<JsonObject> {
  const values = { ...given };
  for (const name of schema.required?.filter((key) => !Object.hasOwn(given, key)) ?? []) {
    const field = schema.properties?.[name] ?? {};
    const hint = [field.description, field.enum?.join(' | ') ?? expected(field)].filter(Boolean).join(' ');
    values[name] = await ask(`${name} ${paint('dim', `(${hint})`)}: `);
    if (values[name] === undefined) throw new Refusal('invalid', `\nNo value was given for "${name}".`);
  }
  return values;
}
