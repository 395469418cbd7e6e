// How the GitHub fake writes things in its answers and webhooks.
import { createHmac, randomUUID } from 'node:crypto';
import type { FakeRepo, Happening, Item, Remark, Review, World } from './forge-world.ts';

const ACTIONS = { pushed: 'synchronize', ready: 'ready_for_review', commented: 'created' } as Record<string, string>;
export const seconds = (time: string) => time.replace(/\.\d+/, '');
export const account = (login: string) => ({ login, type: login.endsWith('[bot]') ? 'Bot' : 'User' });

export function githubJson(world: World) {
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

  return { itemUrl, repoJson, issueJson, prJson, remarkJson, reviewJson, webhook };
}
