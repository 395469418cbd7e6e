// The engine as a child process of the program that embeds it. It ends when its channel to that program closes.
import { atMost } from '../system/timer.ts';
import { messageOf, Refusal } from '../values/errors.ts';
import { Cards } from './cards.ts';
import { Channel, type Handlers, type Message } from './channel.ts';
import { COMMANDS, triggered } from './commands/commands.ts';
import { Conversation } from './conversation.ts';
import { ModelTools } from './model-tools.ts';
import type { EngineMethods, HostMethods, Options, Reply } from './protocol.ts';
import { Workspaces, write } from './workspaces.ts';

/** The host locks its composer while a command runs, so a slow one goes on behind its card. */
const COMMAND_MS = 3000;
const LAST_MS = 15_000;
const GOES_ON: Reply = { ok: true, text: 'Getting ready.' };

const options: Options = JSON.parse(process.argv[2] ?? '');
const report = (error: unknown): void => write((error instanceof Error && error.stack) || messageOf(error));

let isServing = false;
let lastProblem = '';

/** It fails while the user's config has mistakes, and each ping tries again. */
function serve(): void {
  if (isServing) return;
  isServing = true;
  workspaces
    .reopen()
    .then(() => cards.prune())
    .catch((error) => {
      if (messageOf(error) !== lastProblem) write(messageOf(error));
      [isServing, lastProblem] = [false, messageOf(error)];
    });
}

const handlers: Handlers<EngineMethods> = {
  ping: () => options.port !== undefined && serve(),
  async command({ id, name, isTrigger, text, ...chat }) {
    const talk = new Conversation(workspaces, chat);
    const command = isTrigger ? undefined : COMMANDS[name];
    const kept = cards.keep(id, chat, command ? command(talk, text) : triggered(talk, name, text));
    return (await atMost(COMMAND_MS, Promise.race([kept, talk.asking]))) ?? GOES_ON;
  },
  card: ({ id }) => cards.view(id),
  act: ({ id, action }) => cards.act(id, action),
  tool: (request, { signal }) => tools.call(request, signal),
  leave: ({ session }) => tools.leave(session),
  async console({ dir }) {
    const { server } = await (dir === undefined ? workspaces.user() : workspaces.visit(dir));
    if (server) return { url: server.url, token: server.guard.token };
    throw new Refusal('unavailable', 'This profile has no console.');
  },
};

// What cannot be sent is lost with the host, and the call that waits for it ends with its step.
const channel = new Channel<HostMethods, EngineMethods>((message) => process.send?.(message, () => {}), handlers);
const workspaces = new Workspaces(options, channel.call);
const cards = new Cards(workspaces);
const tools = new ModelTools(workspaces, cards);

process.on('message', (message: Message) => channel.receive(message));
// A user's step that throws after it has returned must not take every other run down with it.
process.on('uncaughtException', report);
// The terminal's signals reach the host too, which then closes the channel.
for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => {});
process.on('SIGTERM', () => process.connected && process.disconnect());
process.once('disconnect', async () => {
  await atMost(LAST_MS, Promise.allSettled([tools.close(), workspaces.close()]));
  process.exit(0);
});
if (!process.connected) process.exit(0);
