import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { LIMITS, type StepContext } from '../../engine/contract/index.ts';
import { decodeText } from '../../engine/contract/text.ts';

function savedAnswer(file: string): { text: string } | { problem: string } {
  try {
    if (statSync(file).size > LIMITS.outputBytes / 2) return { problem: 'The file is too large for an answer.' };
    const text = decodeText(readFileSync(file));
    return text.trim() === '' ? { problem: 'No answer was given, and the file is empty.' } : { text };
  } catch {
    return { problem: 'The file cannot be read. Save it as UTF-8 text.' };
  }
}

/**
 * Waits while a person carries the request to a chat and the answer back. The field is optional so that a terminal does
 * not ask for it: a prompt there takes one line, and the rest of a pasted answer would reach the shell.
 */
export function askThroughPerson(prompt: string, context: StepContext): string {
  const stem = join(context.runDir(), `manual-${context.key.slice(0, 8)}`);
  const [request, answer] = [`${stem}-request.md`, `${stem}-answer.md`];
  writeFileSync(request, prompt);
  writeFileSync(answer, '', { flag: 'a' });
  const task = `Copy the request into a chat of your choice. It is also in ${request}\nSave the whole answer in ${answer} and approve, or give it as the field "answer".`;
  const fields = { answer: { description: "The chat's whole answer.", type: 'string', default: '' } };
  let given = context.ask({ message: `${task}\n\n${prompt}`, fields }).fields.answer;
  for (;;) {
    const saved = typeof given === 'string' && given.trim() !== '' ? { text: given } : savedAnswer(answer);
    if ('text' in saved) return saved.text.replaceAll('\r\n', '\n').trim();
    given = context.ask({ message: `${saved.problem}\n${task}`, fields }).fields.answer;
  }
}
