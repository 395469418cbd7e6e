import { resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk';
import * as v from 'valibot';
import { messageOf, partsUnder, type StepContext } from '../../engine/contract/index.ts';
import { type AgentLaunch, agentFailure } from './agent-launch.ts';
import { type Meter, meterFor } from './agent-usage.ts';
import { type LineLog, lineLog } from './lines.ts';

/** How long an agent has to wind down after `session/cancel`, before its processes are ended. */
const CANCEL_GRACE_MS = 300;
/** Some agents end their turn at a refusal, and wait to be told what to do instead. */
const GO_ON = 'That call was refused, since it reaches outside your working folder. Go on with the task without it.';
const MOST_TURNS = 4;

/** The protocol has this field only in draft, so the SDK's types lack it. */
const withUsage = v.object({ usage: v.object({ totalTokens: v.number() }) });

/** Nobody is there to ask. A call is allowed this once, unless it names a file outside the folder. */
const outsidePath = ({ toolCall }: acp.RequestPermissionRequest, cwd: string): string | undefined =>
  toolCall.locations?.find(({ path }) => !partsUnder(cwd, resolve(cwd, path)))?.path;

async function converse(
  task: string,
  stream: acp.Stream,
  { cwd, signal }: AgentLaunch,
  log: LineLog,
  meter: Meter,
): Promise<{ stopReason: string; text: string }> {
  const { agent, client } = acp.methods;
  // What it says after its last tool call is its answer.
  const said = [''];
  const follow = (update: acp.SessionUpdate): void => {
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') {
      said.push(`${said.pop()}${update.content.text}`);
      log.write(update.content.text);
    } else if (update.sessionUpdate === 'tool_call') {
      said.push('');
      log.flush();
      log.write(`> ${update.title}\n`);
    }
    meter.follow(update);
  };
  let isRefused = false;
  const answerRequest = (request: acp.RequestPermissionRequest): acp.RequestPermissionResponse => {
    const outside = outsidePath(request, cwd);
    if (outside) log.write(`Refused, since ${outside} is outside the folder.\n`);
    isRefused ||= outside !== undefined;
    const choice = request.options.find(({ kind }) => kind === (outside ? 'reject_once' : 'allow_once'));
    return { outcome: choice ? { outcome: 'selected', optionId: choice.optionId } : { outcome: 'cancelled' } };
  };
  const stopReason = await acp
    .client({ name: 'tidegate' })
    .onRequest(client.session.requestPermission, ({ params }) => answerRequest(params))
    .onNotification(client.session.update, ({ params }) => follow(params.update))
    .connectWith(stream, async (peer) => {
      await peer.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
      const { sessionId } = await peer.request(agent.session.new, { cwd, mcpServers: [] });
      signal.addEventListener('abort', () => peer.notify(agent.session.cancel, { sessionId }).catch(() => {}));
      for (let turn = 0; turn < MOST_TURNS; turn++) {
        isRefused = false;
        const text = turn === 0 ? task : GO_ON;
        const answer = await peer.request(agent.session.prompt, { sessionId, prompt: [{ type: 'text', text }] });
        if (v.is(withUsage, answer)) meter.total(answer.usage.totalTokens);
        if (answer.stopReason !== 'end_turn' || !isRefused || said.at(-1)?.trim()) return answer.stopReason;
        signal.throwIfAborted();
      }
      return 'it keeps reaching outside its folder';
    });
  return { stopReason, text: said.findLast((text) => text.trim() !== '') ?? '' };
}

export async function runAcpAgent(task: string, launch: AgentLaunch, context: StepContext): Promise<string> {
  const { command, cwd, env } = launch;
  const meter = meterFor(task, context);
  const signal = AbortSignal.any([launch.signal, meter.spent]);
  const { child, close } = await context.spawn(command, { cwd, env });
  const [messages, errors] = [lineLog(context), lineLog(context)];
  let stderr = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-20_000);
    errors.write(text);
  });
  // Ending the tree closes the pipes, also those that a helper of a dead agent still holds, and so ends the talk.
  const end = (): Promise<void> => pause(CANCEL_GRACE_MS, undefined, { ref: false }).then(close);
  signal.addEventListener('abort', end);
  child.once('exit', end);
  let result: Awaited<ReturnType<typeof converse>> | undefined;
  let cause = '';
  try {
    signal.throwIfAborted();
    if (!child.stdin || !child.stdout) throw new Error('it has no pipes');
    const stream = acp.ndJsonStream(
      Writable.toWeb(child.stdin),
      Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>,
    );
    result = await converse(task, stream, { ...launch, signal }, messages, meter);
  } catch (error) {
    cause = messageOf(error);
  } finally {
    signal.removeEventListener('abort', end);
    child.off('exit', end);
    await close();
    messages.flush();
    errors.flush();
  }
  meter.spent.throwIfAborted();
  if (!result) throw agentFailure(`failed (${cause})`, stderr, context);
  if (result.stopReason !== 'end_turn')
    throw agentFailure(`stopped early (${result.stopReason})`, result.text, context);
  return result.text;
}
