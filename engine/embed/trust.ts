import { statusOf } from '../server/status.ts';
import { Refusal } from '../values/errors.ts';
import type { Agreement } from './agreement.ts';
import type { Content } from './content.ts';
import { type Conversation, verbatim } from './conversation.ts';
import { WorkspaceProject } from './project.ts';

const LISTED = 40;
const [USE, IGNORE] = ['Use them', 'Ignore them'];

export function agreementOf({ workspaces, chat }: Conversation): Agreement | undefined {
  const project = workspaces.projectAt(chat.dir);
  return project instanceof WorkspaceProject ? project.agreement : undefined;
}

async function asksToUse(talk: Conversation, content: Content, changed: string[], arms: boolean): Promise<boolean> {
  const files = changed.slice(0, LISTED).map((path) => (path in content ? path : `${path} (deleted)`));
  const rest = changed.length > LISTED ? [`and ${changed.length - LISTED} more`] : [];
  const answer = await talk.ask({
    question: `Use these new or changed Tidegate files of this workspace? They can run commands as you and read your tokens${arms ? ', and their triggers start runs unasked' : ''}.`,
    detail: verbatim([...files, ...rest].join('\n')),
    options: [
      { label: IGNORE, description: 'Only the bundled workflows and your own are used.' },
      { label: USE, description: 'You are asked again when they change.' },
    ],
  });
  return answer === USE;
}

/** Asks once about each state of the workspace's files. */
export async function confirmFiles(talk: Conversation): Promise<void> {
  const agreement = agreementOf(talk);
  if (!agreement) return;
  const { content, changed, isDeclined } = agreement.review();
  if (changed.length === 0 || isDeclined) return;
  if (await asksToUse(talk, content, changed, agreement.read().armed === true)) agreement.agree(content);
  else agreement.decline(content);
}

export async function trust(talk: Conversation): Promise<string> {
  const agreement = agreementOf(talk);
  if (agreement) {
    const { content, changed } = agreement.review();
    if (changed.length > 0 && !(await asksToUse(talk, content, changed, true))) {
      agreement.decline(content);
      await talk.workspaces.use(talk.chat.dir);
      throw new Refusal('forbidden', "This workspace's files are ignored, and its triggers are not armed.");
    }
    agreement.agree(content, true);
  }
  const workspace = await talk.workspaces.use(talk.chat.dir);
  const rows = (await statusOf(workspace.service)).triggers
    .filter(({ kind }) => kind !== 'mcp')
    .map(({ workflow, kind, armed, detail }) => `  ${workflow}: ${kind} ${detail}${armed ? '' : ' (not armed)'}`);
  return [
    `This workspace's triggers are armed while DSH runs, until ${talk.run} untrust.`,
    ...rows,
    `Its webhooks go to ${await talk.workspaces.hooksUrl(workspace)}/NAME`,
  ].join('\n');
}

export async function untrust(talk: Conversation): Promise<string> {
  const agreement = agreementOf(talk);
  if (!agreement) throw new Refusal('invalid', 'This is your own Tidegate folder, which is always used.');
  agreement.decline();
  (await talk.workspaces.use(talk.chat.dir)).service.store.items('test commands').clear();
  return "This workspace's triggers are off. You are asked about its files and its test command again before they are used.";
}
