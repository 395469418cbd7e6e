import type { ModelReply, ModelRequest } from '../engine/contract/context.ts';
import { StepError } from '../engine/values/errors.ts';
import { imageBlock, messageFor, need, takesImages } from './adapter.ts';
import type { Context, Message, Route, Usage } from './dsh.ts';

export const inputOf = (usage: Usage): number =>
  usage.inputTokens + (usage.cacheReadTokens ?? 0) + (usage.cacheWriteTokens ?? 0);

async function dshMessage(
  ctx: Context,
  route: Route,
  { role, text, images = [] }: ModelRequest['messages'][number],
): Promise<Message> {
  if (images.length > 0 && !(await takesImages(ctx, route)))
    throw new StepError(
      'no_images',
      `The model ${route.model} takes no images. Name one that does as the step's "model".`,
    );
  const message = messageFor([
    { type: 'text', text },
    ...(await Promise.all(images.map((one) => imageBlock(ctx, one)))),
  ]);
  return role === 'user'
    ? message
    : { ...message, role, source: { kind: 'model', provider: route.provider, model: route.model } };
}

/** One answer of DSH's default model, or of another of the same provider. */
export async function askModel(ctx: Context, request: ModelRequest, signal: AbortSignal): Promise<ModelReply> {
  const usual = need(ctx, 'agentDefaultModel').currentSelection();
  const route = request.model ? { provider: usual.provider, model: request.model } : usual;
  const messages = await Promise.all(request.messages.map((message) => dshMessage(ctx, route, message)));
  const { system, maxTokens } = request;
  const reply: ModelReply = { text: '', finish: 'no finish', usage: { input: 0, output: 0 } };
  const stream = need(ctx, 'llm').stream({
    ...route,
    ...(system && { system }),
    ...(maxTokens && { maxTokens }),
    messages,
    signal,
  });
  for await (const { type, text = '', usage, reason } of stream) {
    if (type === 'text-delta') reply.text += text;
    if (usage) reply.usage = { input: inputOf(usage), output: usage.outputTokens };
    if (reason?.kind === 'error') throw new StepError('model_failed', `DSH's model failed: ${reason.failure?.message}`);
    if (reason) reply.finish = reason.kind === 'max-tokens' ? 'length' : reason.kind;
  }
  return reply;
}
