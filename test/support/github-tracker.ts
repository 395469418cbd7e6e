// The GitHub fake's issues, pull requests and reviews.
import { type Call, type FakeRepo, found, type Item, now, type Review, Stop, type World } from './forge-world.ts';
import { account, githubJson, seconds } from './github-json.ts';

function text(body: unknown): string {
  if (typeof body !== 'string' || body.trim() === '') throw new Stop(422, 'Body cannot be blank');
  if (body.length > 65_536) throw new Stop(422, 'Body is too long (maximum is 65536 characters)');
  return body;
}

export function githubTracker(world: World, rules: { files: number; patches: number }) {
  const { issueJson, prJson, remarkJson, reviewJson } = githubJson(world);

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

  return { issueRoutes, pullRoutes };
}
