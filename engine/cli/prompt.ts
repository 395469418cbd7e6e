import { createInterface } from 'node:readline/promises';
import type { Schema } from '../contract/schema.ts';
import { expected } from '../schema/explain.ts';
import { Refusal } from '../values/errors.ts';
import type { JsonObject } from '../values/json.ts';
import { isPassword } from '../values/passwords.ts';
import { flushOutput, paint } from './output.ts';

/** Undefined when the person presses Ctrl-C or Ctrl-D. */
export async function ask(question: string, isSecret = false): Promise<string | undefined> {
  await flushOutput();
  // Without an output, what is typed is not echoed.
  const terminal = createInterface({
    input: process.stdin,
    output: isSecret ? undefined : process.stderr,
    terminal: true,
  });
  if (isSecret) process.stderr.write(question);
  const closed = new Promise<undefined>((resolve) => terminal.once('close', () => resolve(undefined)));
  try {
    return await Promise.race([terminal.question(question).catch(() => undefined), closed]);
  } finally {
    terminal.close();
    if (isSecret) process.stderr.write('\n');
  }
}

/** Asks for each required value that has not been given. */
export async function askForMissing(schema: Schema, given: JsonObject): Promise<JsonObject> {
  const values = { ...given };
  for (const name of schema.required?.filter((key) => !Object.hasOwn(given, key)) ?? []) {
    const field = schema.properties?.[name] ?? {};
    const hint = [field.description, field.enum?.join(' | ') ?? expected(field)].filter(Boolean).join(' ');
    values[name] = await ask(`${name} ${paint('dim', `(${hint})`)}: `, isPassword(field));
    if (values[name] === undefined) throw new Refusal('invalid', `\nNo value was given for "${name}".`);
  }
  return values;
}
