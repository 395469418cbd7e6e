// A scripted agent on the official SDK. The first word of its task says what it does.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';

const { agent, client } = acp.methods;
const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ kind, name: kind, optionId: kind }));

let task;

async function prompt({ params: { sessionId, prompt }, client: peer }) {
  const update = (update) => peer.notify(client.session.update, { sessionId, update });
  const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
  task ??= prompt[0].text;
  const [word] = task.split(/\s/);
  if (word === 'refuse') return { stopReason: 'refusal' };
  const fill = (used) => update({ sessionUpdate: 'usage_update', used, size: 100_000 });
  if (word === 'spend') {
    await fill(100);
    return { stopReason: 'end_turn', usage: { totalTokens: 600, inputTokens: 550, outputTokens: 50 } };
  }
  if (word === 'loop') {
    for (const used of [500, 500, 900, 200, 400]) await fill(used);
    return new Promise(() => {});
  }
  if (word === 'silent') {
    const content = [{ type: 'content', content: { type: 'text', text: 'four'.repeat(100) } }];
    for (const toolCallId of 'abcdef') {
      await update({ sessionUpdate: 'tool_call', toolCallId, title: 'Read' });
      await update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', content });
    }
    return { stopReason: 'end_turn', usage: { totalTokens: 600 } };
  }
  if (word === 'halt' && prompt[0].text !== task) {
    await say('Done without it.');
    return { stopReason: 'end_turn' };
  }
  if (word === 'crash') {
    console.error('Out of memory');
    process.exit(1);
  }
  if (word === 'hang') {
    const helper = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']);
    await say('Thinking hard.\n');
    writeFileSync('pid', String(helper.pid));
    return new Promise(() => {});
  }
  await say('Let me look.');
  const answers = [];
  for (const path of [join(process.cwd(), 'made.txt'), join(process.cwd(), '..', 'other.txt')]) {
    const toolCall = { toolCallId: path, title: 'Write a file', kind: 'edit', locations: [{ path }] };
    await update({ sessionUpdate: 'tool_call', ...toolCall });
    const { outcome } = await peer.request(client.session.requestPermission, { sessionId, toolCall, options });
    if (outcome.optionId === 'allow_once') writeFileSync(path, prompt[0].text);
    answers.push(outcome.optionId);
  }
  if (word === 'halt' || word === 'insist') return { stopReason: 'end_turn' };
  for (const piece of `${answers.join()} with ${process.env.DEEPSEEK_API_KEY}`) await say(piece);
  return { stopReason: 'end_turn' };
}

acp
  .agent({ name: 'scripted' })
  .onRequest(agent.initialize, () => ({ protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: {} }))
  .onRequest(agent.session.new, () => ({ sessionId: 'one' }))
  .onRequest(agent.session.prompt, prompt)
  .onNotification(agent.session.cancel, () => writeFileSync('cancelled', ''))
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
