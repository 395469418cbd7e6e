// What the GitHub and GitLab fakes share: accounts, repositories, issues, and the ways in which a test changes them.
import { createHash, randomBytes } from 'node:crypto';
import { faultyServer, type Reply } from './forge-faults.ts';
import { BareRepo } from './forge-git.ts';
import type { Changes } from './gitea.ts';
import type { Received } from './http.ts';

export type Remark = {
  id: number;
  author: string;
  body: string;
  at: string;
  path?: string;
  line?: number;
  review?: number;
};
export type Review = { id: number; author: string; body: string; at: string; commit: string; state: string };
type LabelEvent = { id: number; label: string; added: boolean; actor: string; at: string };

export interface Item {
  kind: 'pr' | 'issue';
  number: number;
  title: string;
  body: string;
  author: string;
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  labels: string[];
  head: string;
  base: string;
  sha: string;
  created: string;
  updated: string;
  remarks: Remark[];
  reviews: Review[];
  events: LabelEvent[];
}

export interface FakeRepo {
  id: number;
  name: string;
  git: BareRepo;
  isPrivate: boolean;
  members: Record<string, string>;
  items: Item[];
  hooks: { target: string; secret: string; type: string }[];
  /** Further fields of its JSON, such as `stargazers_count`. */
  extra: Record<string, unknown>;
}

export type Happening = { repo: FakeRepo; sender: string } & (
  | { what: 'opened' | 'pushed' | 'closed' | 'reopened' | 'ready'; item: Item }
  | { what: 'labeled'; item: Item; label: string }
  | { what: 'commented'; item: Item; remark: Remark }
  | { what: 'push'; branch: string; sha: string }
);

export type Call = Received & {
  path: string;
  query: URLSearchParams;
  json: ReturnType<typeof JSON.parse>;
  user?: string;
};

export interface Dialect {
  itemUrl(repo: FakeRepo, item: Item): string;
  api(call: Call): Reply;
  webhook(happening: Happening, hook: FakeRepo['hooks'][number]): { headers: Record<string, string>; body: string };
}

/** Thrown by a route to end the request. */
export class Stop extends Error {
  readonly reply: Reply;

  constructor(status: number, message: string, headers?: Record<string, string>) {
    super(message);
    this.reply = { status, headers, body: { message } };
  }
}

export function found<T>(value: T | undefined | false, status = 404, message = 'Not Found'): T {
  if (value === undefined || value === false) throw new Stop(status, message);
  return value;
}

/** Runs the first route whose pattern is the whole of "METHOD /path". Its groups are given decoded. */
export function route(routes: Record<string, (...groups: string[]) => unknown>, line: string): Reply {
  for (const [pattern, answer] of Object.entries(routes)) {
    const groups = new RegExp(`^${pattern}$`).exec(line)?.slice(1);
    if (!groups) continue;
    const result = answer(...groups.map((group) => decodeURIComponent(group ?? '')));
    const isReply = typeof (result as Reply).status === 'number';
    return isReply ? (result as Reply) : { status: line.startsWith('POST') ? 201 : 200, body: result };
  }
  throw new Stop(404, `The fake has no route for ${line}`);
}

export const now = () => new Date().toISOString();

export class World {
  url = '';
  dialect!: Dialect;
  /** Token to login. */
  readonly tokens = new Map<string, string>();
  readonly repos: FakeRepo[] = [];
  /** The statuses with which webhooks were answered. */
  delivered: Promise<number[]> = Promise.resolve([]);
  #ids = 100;
  readonly #sharesNumbers: boolean;

  constructor(sharesNumbers: boolean) {
    this.#sharesNumbers = sharesNumbers;
  }

