import { answerRun, type OpenQuestion, questionsOf } from '../run/durable/steering.ts';
import { fieldsSchema } from '../schema/navigate.ts';
import type { Service } from '../server/service.ts';
import { pause } from '../system/timer.ts';
import { userName } from '../system/user.ts';
import { codeOf, messageOf } from '../values/errors.ts';
import { Conversation, verbatim } from './conversation.ts';
import type { Chat } from './protocol.ts';
import type { Workspaces } from './workspaces.ts';

const POLL_MS = 300;
const [APPROVE, REJECT] = ['Approve', 'Reject'];

export const person = (): string => `${userName('the user')} in DSH`;

async function put(
  talk: Conversation,
  service: Service,
  id: string,
  question: OpenQuestion,
  problem = '',
): Promise<void> {
  const { step, message, fields } = question;
  const answer = await talk.ask({
    question: `${problem}${service.store.runs.require(id).workflow} waits for your approval.`,
    detail: verbatim(message.trim()),
    options: [{ label: APPROVE }, { label: REJECT }],
  });
  const who = { by: person(), step };
  try {
    // Typed text could mean anything, so only the option approves or rejects.
    if (answer === REJECT) await answerRun(service.engine, id, { ...who, decision: 'rejected' });
    else if (answer !== APPROVE) await put(talk, service, id, question, `Choose ${APPROVE} or ${REJECT}. `);
    else {
      const given = await talk.complete(fieldsSchema(fields), {});
      await answerRun(service.engine, id, { ...who, decision: 'approved', fields: given });
    }
  } catch (error) {
    if (codeOf(error) !== 'invalid') throw error;
    await put(talk, service, id, question, `${messageOf(error)} `);
  }
}

/**
 * Puts a run's approvals to the person in a chat, until the run ends or `signal` fires. A question that is answered
 * elsewhere is withdrawn, and one that is dismissed stays open for the console and the command line.
 */
export async function askApprovals(
  workspaces: Workspaces,
  service: Service,
  id: string,
  chat: Chat,
  signal: AbortSignal,
): Promise<void> {
  const { store, closing } = service;
  // By the path of its entry, since one step can ask several times.
  let asked: { path: string; withdrawal: AbortController } | undefined;
  try {
    for (; !signal.aborted && !closing.aborted; await pause(POLL_MS)) {
      const run = store.runs.require(id);
      if (run.ended_at !== null) return;
      const open = store.entries(run).questions();
      if (open.some(({ path }) => path === asked?.path)) continue;
      asked?.withdrawal.abort();
      asked = open[0] && { path: open[0].path, withdrawal: new AbortController() };
      if (!asked) continue;
      const [next] = questionsOf(store, run);
      if (next) put(new Conversation(workspaces, chat, asked.withdrawal.signal), service, id, next).catch(() => {});
    }
  } finally {
    asked?.withdrawal.abort();
  }
}
