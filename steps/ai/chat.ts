import OpenAI, { APIConnectionError, APIError } from 'openai';
import {
  brief,
  type ModelReply,
  type ModelRequest,
  messageOf,
  parseDuration,
  type StepContext,
  StepError,
  timerMs,
} from '../../engine/contract/index.ts';
import { modelSection } from './config.ts';
import { type Endpoint, endpointOf, NO_KEY } from './endpoint.ts';
import { guessTokens } from './tokens.ts';

type Body = OpenAI.ChatCompletionCreateParamsNonStreaming;

/** What some compatible endpoints say in place of `stop`. */
const COMPLETE = ['eos', 'eos_token', 'end_turn', 'stop_sequence'];

/** Fields that some compatible endpoints refuse by name, and the request without them. */
const ALTERNATIVES: Readonly<Record<string, (body: Body) => Body>> = {
  max_tokens: ({ max_tokens, ...rest }) => ({ ...rest, max_completion_tokens: max_tokens }),
  response_format: ({ response_format: _format, ...rest }) => rest,
};

function messagesOf({ system, messages }: ModelRequest): Body['messages'] {
  const turns = messages.map(({ role, text, images = [] }): Body['messages'][number] => {
    if (role === 'assistant' || images.length === 0) return { role, content: text };
    const parts = images.map(({ mediaType, base64 }) => ({
      type: 'image_url' as const,
      image_url: { url: `data:${mediaType};base64,${base64}` },
    }));
    return { role, content: [{ type: 'text', text }, ...parts] };
  });
  return system ? [{ role: 'system', content: system }, ...turns] : turns;
}

async function send(client: OpenAI, body: Body, signal: AbortSignal): Promise<string> {
  try {
    return await (await client.chat.completions.create(body, { signal }).asResponse()).text();
  } catch (error) {
    const said = error instanceof APIError && (error.status === 400 || error.status === 422) ? error.message : '';
    const other = Object.entries(ALTERNATIVES).find(([field]) => field in body && said.includes(field))?.[1];
    if (!other) throw error;
    return send(client, other(body), signal);
  }
}

function failure(error: unknown, { url }: Endpoint, model: string, context: StepContext): StepError {
  const { host } = new URL(url);
  if (!(error instanceof APIError) || error instanceof APIConnectionError) {
    let cause = error;
    while (cause instanceof Error && cause.cause) cause = cause.cause;
    return new StepError(
      'network',
      `The model at ${host} could not be reached: ${messageOf(cause) || messageOf(error)}`,
    );
  }
  const advice: Record<number, string> = {
    401: ' Check model.api_key, or DEEPSEEK_API_KEY.',
    402: ' Top up the account.',
    404: ` Check that model.base_url is right (many end in /v1) and has a model "${model}".`,
  };
  const status = error.status ?? 0;
  const seconds = Number(error.headers?.get('retry-after'));
  return new StepError(
    status === 429 ? 'rate_limited' : 'model_error',
    `The model at ${host} answered ${brief(context.mask(error.message), 500)}${advice[status] ?? ''}`,
    {
      permanent: status < 500 && ![408, 409, 429].includes(status),
      ...(seconds > 0 && { retryAfterMs: seconds * 1000 }),
    },
  );
}

/** A busy endpoint may answer 200 with blank lines only, which reads here as a reply with no ending. */
function replyOf(body: string, request: ModelRequest): ModelReply {
  let parsed: Partial<OpenAI.ChatCompletion> | null = null;
  try {
    parsed = JSON.parse(body);
  } catch {}
  const choice = parsed?.choices?.[0];
  if (!choice) {
    const what = body.trim() ? `something that is no chat completion: ${brief(body.trim(), 200)}` : 'an empty body.';
    throw new StepError('model_error', `The model's endpoint answered with ${what}`);
  }
  const text = typeof choice.message?.content === 'string' ? choice.message.content : '';
  // An endpoint that reports no usage must not escape the budget.
  const usage = {
    input: parsed?.usage?.prompt_tokens ?? guessTokens([request.system, ...request.messages.map((one) => one.text)]),
    output: parsed?.usage?.completion_tokens ?? guessTokens([text]),
  };
  const finish = choice.finish_reason ?? 'unknown';
  return { text, finish: COMPLETE.includes(finish) ? 'stop' : finish, usage };
}

/** One request to the configured endpoint. The client repeats it after 429, 5xx and a lost connection. */
export async function chat(request: ModelRequest, context: StepContext, signal: AbortSignal): Promise<ModelReply> {
  const { name, options, timeout } = context.config(modelSection);
  const endpoint = await endpointOf(context);
  if (!endpoint.key && !endpoint.isChosen) throw new StepError('missing_secret', NO_KEY, { permanent: true });
  const client = new OpenAI({
    baseURL: endpoint.url,
    // Whatever is left unset here, the client takes from OPENAI_ variables that were meant for another service.
    apiKey: endpoint.key ?? 'none',
    adminAPIKey: null,
    organization: null,
    project: null,
    logLevel: 'off',
    defaultHeaders: endpoint.key ? {} : { authorization: null },
    timeout: timerMs(parseDuration(timeout)),
    maxRetries: 3,
  });
  const body: Body = {
    ...(await context.reveal(options)),
    model: request.model ?? (await context.reveal(name)),
    messages: messagesOf(request),
    ...(request.maxTokens !== undefined && { max_tokens: request.maxTokens }),
    ...(request.json && { response_format: { type: 'json_object' } }),
  };
  const answer = await send(client, body, signal).catch((error) => {
    throw failure(error, endpoint, body.model, context);
  });
  return replyOf(context.mask(answer), request);
}