  id = () => this.#ids++;
  named = (name: string) => found(this.repos.find((repo) => repo.name.toLowerCase() === name.toLowerCase()));
  role = (repo: FakeRepo, user = '') => (user === 'root' ? 'admin' : repo.members[user]);
  mayWrite = (repo: FakeRepo, user?: string) => ['admin', 'write'].includes(this.role(repo, user) ?? '');
  item = (repo: FakeRepo, number: number | string, kind?: string) =>
    found(repo.items.find((item) => item.number === Number(number) && (kind ?? item.kind) === item.kind));

  visible(name: string, user?: string) {
    const repo = this.named(name);
    return found((!repo.isPrivate || this.role(repo, user) !== undefined) && repo);
  }

  page<T>(items: T[], { query, path }: Call, size: number): Reply {
    const [perPage, page] = [Math.min(100, Number(query.get('per_page') ?? size)), Number(query.get('page') ?? 1)];
    const next = new URLSearchParams({ ...Object.fromEntries(query), page: String(page + 1) });
    const more = page * perPage < items.length && {
      link: `<${this.url}${path}?${next}>; rel="next"`,
      'x-next-page': String(page + 1),
    };
    return {
      status: 200,
      headers: { ...more, 'x-total': String(items.length) },
      body: items.slice((page - 1) * perPage, page * perPage),
    };
  }

  tell(happening: Happening) {
    if ('item' in happening) happening.item.updated = now();
    for (const hook of happening.repo.hooks) {
      const request = { method: 'POST', ...this.dialect.webhook(happening, hook) };
      const send = () =>
        fetch(hook.target, request).then(
          ({ status }) => status,
          () => 0,
        );
      this.delivered = this.delivered.then(async (statuses) => [...statuses, await send()]);
    }
  }

