// A GitHub Enterprise Server that keeps to the documented rules, over real git repositories.
import { createHmac, type KeyObject, randomUUID, verify } from 'node:crypto';
import {
  type Call,
  type FakeRepo,
  found,
  type Happening,
  type Item,
  now,
  type Remark,
  type Review,
  route,
  Stop,
  startFake,
  World,
} from './forge-world.ts';

const ACTIONS = { pushed: 'synchronize', ready: 'ready_for_review', commented: 'created' } as Record<string, string>;
const seconds = (time: string) => time.replace(/\.\d+/, '');
const account = (login: string) => ({ login, type: login.endsWith('[bot]') ? 'Bot' : 'User' });

function text(body: unknown): string {
  if (typeof body !== 'string' || body.trim() === '') throw new Stop(422, 'Body cannot be blank');
  if (body.length > 65_536) throw new Stop(422, 'Body is too long (maximum is 65536 characters)');
  return body;
}

export async function startGitHub() {
  const world = new World(true);
  /** Limits that a test may lower, and the App that it may register. */
  const rules = {
    files: 3000,
    patches: Number.POSITIVE_INFINITY,
    tree: 100_000,
    tokenMs: 3_600_000,
    appKey: undefined as KeyObject | undefined,
  };
  const searches: number[] = [];

  const itemUrl = (repo: FakeRepo, { kind, number }: Item) =>
    `${world.url}/${repo.name}/${kind === 'pr' ? 'pull' : 'issues'}/${number}`;
  const repoJson = (repo: FakeRepo): Record<string, unknown> => ({
    id: repo.id,
    full_name: repo.name,
    html_url: `${world.url}/${repo.name}`,
    private: repo.isPrivate,
    description: null,
    language: null,
    license: null,
    default_branch: 'main',
    stargazers_count: 0,
    pushed_at: '2027-01-01T00:00:00Z',
    ...repo.extra,
  });
  const issueJson = (repo: FakeRepo, item: Item) => ({
    number: item.number,
    title: item.title,
    body: item.body || null,
    user: account(item.author),
    html_url: itemUrl(repo, item),
    state: item.state === 'open' ? 'open' : 'closed',
    labels: item.labels.map((name) => ({ name })),
    created_at: seconds(item.created),
    updated_at: seconds(item.updated),
    pull_request: item.kind === 'pr' ? {} : undefined,
  });
  const prJson = (repo: FakeRepo, item: Item) => ({
    ...issueJson(repo, item),
    draft: item.draft,
    merged_at: item.state === 'merged' ? seconds(item.updated) : null,
    head: { ref: item.head, sha: item.sha, repo: { id: repo.id } },
    base: { ref: item.base, sha: repo.git.resolve(item.base), repo: { id: repo.id } },
  });
  const remarkJson = (repo: FakeRepo, item: Item, { id, author, body, at, path, line, review }: Remark) => ({
    id,
    body,
    path,
    line,
    user: account(author),
    created_at: seconds(at),
    pull_request_review_id: review,
    html_url: `${itemUrl(repo, item)}#issuecomment-${id}`,
  });
  const reviewJson = (repo: FakeRepo, item: Item, { id, author, body, at, commit, state }: Review) => ({
    id,
    body,
    state,
    user: account(author),
    commit_id: commit,
    submitted_at: state === 'PENDING' ? undefined : seconds(at),
    html_url: `${itemUrl(repo, item)}#pullrequestreview-${id}`,
  });

  function listed(repo: FakeRepo, { query }: Call) {
    const state = query.get('state') ?? 'open';
    const labels = query.get('labels')?.split(',') ?? [];
    const by = query.get('sort') === 'updated' ? 'updated' : 'created';
    return repo.items
      .filter(
        (item) =>
          (state === 'all' || (state === 'open') === (item.state === 'open')) &&
          labels.every((one) => item.labels.includes(one)),
      )
      .sort((a, b) => b[by].localeCompare(a[by]));
  }

  function review(repo: FakeRepo, item: Item, { json, user = '' }: Call) {
    const commit = json.commit_id ?? item.sha;
    if (item.reviews.some((one) => one.author === user && one.state === 'PENDING'))
      throw new Stop(422, 'User can only have one pending review per pull request');
    if (json.event && json.event !== 'COMMENT' && user === item.author)
      throw new Stop(422, 'Can not approve your own pull request');
    found(repo.git.git('rev-list', item.sha).includes(commit), 422, 'The commitOID is not part of the pull request');
    const { files } = repo.git.diff(item.base, commit);
    for (const { path, line, side, body, ...others } of json.comments ?? []) {
      found(Object.keys(others).length === 0 && side === 'RIGHT' && text(body), 422, 'Invalid request');
      found(files.find((file) => file.path === path)?.lines.has(line), 422, 'Line could not be resolved');
    }
    const state = json.event === 'COMMENT' ? 'COMMENTED' : (json.event ?? 'PENDING');
    const made = {
      id: world.id(),
      author: user,
      body: json.event ? text(json.body) : (json.body ?? ''),
      at: now(),
      commit,
      state,
    };
    item.reviews.push(made);
    for (const { path, line, body } of json.comments ?? [])
      world.remark(repo, item, user, body, { path, line, review: made.id });
    return { status: 200, body: reviewJson(repo, item, made) };
  }

  function pullRoutes(repo: FakeRepo, call: Call) {
    const { json, query, user = '' } = call;
    const pr = (number: string) => world.item(repo, number, 'pr');
    const files = (number: string) => repo.git.diff(pr(number).base, pr(number).sha).files;
    const page = (items: unknown[]) => world.page(items, call, 30);
    const inline = (number: string, isIn: (review: Review) => boolean) =>
      page(
        pr(number)
          .remarks.filter(({ review }) => pr(number).reviews.some((one) => one.id === review && isIn(one)))
          .map((one) => remarkJson(repo, pr(number), one)),
      );
    return {
      'GET /pulls': () =>
        page(
          listed(repo, call)
            .filter(
              ({ kind, head }) =>
                kind === 'pr' && [null, `${repo.name.split('/')[0]}:${head}`].includes(query.get('head')),
            )
            .map((item) => prJson(repo, item)),
        ),
      'POST /pulls': () => {
        found(world.mayWrite(repo, user), 403, 'Resource not accessible');
        found(repo.git.resolve(json.head) && repo.git.resolve(json.base), 422, 'Validation Failed');
        found(
          !repo.items.some(({ head, state }) => head === json.head && state === 'open'),
          422,
          'A pull request already exists',
        );
        return prJson(repo, world.open(repo, user, { ...json, kind: 'pr', body: json.body && text(json.body) }));
      },
      'GET /pulls/(\\d+)': (number: string) => {
        if (call.headers.accept?.includes('diff') && files(number).length > 300)
          throw new Stop(406, 'The diff is too_large');
        return { ...prJson(repo, pr(number)), changed_files: files(number).length };
      },
      'GET /pulls/(\\d+)/files': (number: string) =>
        page(
          files(number)
            .slice(0, rules.files)
            .map(({ path, oldPath, status, patch }, at) => ({
              filename: path,
              status,
              patch: at < rules.patches ? patch?.replace(/\n$/, '') : undefined,
              previous_filename: status === 'renamed' ? oldPath : undefined,
            })),
        ),
      'GET /pulls/(\\d+)/reviews': (number: string) =>
        page(
          pr(number)
            .reviews.filter(({ state, author }) => state !== 'PENDING' || author === user)
            .map((one) => reviewJson(repo, pr(number), one)),
        ),
      'POST /pulls/(\\d+)/reviews': (number: string) => review(repo, pr(number), call),
      'DELETE /pulls/(\\d+)/reviews/(\\d+)': (number: string, id: string) => {
        const item = pr(number);
        const draft = found(
          item.reviews.find((one) => one.id === Number(id) && one.state === 'PENDING' && one.author === user),
          422,
        );
        item.reviews = item.reviews.filter((one) => one !== draft);
        item.remarks = item.remarks.filter((one) => one.review !== draft.id);
        return reviewJson(repo, item, draft);
      },
      'GET /pulls/(\\d+)/comments': (number: string) => inline(number, ({ state }) => state !== 'PENDING'),
      'GET /pulls/(\\d+)/reviews/(\\d+)/comments': (number: string, id: string) =>
        inline(number, (one) => one.id === Number(id)),
    };
  }

  function issueRoutes(repo: FakeRepo, call: Call) {
    const { json, user = '' } = call;
    const item = (number: string) => world.item(repo, number);
    const page = (items: unknown[]) => world.page(items, call, 30);
    const relabel = (number: string, names: string[], added: boolean) => {
      found(world.mayWrite(repo, user), 403, 'Must have push access');
      for (const name of names) world.relabel(repo, item(number), user, name, added);
      return { status: 200, body: issueJson(repo, item(number)).labels };
    };
    return {
      'GET /issues': () => page(listed(repo, call).map((one) => issueJson(repo, one))),
      'GET /issues/(\\d+)': (number: string) => issueJson(repo, item(number)),
      'GET /issues/(\\d+)/comments': (number: string) =>
        page(
          item(number)
            .remarks.filter(({ review }) => !review)
            .map((one) => remarkJson(repo, item(number), one)),
        ),
      'POST /issues/(\\d+)/comments': (number: string) =>
        remarkJson(repo, item(number), world.remark(repo, item(number), user, text(json.body))),
      'PATCH /issues/comments/(\\d+)': (id: string) => {
        const on = found(repo.items.find(({ remarks }) => remarks.some((one) => one.id === Number(id))));
        return remarkJson(
          repo,
          on,
          Object.assign(found(on.remarks.find((one) => one.id === Number(id))), { body: text(json.body) }),
        );
      },
      'GET /issues/(\\d+)/events': (number: string) =>
        page(
          item(number).events.map(({ id, label, added, actor, at }) => ({
            id,
            event: added ? 'labeled' : 'unlabeled',
            label: { name: label },
            actor: account(actor),
            created_at: seconds(at),
          })),
        ),
      'POST /issues/(\\d+)/labels': (number: string) => relabel(number, json.labels, true),
      'DELETE /issues/(\\d+)/labels/([^/]+)': (number: string, name: string) =>
        relabel(number, [found(item(number).labels.includes(name) && name)], false),
      'GET /collaborators/([^/]+)/permission': (login: string) => ({
        permission: world.role(repo, login) ?? (repo.isPrivate ? 'none' : 'read'),
      }),
    };
  }

  function codeRoutes(repo: FakeRepo, call: Call) {
    const { git } = repo;
    const ref = call.query.get('ref') ?? 'main';
    function content(path: string) {
      const bytes = git.blob(ref, path);
      if (!bytes)
        return found(git.resolve(ref) !== undefined && git.tree(ref, true).some((entry) => entry.path === path) && []);
      if (call.headers.accept?.includes('raw')) return { status: 200, body: bytes };
      const isLarge = bytes.length > 1024 * 1024;
      return {
        type: 'file',
        path,
        size: bytes.length,
        encoding: isLarge ? 'none' : 'base64',
        content: isLarge ? '' : bytes.toString('base64').replace(/.{60}/g, '$&\n'),
      };
    }
    return {
      'GET ': () => repoJson(repo),
      'GET /commits': () => [
        {
          sha: found(
            found(git.resolve('main'), 409, 'Git Repository is empty.') && git.resolve(call.query.get('sha') ?? 'main'),
          ),
        },
      ],
      'GET /contents/(.+)': content,
      'GET /readme': () =>
        content(
          found(
            git
              .tree(found(git.resolve(ref)), true)
              .find(({ path }) => /^(docs\/|\.github\/)?readme(\.\w+)?$/i.test(path)),
          ).path,
        ),
      'GET /git/trees/(\\w+)': (sha: string) => {
        const isRecursive = call.query.has('recursive');
        found(git.has(sha));
        const tree = git.tree(sha, isRecursive);
        return {
          sha,
          tree: isRecursive ? tree.slice(0, rules.tree) : tree,
          truncated: isRecursive && tree.length > rules.tree,
        };
      },
      'GET /branches': () =>
        world.page(
          git.branches().map(({ name, sha }) => ({ name, commit: { sha } })),
          call,
          30,
        ),
      'GET /compare/(\\w+)\\.\\.\\.(\\w+)': (base: string, head: string) => ({
        merge_base_commit: { sha: git.diff(base, head).mergeBase },
      }),
    };
  }

  function search(call: Call) {
    const recent = searches.filter((at) => at > Date.now() - 60_000);
    const reset = String(Math.ceil(((recent[0] ?? 0) + 60_000) / 1000));
    if (recent.length >= (call.user ? 30 : 10))
      throw new Stop(403, 'API rate limit exceeded', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': reset });
    searches.push(Date.now());
    found(
      (Number(call.query.get('page') ?? 1) - 1) * Number(call.query.get('per_page') ?? 30) < 1000,
      422,
      'Only the first 1000 search results are available',
    );
    const terms = found(
      call.query
        .get('q')
        ?.toLowerCase()
        .match(/(?:"[^"]*"|\S)+/g) ?? undefined,
      422,
    ).map((term) => term.replaceAll('"', ''));
    const items = world.repos
      .filter((repo) => !repo.isPrivate)
      .map(repoJson)
      .filter((repo) =>
        terms.every((term) => {
          const [, name, value = ''] = /^(\w+):(.*)/.exec(term) ?? [];
          if (name === 'language') return String(repo.language).toLowerCase() === value;
          if (name === 'stars')
            return Number(repo.stargazers_count) >= Number(value.replace(/\D/g, '')) + Number(/^>\d/.test(value));
          return (
            name !== undefined || `${repo.full_name} ${repo.description} ${repo.topics}`.toLowerCase().includes(term)
          );
        }),
      );
    if (call.query.get('sort') === 'stars')
      items.sort((a, b) => Number(b.stargazers_count) - Number(a.stargazers_count));
    const page = world.page(items, call, 30);
    return { ...page, body: { total_count: items.length, incomplete_results: false, items: page.body } };
  }

  function appRoutes({ headers }: Call) {
    const asApp = (answer: () => unknown) => () => {
      const [, signed = '', signature = ''] = /^Bearer (.+)\.(.+)$/.exec(headers.authorization ?? '') ?? [];
      found(
        rules.appKey && verify('RSA-SHA256', Buffer.from(signed), rules.appKey, Buffer.from(signature, 'base64url')),
        401,
        'A JSON web token could not be decoded',
      );
      return answer();
    };
    return {
      'GET /app': asApp(() => ({ slug: 'reviewer' })),
      'GET /app/installations': asApp(() => [{ id: 7 }]),
      'GET /repos/[^/]+/[^/]+/installation': asApp(() => ({ id: 7 })),
      'POST /app/installations/7/access_tokens': asApp(() => {
        const token = `ghs_1_${randomUUID()}`;
        world.tokens.set(token, 'reviewer[bot]');
        return { token, expires_at: new Date(Date.now() + rules.tokenMs).toISOString() };
      }),
    };
  }

  function api(call: Call) {
    const { method, path, user } = call;
    const routes = {
      ...appRoutes(call),
      'GET /user': () =>
        account(found(!found(user, 401).endsWith('[bot]') && user, 403, 'Resource not accessible by integration')),
      'POST /api/graphql': () => ({ status: 200, body: { data: { viewer: { login: user } } } }),
      'GET /search/repositories': () => search(call),
      '\\w+ /repos/([^/]+/[^/]+).*': (name: string) => {
        const repo = world.visible(name, user);
        return route(
          { ...codeRoutes(repo, call), ...issueRoutes(repo, call), ...pullRoutes(repo, call) },
          `${method} ${path.replace(/^(\/[^/]+){5}/, '')}`,
        );
      },
    };
    return route(routes, `${method} ${path.replace('/api/v3', '')}`);
  }

  function payload(happening: Happening): [string, object] {
    if (happening.what === 'push') return ['push', { ref: `refs/heads/${happening.branch}`, after: happening.sha }];
    const { repo, item, what } = happening;
    const more = { action: ACTIONS[what] ?? what, label: what === 'labeled' ? { name: happening.label } : undefined };
    if (what === 'commented')
      return [
        'issue_comment',
        { ...more, issue: issueJson(repo, item), comment: remarkJson(repo, item, happening.remark) },
      ];
    return item.kind === 'pr'
      ? ['pull_request', { ...more, pull_request: prJson(repo, item) }]
      : ['issues', { ...more, issue: issueJson(repo, item) }];
  }

  function webhook(happening: Happening, { secret, type }: FakeRepo['hooks'][number]) {
    const [name, fields] = payload(happening);
    const json = JSON.stringify({ ...fields, repository: repoJson(happening.repo), sender: account(happening.sender) });
    const body = type === 'form' ? String(new URLSearchParams({ payload: json })) : json;
    const headers = {
      'content-type': type === 'form' ? 'application/x-www-form-urlencoded' : 'application/json',
      'x-github-event': name,
      'x-github-delivery': randomUUID(),
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    };
    return { headers, body };
  }

  return { ...(await startFake(world, { itemUrl, api, webhook })), rules };
}
