import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import type { Schema } from '../contract/schema.ts';
import { expected } from '../schema/explain.ts';
import { Refusal } from '../values/errors.ts';
import type { JsonObject } from '../values/json.ts';
import { isPassword } from '../values/passwords.ts';
import { flushOutput, paint } from './output.ts';

type Question = { prompt: string; isSecret?: boolean };

/**
 * Gives fewer replies than questions when the person presses Ctrl-C or Ctrl-D. One reader serves them all, so that of
 * several pasted lines none is lost, and no password among them is echoed.
 */
export async function ask(questions: readonly Question[]): Promise<string[]> {
  await flushOutput();
  const replies: string[] = [];
  const current = (): Question | undefined => questions[replies.length];
  const echo = new Writable({
    write(text, _encoding, done) {
      if (current() && !current()?.isSecret) process.stderr.write(text);
      done();
    },
  });
  const output = Object.assign(echo, { columns: process.stderr.columns });
  const terminal = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  const next = (): void => {
    const question = current();
    if (!question) return void terminal.close();
    if (question.isSecret) process.stderr.write(question.prompt);
    terminal.setPrompt(question.prompt);
    terminal.prompt();
  };
  terminal.on('line', (line) => {
    if (!current()) return;
    if (current()?.isSecret) process.stderr.write('\n');
    replies.push(line);
    next();
  });
  await new Promise((resolve) => {
    terminal.once('close', resolve);
    next();
  });
  if (current()) process.stderr.write('\n');
  return replies;
}

function questionFor(name: string, field: Schema): Question {
  const isSecret = isPassword(field);
  const kind = isSecret ? 'not shown' : (field.enum?.join(' | ') ?? expected(field));
  const hint = [field.description?.trim().replace(/\.$/, ''), kind].filter(Boolean).join('; ');
  return { prompt: `${name} ${paint('dim', `(${hint})`)}: `, isSecret };
}

/** Asks for each required value that has not been given. */
export async function askForMissing(schema: Schema, given: JsonObject): Promise<JsonObject> {
  const names = schema.required?.filter((name) => !Object.hasOwn(given, name)) ?? [];
  const replies = await ask(names.map((name) => questionFor(name, schema.properties?.[name] ?? {})));
  if (replies.length < names.length) throw new Refusal('invalid', `No value was given for "${names[replies.length]}".`);
  return { ...given, ...Object.fromEntries(names.map((name, at) => [name, replies[at]])) };
}
