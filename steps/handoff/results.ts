import { brief, type Infer, messageOf, type StepContext, StepError } from '../../engine/contract/index.ts';
import { validate } from '../../engine/contract/validate.ts';
import { RESULT, type Result } from './contracts.ts';
import type { validateInput, validateOutput } from './schemas.ts';
import { sealJson } from './sealed.ts';

type Input = Infer<typeof validateInput>;
type Checked = Omit<Infer<typeof validateOutput>, 'answers'>;

/** Just past the brace that closes the one at `start`, or the end of a text that was cut off. */
function endOfObject(text: string, start: number): number {
  let [depth, isInString] = [0, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (isInString) {
      if (character === '\\') at++;
      else isInString = character !== '"' && character !== '\n';
    } else if (character === '"') isInString = true;
    else if (character === '{') depth++;
    else if (character === '}' && --depth === 0) return at + 1;
  }
  return text.length;
}

/** The outermost objects in a text. An answer that was copied from a page by hand has lost its fences. */
function objectsIn(text: string): string[] {
  const found: string[] = [];
  const opening = /\{\s*"/g;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    opening.lastIndex = endOfObject(text, match.index);
    found.push(text.slice(match.index, opening.lastIndex));
  }
  return found;
}

async function readResult(text: string, id: string, context: StepContext): Promise<Result | string> {
  const candidates = new Set(objectsIn(text.replaceAll('\u00a0', ' ')).filter((one) => one.includes('"packet_id"')));
  const [json] = candidates;
  if (json === undefined) return 'It holds no JSON object with a "packet_id".';
  if (candidates.size > 1) return `It holds ${candidates.size} results, and must hold one.`;
  let result: Result;
  try {
    result = JSON.parse(json);
  } catch (error) {
    return `Its JSON is broken or cut off: ${messageOf(error)}`;
  }
  const problems = await validate(RESULT, result, context);
  if (problems.length > 0) return problems.slice(0, 5).join(' ');
  return result.packet_id === id ? result : `It answers the packet ${brief(result.packet_id)}, not "${id}".`;
}

/** Each answer stands or falls by itself. */
export async function checkAnswers({ answers, packet_id }: Input, context: StepContext): Promise<Checked> {
  const checked: Checked = { results: [], invalid: [] };
  for (const { label, text } of answers) {
    const result = await readResult(text, packet_id, context);
    if (typeof result === 'string') checked.invalid.push({ label, problem: result });
    else checked.results.push({ label, result });
  }
  return checked;
}

export async function validateAnswers(args: Input, context: StepContext): Promise<Infer<typeof validateOutput>> {
  const answers = await sealJson('answers.json', args.answers, context);
  const checked = await checkAnswers(args, context);
  const problems = checked.invalid.map(
    ({ label, problem }) => `${label || 'The answer'} is no valid result. ${problem}`,
  );
  if (checked.results.length === 0) {
    const message = [...problems, `What the chat said is in ${answers.path}`].join('\n');
    throw new StepError('invalid_result', message, { permanent: true });
  }
  for (const problem of problems) context.log(problem);
  return { ...checked, answers };
}