  open(repo: FakeRepo, sender: string, given: Partial<Item> & Pick<Item, 'kind'>): Item {
    const number = repo.items.filter(({ kind }) => this.#sharesNumbers || kind === given.kind).length + 1;
    const item: Item = {
      number,
      title: '',
      body: '',
      author: sender,
      state: 'open',
      draft: false,
      labels: [],
      head: '',
      base: 'main',
      sha: (given.head && repo.git.resolve(given.head)) ?? '',
      created: now(),
      updated: now(),
      remarks: [],
      reviews: [],
      events: [],
      ...given,
    };
    item.events = item.labels.map((label) => ({ id: this.id(), label, added: true, actor: sender, at: now() }));
    repo.items.push(item);
    this.tell({ what: 'opened', repo, sender, item });
    for (const label of this.#sharesNumbers ? item.labels : [])
      this.tell({ what: 'labeled', repo, sender, item, label });
    return item;
  }

  relabel(repo: FakeRepo, item: Item, sender: string, label: string, added: boolean) {
    if (item.labels.includes(label) === added) return;
    item.labels = added ? [...item.labels, label] : item.labels.filter((one) => one !== label);
    item.events.push({ id: this.id(), label, added, actor: sender, at: now() });
    if (added) this.tell({ what: 'labeled', repo, sender, item, label });
  }

  remark(repo: FakeRepo, item: Item, author: string, body: string, more: Partial<Remark> = {}): Remark {
    const remark = { id: this.id(), author, body, at: now(), ...more };
    item.remarks.push(remark);
    if (!remark.review) this.tell({ what: 'commented', repo, sender: author, item, remark });
    return remark;
  }

  /** Runs something that moves branches, and tells of each one that it has moved. */
  pushing<T>(repo: FakeRepo, sender: string, push: () => T): T {
    const before = repo.git.branches();
    const result = push();
    for (const { name, sha } of repo.git.branches()) {
      if (before.some((old) => old.name === name && old.sha === sha)) continue;
      this.tell({ what: 'push', repo, sender, branch: name, sha });
      for (const item of repo.items.filter(({ head, state }) => head === name && state === 'open')) {
        item.sha = sha;
        this.tell({ what: 'pushed', repo, sender, item });
      }
    }
    return result;
  }

  #git(request: Received, name: string, rest: string, user?: string): Reply {
    const repo = this.named(name);
    const isAllowed = rest.includes('receive-pack')
      ? this.mayWrite(repo, user)
      : !repo.isPrivate || this.role(repo, user);
    if (!isAllowed) throw new Stop(user ? 403 : 401, 'Access denied', { 'www-authenticate': 'Basic realm="git"' });
    return this.pushing(repo, user ?? '', () => repo.git.serve(request, rest));
  }

  handle(request: Received): Reply {
    const { pathname: path, searchParams: query } = new URL(request.url, this.url);
    const [scheme, given = ''] = request.headers.authorization?.split(' ') ?? [];
    const user = this.tokens.get(scheme === 'Basic' ? atob(given).replace(/^.*?:/, '') : given);
    try {
      const [, name, rest = ''] = /^\/(?!api\/)(.+)\.git(\/.*)$/.exec(request.url) ?? [];
      if (name) return this.#git(request, name, rest, user);
      if ((given || request.method !== 'GET') && !user && !/\/app\b|\/installation$/.test(path))
        throw new Stop(401, 'Bad credentials');
      const json = request.headers['content-type']?.includes('json') && request.body ? JSON.parse(request.body) : {};
      const reply = this.dialect.api({ ...request, path, query, json, user });
      if (request.method !== 'GET' || reply.status !== 200) return reply;
      const etag = `W/"${createHash('sha1')
        .update(JSON.stringify([reply.body]))
        .digest('hex')}"`;
      return request.headers['if-none-match'] === etag
        ? { status: 304 }
        : { ...reply, headers: { ...reply.headers, etag } };
    } catch (error) {
      if (error instanceof Stop) return error.reply;
      throw error;
    }
  }
}

/** Serves a world, and gives it the same methods as `startGitea` has. */
export async function startFake(world: World, dialect: Dialect) {
  const server = await faultyServer((request) => world.handle(request));
  Object.assign(world, { url: server.url, dialect });
  async function user(login: string) {
    const token = [...world.tokens].find(([, owner]) => owner === login)?.[0] ?? randomBytes(20).toString('hex');
    world.tokens.set(token, login);
    return token;
  }
  const open = async (name: string, as: string, given: Parameters<World['open']>[2]) => {
    const item = world.open(world.named(name), as, given);
    return { number: item.number, url: dialect.itemUrl(world.named(name), item) };
  };
  const relabel =
    (added: boolean) =>
    async (name: string, number: number, label: string, as = 'root') =>
      world.relabel(world.named(name), world.item(world.named(name), number, 'issue'), as, label, added);
  return {
    ...server,
    world,
    user,
    label: relabel(true),
    unlabel: relabel(false),
    async repo(name: string, files: Changes = {}, members: Record<string, string> = {}, isPrivate = false) {
      const git = new BareRepo();
      if (Object.keys(files).length > 0) git.commit('main', files);
      for (const login of Object.keys(members)) await user(login);
      const extra: FakeRepo['extra'] = {};
      world.repos.push({ id: world.id(), name, git, isPrivate, members, items: [], hooks: [], extra });
      return { url: `${server.url}/${name}`, cloneUrl: `${server.url}/${name}.git`, git, extra };
    },
    commit: async (name: string, branch: string, changes: Changes, as = 'root', from?: string) =>
      world.pushing(world.named(name), as, () => world.named(name).git.commit(branch, changes, from)),
    issue: (name: string, { labels = [] as string[], title = 'An issue', body = '' } = {}, as = 'root') =>
      open(name, as, { kind: 'issue', labels, title, body }),
    pr: (name: string, head: string, { title = 'A change', body = '' } = {}, as = 'root') =>
      open(name, as, { kind: 'pr', head, title, body, draft: title.startsWith('WIP:') }),
    hook: async (name: string, target: string, secret: string, type = 'json') =>
      void world.named(name).hooks.push({ target, secret, type }),
  };
}
