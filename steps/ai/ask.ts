import {
  type Infer,
  type Json,
  type ModelReply,
  type ModelRequest,
  messageOf,
  type Schema,
  type StepContext,
  StepError,
} from '../../engine/contract/index.ts';
import { validate } from '../../engine/contract/validate.ts';
import { modelSection } from './config.ts';
import { withinDeadline } from './deadline.ts';
import { frame } from './framing.ts';
import { readImage } from './images.ts';
import type { askInput, askOutput } from './steps.ts';

type Arguments = Infer<typeof askInput>;
type Reading = { value: Json } | { code: string; problem: string };

async function firstRequest(args: Arguments, context: StepContext): Promise<ModelRequest> {
  const images = await Promise.all((args.images ?? []).map((path) => readImage(path, context.projectDir)));
  const format =
    args.returns &&
    `Answer with one JSON value and nothing else. It must match this JSON Schema:\n${JSON.stringify(args.returns)}`;
  const data = args.data === undefined ? undefined : frame(args.data);
  return {
    system: [data && args.prompt, data?.rule, format].filter(Boolean).join('\n\n'),
    messages: [{ role: 'user', text: data?.blocks || args.prompt, ...(images.length > 0 && { images }) }],
    model: args.model,
    maxTokens: args.max_tokens ?? context.config(modelSection).max_tokens,
    // An endpoint's JSON mode gives only objects.
    json: args.returns?.type === 'object',
  };
}

function complete(request: ModelRequest, context: StepContext): Promise<ModelReply> {
  const { services } = context;
  return withinDeadline('model', context.config(modelSection).timeout, context, async (signal) =>
    services.model ? services.model(request, signal) : (await import('./chat.ts')).chat(request, context, signal),
  );
}

function refuseCutOff({ finish }: ModelReply): void {
  if (finish === 'stop') return;
  const advice =
    finish === 'length'
      ? 'It ran out of room, which reasoning uses up too. Raise max_tokens, or send less at once.'
      : `It ended with "${finish}".`;
  throw new StepError('cut_off', `The model did not finish its answer. ${advice}`);
}

/** Models put JSON into a code fence, with or without a sentence around it, however they are asked. */
function parseAnswer(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    const [, fenced, ...others] = text.split(/^```\w*[ \t\r]*$/m);
    if (fenced === undefined || others.length !== 1) throw error;
    return JSON.parse(fenced);
  }
}

async function read(text: string, returns: Schema | undefined, context: StepContext): Promise<Reading> {
  if (text === '') return { code: 'empty_answer', problem: 'The answer is empty.' };
  if (!returns) return { value: null };
  let value: Json;
  try {
    value = parseAnswer(text);
  } catch (error) {
    return { code: 'invalid_answer', problem: `The answer is not JSON: ${messageOf(error)}` };
  }
  const problems = await validate(returns, value, context);
  return problems.length === 0
    ? { value }
    : { code: 'invalid_answer', problem: `The answer does not match the schema. ${problems.slice(0, 10).join(' ')}` };
}

export async function ask(args: Arguments, context: StepContext): Promise<Infer<typeof askOutput>> {
  let request = await firstRequest(args, context);
  const usage = { input: 0, output: 0, total: 0 };
  for (let repairs = 0; ; repairs++) {
    context.spend(0);
    const reply = await complete(request, context);
    usage.input += reply.usage.input;
    usage.output += reply.usage.output;
    usage.total = usage.input + usage.output;
    context.spend(reply.usage.input + reply.usage.output);
    refuseCutOff(reply);
    // Some endpoints leave a model's reasoning at the start of its answer.
    const text = reply.text.replace(/^\s*<think>.*?<\/think>/s, '').trim();
    const reading = await read(text, args.returns, context);
    if ('value' in reading) return { text, value: reading.value, usage };
    if (repairs >= args.repairs)
      throw new StepError(
        reading.code,
        `The model gave no usable answer in ${repairs + 1} ${repairs ? 'tries' : 'try'}. ${reading.problem}`,
      );
    context.log(`Asking again. ${reading.problem}`);
    const correction: ModelRequest['messages'] = [
      { role: 'assistant', text },
      { role: 'user', text: `${reading.problem}\nGive the whole answer again, corrected, as JSON only.` },
    ];
    if (text !== '') request = { ...request, messages: [...request.messages.slice(0, 1), ...correction] };
  }
}
