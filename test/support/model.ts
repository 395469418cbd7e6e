// A scripted OpenAI-compatible chat server. It enforces the rules that DeepSeek documents, and plays its faults.
import type { ServerResponse } from 'node:http';
import { localServer } from './http.ts';

export const MODEL_KEY = 'model-key-for-the-scripted-server';

export interface Asked {
  /** The request as it was sent. */
  body: ReturnType<typeof JSON.parse>;
  authorization?: string;
  /** The text of the system messages, of the user's messages, and of all messages. */
  system: string;
  user: string;
  text: string;
  /** The names of the tools on offer, and what earlier calls of them gave. */
  tools: string[];
  toolResults: string[];
}

/** A string is the answer's text. */
export type Reply =
  | string
  | {
      text?: string;
      json?: unknown;
      calls?: { name: string; arguments: unknown }[];
      finish?: string;
      /** `null` leaves the usage out. The default is 100 in and 20 out. */
      usage?: { input: number; output: number } | null;
      /** An error status, with `text` as its message. */
      status?: number;
      headers?: Record<string, string>;
      /** The whole body, as it is. */
      raw?: string;
      /** Never answers. */
      hang?: boolean;
    };

/** A list is played in order, and its last reply repeats. */
export type Script = Reply[] | ((asked: Asked, index: number) => Reply | Promise<Reply>);

type Message = { role: string; content: string | { text?: string }[] | null };

function askedOf(json: string, authorization?: string): Asked {
  const body = JSON.parse(json);
  const texts = (role?: string): string[] =>
    body.messages
      .filter((message: Message) => !role || message.role === role)
      .map(({ content }: Message) =>
        Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? ''),
      );
  return {
    body,
    authorization,
    system: texts('system').join('\n'),
    user: texts('user').join('\n'),
    text: texts().join('\n'),
    tools: (body.tools ?? []).map((tool: { function: { name: string } }) => tool.function.name),
    toolResults: texts('tool'),
  };
}

function refusal({ body, text, authorization }: Asked, key: string | null): Reply | undefined {
  if (key !== null && authorization !== `Bearer ${key}`) return { status: 401, text: 'Authentication Fails' };
  if (body.response_format?.type === 'json_schema') return { status: 400, text: 'This type is unavailable now' };
  if (body.response_format?.type === 'json_object' && !/json/i.test(text))
    return { status: 400, text: "Prompt must contain the word 'json'" };
  if (body.tool_choice && !['auto', 'none'].includes(body.tool_choice))
    return { status: 400, text: 'Thinking mode does not support this tool_choice' };
  return undefined;
}

function answer(given: Reply, { body }: Asked, index: number, response: ServerResponse) {
  const reply = typeof given === 'string' ? { text: given } : given;
  if (reply.hang) return;
  const type = body.stream && !reply.status ? 'text/event-stream' : 'application/json';
  response.writeHead(reply.status ?? 200, { 'content-type': type, ...reply.headers });
  if (reply.raw !== undefined) return response.end(reply.raw);
  if (reply.status) return response.end(JSON.stringify({ error: { message: reply.text ?? 'Scripted failure' } }));
  const tool_calls = reply.calls?.map((call, at) => ({
    index: at,
    id: `call_${index}_${at}`,
    type: 'function',
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
  }));
  const content = reply.json === undefined ? (reply.text ?? '') : JSON.stringify(reply.json);
  const message = { role: 'assistant', content, tool_calls };
  const finish_reason = reply.finish ?? (tool_calls ? 'tool_calls' : 'stop');
  const { input, output } = reply.usage ?? { input: 100, output: 20 };
  const usage =
    reply.usage === null
      ? undefined
      : { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  const head = { id: `chat-${index}`, model: body.model, created: 0 };
  if (!body.stream)
    return response.end(
      JSON.stringify({ ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage }),
    );
  const chunks = [
    { choices: [{ index: 0, delta: message, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ].map((chunk) => `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk })}\n\n`);
  return response.end(`: keep-alive\n\n${chunks.join('')}data: [DONE]\n\n`);
}

/** Give a project `model.env`. Set `model.script` to change the replies. With `key: null` it takes any key or none. */
export async function modelServer(script: Script, { key = MODEL_KEY }: { key?: string | null } = {}) {
  const asked: Asked[] = [];
  const server = await localServer(async (request, response) => {
    if (request.method !== 'POST' || !/^(\/v1)?\/chat\/completions$/.test(request.url))
      return response.writeHead(404).end();
    const one = askedOf(request.body, request.headers.authorization);
    const index = asked.push(one) - 1;
    const play = model.script;
    const reply = refusal(one, key) ?? (Array.isArray(play) ? (play[index] ?? play.at(-1)) : await play(one, index));
    return answer(reply ?? '', one, index, response);
  });
  const model = {
    ...server,
    asked,
    script,
    env: { DEEPSEEK_BASE_URL: server.url, DEEPSEEK_API_KEY: key ?? MODEL_KEY },
  };
  return model;
}
