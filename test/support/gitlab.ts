// A self-hosted GitLab that keeps to the documented rules, over real git repositories.
import { createHmac, randomUUID } from 'node:crypto';
import {
  type Call,
  type FakeRepo,
  found,
  type Happening,
  type Item,
  type Remark,
  route,
  Stop,
  startFake,
  World,
} from './forge-world.ts';

const LEVELS: Record<string, number> = { admin: 40, write: 30, read: 20 };
const ACTIONS: Record<string, string> = { opened: 'open', closed: 'close', reopened: 'reopen' };

export async function startGitLab() {
  const world = new World(false);
  /** `unreadyReads` is how many more reads of a merge request find no diff yet. */
  const rules = { files: 1000, patches: Number.POSITIVE_INFINITY, unreadyReads: 0 };
  /** The quick actions that posted text has run. */
  const commands: string[] = [];

  const logins = () => ['root', ...world.tokens.values()];
  const account = (username: string) => ({ id: logins().indexOf(username) + 1, username });
  const itemUrl = (repo: FakeRepo, { kind, number }: Item) =>
    `${world.url}/${repo.name}/-/${kind === 'pr' ? 'merge_requests' : 'issues'}/${number}`;
  const repoJson = (repo: FakeRepo) => ({
    id: repo.id,
    path_with_namespace: repo.name,
    web_url: `${world.url}/${repo.name}`,
    description: null,
    star_count: 0,
    default_branch: 'main',
    visibility: repo.isPrivate ? 'private' : 'public',
    last_activity_at: '2027-01-01T00:00:00.000Z',
    ...repo.extra,
  });
  const itemJson = (repo: FakeRepo, item: Item) => ({
    id: item.number + 9000,
    iid: item.number,
    title: item.title,
    description: item.body || null,
    labels: item.labels,
    state: item.state === 'open' ? 'opened' : item.state,
    author: account(item.author),
    created_at: item.created,
    updated_at: item.updated,
    ...(item.kind === 'pr' && {
      sha: item.sha,
      draft: item.draft,
      source_branch: item.head,
      target_branch: item.base,
      source_project_id: repo.id,
      target_project_id: repo.id,
    }),
  });
  const noteJson = ({ id, author, body, at, path, line }: Remark) => ({
    id,
    body,
    author: account(author),
    created_at: at,
    system: false,
    position: path && { new_path: path, new_line: line },
  });
  const refsOf = ({ git }: FakeRepo, item: Item) => ({
    base_sha: git.diff(item.base, item.sha).mergeBase,
    start_sha: git.resolve(item.base),
    head_sha: item.sha,
  });

  function text(body: unknown): string {
    if (typeof body !== 'string' || body.trim() === '' || body.length > 1_000_000)
      throw new Stop(400, 'Note is invalid');
    const prose = body.replaceAll('\r', '').replace(/^```.*?^```$/gms, '');
    commands.push(...(prose.match(/^\/[a-z_]+(?= |$)/gim) ?? []));
    return body.trim();
  }

  function discuss(repo: FakeRepo, item: Item, { json: { body, position: at = {} }, user = '' }: Call) {
    const file = repo.git
      .diff(item.base, item.sha)
      .files.find(({ path, oldPath }) => path === at.new_path && oldPath === at.old_path);
    const hasRefs = Object.entries(refsOf(repo, item)).every(([name, sha]) => at[name] === sha);
    found(
      at.position_type === 'text' && hasRefs && file?.lines.get(at.new_line) === (at.old_line ?? 0),
      400,
      'line_code must be a valid line code',
    );
    return {
      id: randomUUID(),
      notes: [noteJson(world.remark(repo, item, user, text(body), { path: at.new_path, line: at.new_line }))],
    };
  }

  function itemRoutes(repo: FakeRepo, call: Call, kind: 'pr' | 'issue') {
    const { json, query, user = '' } = call;
    const at = kind === 'pr' ? '/merge_requests' : '/issues';
    const item = (number: string) => world.item(repo, number, kind);
    const is = (name: string, value: string) => [null, value].includes(query.get(name));
    const isListed = (one: Item) =>
      one.kind === kind &&
      is('state', itemJson(repo, one).state) &&
      is('source_branch', one.head) &&
      one.updated >= (query.get('updated_after') ?? '') &&
      (query.get('labels')?.split(',') ?? []).every((label) => one.labels.includes(label));
    return {
      [`GET ${at}`]: () =>
        world.page(
          repo.items
            .filter(isListed)
            .sort((a, b) => b.updated.localeCompare(a.updated))
            .map((one) => itemJson(repo, one)),
          call,
          20,
        ),
      [`GET ${at}/(\\d+)`]: (number: string) => itemJson(repo, item(number)),
      [`PUT ${at}/(\\d+)`]: (number: string) => {
        for (const [names, added] of world.mayWrite(repo, user)
          ? [
              [json.add_labels, true],
              [json.remove_labels, false],
            ]
          : [])
          for (const name of names?.split(',') ?? []) world.relabel(repo, item(number), user, name, added);
        return itemJson(repo, item(number));
      },
      [`GET ${at}/(\\d+)/notes`]: (number: string) => {
        const notes = [
          { id: 1, body: 'changed the description', author: account(user), system: true },
          ...item(number).remarks.map(noteJson),
        ];
        return world.page(query.get('sort') === 'asc' ? notes : notes.reverse(), call, 20);
      },
      [`POST ${at}/(\\d+)/notes`]: (number: string) =>
        noteJson(world.remark(repo, item(number), user, text(json.body))),
      [`PUT ${at}/(\\d+)/notes/(\\d+)`]: (number: string, id: string) =>
        noteJson(
          Object.assign(
            found(
              item(number).remarks.find((one) => one.id === Number(id) && one.author === user),
              403,
            ),
            { body: text(json.body) },
          ),
        ),
      [`GET ${at}/(\\d+)/resource_label_events`]: (number: string) =>
        world.page(
          item(number).events.map(({ id, label, added, actor, at }) => ({
            id,
            action: added ? 'add' : 'remove',
            label: { name: label },
            user: account(actor),
            created_at: at,
          })),
          call,
          20,
        ),
    };
  }

  function mergeRoutes(repo: FakeRepo, call: Call) {
    const { json, user = '' } = call;
    const pr = (number: string) => world.item(repo, number, 'pr');
    const files = (number: string) => repo.git.diff(pr(number).base, pr(number).sha).files;
    return {
      'POST /merge_requests': () => {
        const { source_branch: head, target_branch: base, title } = json;
        found(world.mayWrite(repo, user), 403, '403 Forbidden');
        found(repo.git.resolve(head) && repo.git.resolve(base), 400, 'The branch does not exist');
        found(
          !repo.items.some((one) => one.head === head && one.state === 'open'),
          409,
          'Another open merge request already exists',
        );
        return itemJson(
          repo,
          world.open(repo, user, {
            kind: 'pr',
            head,
            base,
            title,
            body: text(json.description),
            draft: title.startsWith('Draft:'),
          }),
        );
      },
      'GET /merge_requests/(\\d+)': (number: string) => {
        const { length } = files(number);
        const diff = {
          diff_refs: refsOf(repo, pr(number)),
          changes_count: length > rules.files ? `${rules.files}+` : String(length),
        };
        return {
          ...itemJson(repo, pr(number)),
          ...(rules.unreadyReads-- > 0 ? { diff_refs: null, changes_count: null } : diff),
        };
      },
      'GET /merge_requests/(\\d+)/diffs': (number: string) => {
        const diffs = files(number)
          .slice(0, rules.unreadyReads > 0 ? 0 : rules.files)
          .map(({ path, oldPath, status, patch = '' }, at) => ({
            old_path: oldPath,
            new_path: path,
            diff: at < rules.patches && patch.length < 200_000 ? patch : '',
            new_file: status === 'added',
            deleted_file: status === 'removed',
            renamed_file: status === 'renamed',
          }));
        return world.page(diffs, call, 20);
      },
      'POST /merge_requests/(\\d+)/discussions': (number: string) => discuss(repo, pr(number), call),
    };
  }

  function codeRoutes(repo: FakeRepo, call: Call) {
    const { git } = repo;
    const { query } = call;
    return {
      'GET ': () => ({ ...repoJson(repo), license: query.get('license') === 'true' ? repo.extra.license : undefined }),
      'GET /repository/commits': () =>
        [git.resolve(query.get('ref_name') ?? 'main') ?? []].flat().map((id) => ({ id })),
      'GET /repository/files/([^/]+)/raw': (path: string) => ({
        status: 200,
        body: found(git.blob(query.get('ref') ?? 'main', path)),
      }),
      'GET /repository/tree': () => {
        const entries = git.tree(found(git.resolve(query.get('ref') ?? 'main')), query.get('recursive') === 'true');
        const below = entries.filter(({ path }) => !query.has('path') || path.startsWith(`${query.get('path')}/`));
        return world.page(
          found(below.length > 0 && below).map(({ path, type, sha }) => ({ path, type, id: sha })),
          call,
          20,
        );
      },
      'GET /repository/branches': () =>
        world.page(
          git.branches().map(({ name, sha }) => ({ name, commit: { id: sha } })),
          call,
          20,
        ),
      'GET /members/all/(\\d+)': (id: string) => ({
        access_level: found(LEVELS[world.role(repo, logins()[Number(id) - 1]) ?? '']),
      }),
    };
  }

  function api(call: Call) {
    const { method, path, query, user } = call;
    const routes = {
      'GET /user': () => account(found(user, 401)),
      'GET /users': () => [...new Set(logins())].filter((login) => login === query.get('username')).map(account),
      'GET /projects': () =>
        world.page(
          world.repos
            .filter(({ name, isPrivate }) => !isPrivate && name.includes(query.get('search') ?? ''))
            .map(repoJson),
          call,
          20,
        ),
      '\\w+ /projects/([^/]+).*': (name: string) => {
        const repo = world.visible(name, user);
        const inner = {
          ...codeRoutes(repo, call),
          ...itemRoutes(repo, call, 'issue'),
          ...itemRoutes(repo, call, 'pr'),
          ...mergeRoutes(repo, call),
        };
        return route(inner, `${method} ${path.replace(/^(\/[^/]+){4}/, '')}`);
      },
    };
    return route(routes, `${method} ${path.replace('/api/v4', '')}`);
  }

  function payload(happening: Happening): object {
    if (happening.what === 'push')
      return {
        object_kind: 'push',
        ref: `refs/heads/${happening.branch}`,
        after: happening.sha,
        user_username: happening.sender,
      };
    const { repo, item, what } = happening;
    const titled = (names: string[]) => names.map((title) => ({ title }));
    const { author, sha, ...rest } = itemJson(repo, item);
    const fields = { ...rest, author_id: author.id, labels: titled(item.labels), last_commit: sha && { id: sha } };
    const kind = item.kind === 'pr' ? 'merge_request' : 'issue';
    if (what === 'commented')
      return {
        object_kind: 'note',
        [kind]: fields,
        object_attributes: { id: happening.remark.id, note: happening.remark.body, action: 'create' },
      };
    const changes = {
      labels:
        what === 'labeled'
          ? { previous: titled(item.labels.filter((one) => one !== happening.label)), current: fields.labels }
          : undefined,
      draft: what === 'ready' ? { previous: true, current: false } : undefined,
    };
    const action = item.state === 'merged' ? 'merge' : (ACTIONS[what] ?? 'update');
    return {
      object_kind: kind,
      changes,
      object_attributes: { ...fields, action, oldrev: what === 'pushed' ? '1'.repeat(40) : undefined },
    };
  }

  function webhook(happening: Happening, { secret }: FakeRepo['hooks'][number]) {
    const body = JSON.stringify({
      ...payload(happening),
      project: repoJson(happening.repo),
      user: account(happening.sender),
    });
    const [id, seconds] = [randomUUID(), String(Math.floor(Date.now() / 1000))];
    const signature = createHmac('sha256', Buffer.from(secret.slice(6), 'base64'))
      .update(`${id}.${seconds}.${body}`)
      .digest('base64');
    const proof: Record<string, string> = secret.startsWith('whsec_')
      ? { 'webhook-signature': `v1,${signature}` }
      : { 'x-gitlab-token': secret };
    return {
      body,
      headers: { 'content-type': 'application/json', 'webhook-id': id, 'webhook-timestamp': seconds, ...proof },
    };
  }

  return { ...(await startFake(world, { itemUrl, api, webhook })), rules, commands };
}
