import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { localServer } from '../support/http.ts';
import { CLI, Started, TestProject, until } from '../support/project.ts';

const SCRIPT = readFileSync(new URL('chat-page.js', import.meta.url), 'utf8');

/** What the page shows of one conversation. A test changes it, and the page follows. */
export interface Conversation {
  id: string;
  asked: string;
  /** HTML. */
  answers: string[];
  busy: boolean;
  finished: boolean;
  /** Until then, its address is the temporary one. */
  lasting: boolean;
  listed: boolean;
  /** HTML below the turns. */
  after?: string;
  /** How often the page has fetched this state. */
  looks: number;
}

export interface Settings {
  layout: 'A' | 'B' | 'arena';
  wall?: 'login' | 'challenge' | 'banner' | 'status' | 'redesign';
  draft?: string;
  /** Joined to the text once it has been inserted; with `stubborn`, every time. */
  lateDraft?: string;
  stubborn?: boolean;
  /** Send ignores clicks for this long after the first input. */
  uploadMs?: number;
  /** Send ignores every click. */
  deaf?: boolean;
  refusesSend?: boolean;
  reply(asked: string): Partial<Conversation>;
}

export const finished = (...answers: string[]) => ({ answers, busy: false, finished: true });

const WALLS = {
  login: '<button data-testid="login-button">Log in</button>',
  banner: '<div role="alert">You are sending messages too quickly.</div>',
};

function page(settings: Settings, conversations: Conversation[]) {
  if (settings.wall === 'challenge') return '<title>Just a moment...</title><form id="challenge-form">Wait</form>';
  if (settings.wall === 'redesign' || settings.wall === 'status') return '<title>Chat</title><p>Something new</p>';
  const links = conversations.filter(({ listed }) => listed).map(({ id }) => `<a href="/c/${id}">A chat</a>`);
  return `<!doctype html><title>Chat</title><style>.field { white-space: pre-wrap; min-height: 2em }</style>
    <body>${WALLS[settings.wall ?? ''] ?? ''}<nav>${links.reverse().join('')}</nav>
    <script id="settings" type="application/json">${JSON.stringify(settings)}</script><script>${SCRIPT}</script>`;
}

/** A chat site on loopback. */
export async function chatSite(given: Partial<Settings> = {}) {
  const settings: Settings = { layout: 'A', reply: () => finished('<p>Forty-two.</p>'), ...given };
  const conversations: Conversation[] = [];
  const server = await localServer(({ url, method, body }, response) => {
    const shown = conversations.find(({ id }) => url === `/state/${id}`);
    if (shown) shown.looks++;
    if (shown) return response.end(JSON.stringify(shown));
    if (url === '/send' && settings.refusesSend) return response.writeHead(429).end();
    if (url === '/send') {
      const start = { id: randomUUID(), asked: body, answers: [], busy: true, finished: false, looks: 0 };
      conversations.push({ ...start, lasting: true, listed: true, ...settings.reply(body) });
      return response.end(start.id);
    }
    if (url === '/wall') return response.writeHead(settings.wall ? 200 : 404).end();
    if (method === 'POST') return response.end();
    response.writeHead(settings.wall === 'status' ? 429 : 200, { 'content-type': 'text/html; charset=utf-8' });
    return response.end(page(settings, conversations));
  });
  const count = (path: string) => server.requests.filter(({ url }) => url === path).length;
  return { ...server, settings, conversations, count, first: () => until(() => conversations[0], 'a message') };
}

export type ChatSite = Awaited<ReturnType<typeof chatSite>>;

/** A command line that runs the CLI under a terminal. */
export function underTerminal(...args: string[]): string[] {
  const words = [process.execPath, CLI, ...args];
  return process.platform === 'darwin'
    ? ['script', '-q', '/dev/null', ...words]
    : ['script', '-qec', words.map((word) => `'${word}'`).join(' '), '/dev/null'];
}

/** Types a reply to `tidegate consent`, as a person does. */
export async function typeConsent(project: TestProject, site: string, reply = 'yes') {
  const [command, ...args] = underTerminal('consent', site);
  const started = new Started(command, args, { cwd: project.dir, env: project.env, stdio: 'pipe' });
  await until(() => started.stdout.includes('to accept') || started.code !== null, 'the question');
  started.child.stdin?.write(`${reply}\n`);
  return started.done;
}

const nameOf = (chat: ChatSite) => (chat.settings.layout === 'arena' ? 'arena' : 'chatgpt');

/** A project in which both shipped sites lead to this server. `site` is more YAML for their files. */
export function projectFor(chat: ChatSite, executable: string, { files = {}, config = {}, site = '', env = {} } = {}) {
  const settings = { allow_hosts: [chat.address], browser: { executable }, web_ai: { site: nameOf(chat) }, ...config };
  const override = `url: ${chat.url}/\n${site}`;
  return new TestProject(
    {
      'tidegate.yml': JSON.stringify(settings),
      'chat-sites/chatgpt.yml': override,
      'chat-sites/arena.yml': override,
      'workflows/ask.yml': `
        inputs:
          prompt: { default: What is the answer? }
          timeout: { default: 2m }
        steps:
          - id: ask
            web-ai.ask:
              prompt: \${{ inputs.prompt }}
              timeout: \${{ inputs.timeout }}
        outputs:
          text: \${{ steps.ask.text }}
          answers: \${{ steps.ask.answers }}
          url: \${{ steps.ask.url }}
      `,
      ...files,
    },
    env,
  );
}

/** A site, and a project that has consent for it. */
export async function consented(executable: string, settings: Partial<Settings> = {}, more = {}) {
  const chat = await chatSite(settings);
  const project = projectFor(chat, executable, more);
  const { code, stdout } = await typeConsent(project, nameOf(chat));
  if (code !== 0) throw new Error(stdout);
  return { chat, project };
}

/** Waits until the page has shown the conversation's present state for at least this long. */
export async function shownFor(conversation: Conversation, ms: number) {
  const looks = conversation.looks + ms / 100 + 1;
  await until(() => conversation.looks >= looks, 'the page to keep looking');
}
