import * as v from 'valibot';
import { encodePath, type Repo } from '../address.ts';
import { count, many, read, time, words, yes } from '../answers.ts';
import type { Client, CodeClient, FileChange, PullClient, TrackerClient, TreeFile } from '../client.ts';
import { unless } from '../errors.ts';
import { all, filesUpTo } from '../lists.ts';
import type { Send } from '../transport.ts';
import {
  collaboratorRole,
  commonCode,
  commonTracker,
  filesIn,
  inlineShape,
  ownNotes,
  pullsBy,
  treeShape,
  wholeReviews,
} from './common.ts';
import { type Rest, restFor } from './rest.ts';
import { issueFrom, issueShape, login, prFrom, prShape, repoFrom, repoShape } from './shapes.ts';

const NEWEST_FIRST = { sort: 'updated', direction: 'desc' };
const fileShape = v.object({
  filename: v.string(),
  previous_filename: words,
  status: words,
  patch: v.nullish(v.string()),
});

/** A tree that is too large for one answer is read a level at a time. */
async function* filesBelow(rest: Rest, sha: string, prefix: string, folder: string): AsyncIterable<TreeFile> {
  const whole = await rest.get(treeShape, `/git/trees/${sha}`, { recursive: 1 });
  const { tree } = whole.truncated ? await rest.get(treeShape, `/git/trees/${sha}`) : whole;
  yield* filesIn(tree, prefix);
  for (const entry of whole.truncated ? tree : []) {
    const inner = `${prefix}${entry.path}/`;
    if (entry.type === 'tree' && (inner.startsWith(folder) || folder.startsWith(inner)))
      yield* filesBelow(rest, entry.sha, inner, folder);
  }
}

async function several(rest: Rest, paths: readonly string[], commit: string): Promise<Map<string, Buffer>> {
  const [owner, name] = rest.repo.name.split('/');
  const declared = paths.map((_, at) => `$f${at}: String!`);
  const fields = paths.map((_, at) => `f${at}: object(expression: $f${at}) { ... on Blob { text byteSize } }`);
  const answer = await rest.octokit.graphql(
    `query($owner: String!, $name: String!, ${declared.join(', ')}) { repository(owner: $owner, name: $name) { ${fields.join(' ')} } }`,
    { owner, name, ...Object.fromEntries(paths.map((path, at) => [`f${at}`, `${commit}:${path}`])) },
  );
  const blob = v.nullable(v.object({ text: v.nullish(v.string()), byteSize: count }));
  const { repository } = read(v.object({ repository: v.record(v.string(), blob) }), answer);
  return new Map(
    paths.flatMap((path, at) => {
      const { text, byteSize } = repository[`f${at}`] ?? {};
      // The size differs where the text was cut or is not UTF-8.
      return typeof text === 'string' && Buffer.byteLength(text) === byteSize ? [[path, Buffer.from(text)]] : [];
    }),
  );
}

function code(rest: Rest): CodeClient {
  return {
    ...commonCode(rest, (path, ref) => rest.url(`/contents/${encodePath(path)}`, { ref })),
    several: (paths, commit) => several(rest, paths, commit),
    readmePath: async (ref) =>
      (await unless([404], rest.get(v.object({ path: v.string() }), '/readme', { ref })))?.path,
    tree: (commit, folder) => filesBelow(rest, commit, '', folder),
    async search(term, sort, page, size) {
      // As a parameter named q, the plus signs of "c++" would be sent unescaped and read as spaces.
      const { data } = await rest.octokit.request('GET /search/repositories?q={term}', {
        term,
        page,
        per_page: size,
        ...(sort !== 'best-match' && { sort }),
      });
      const found = read(v.object({ items: many(repoShape), total_count: count, incomplete_results: yes }), data);
      return {
        repos: found.items.map((raw) => repoFrom(rest.repo.forge, raw)),
        total: found.total_count,
        incomplete: found.incomplete_results,
      };
    },
  };
}

function tracker(rest: Rest): TrackerClient & Pick<PullClient, 'pr'> {
  return {
    ...commonTracker(rest),
    async login() {
      const user = await unless([403], rest.octokit.users.getAuthenticated());
      // An installation's token, such as that of Actions, has no user, but GraphQL names its bot.
      return user
        ? read(login, user.data)
        : read(v.object({ viewer: login }), await rest.octokit.graphql('{ viewer { login } }')).viewer;
    },
    permission: (user) => collaboratorRole(rest, user),
    async *issues({ state, since = '', labels = [] }) {
      const query = { state, labels: labels.filter((name) => !name.includes(',')).join(), ...NEWEST_FIRST };
      for await (const raw of rest.pages(issueShape, '/issues', query)) {
        if (raw.updated_at < since) return;
        if (!raw.pull_request) yield issueFrom(rest.repo, raw);
      }
    },
    async labelEvents(number) {
      const shape = v.object({
        id: count,
        event: words,
        actor: login,
        created_at: time,
        label: v.nullish(v.object({ name: words })),
      });
      return (await all(rest.pages(shape, `/issues/${number}/events`))).flatMap(
        ({ id, event, actor, created_at, label }) =>
          label ? [{ id, label: label.name, added: event === 'labeled', actor, at: created_at }] : [],
      );
    },
    async relabel(_kind, number, labels, remove) {
      if (labels.length > 0) await rest.write('POST', `/issues/${number}/labels`, { labels });
      for (const name of remove)
        await unless([404], rest.write('DELETE', `/issues/${number}/labels/${encodeURIComponent(name)}`));
    },
  };
}

function changeFrom({ filename, previous_filename, status, patch }: v.InferOutput<typeof fileShape>): FileChange {
  return {
    path: filename,
    oldPath: previous_filename || filename,
    status: status === 'added' || status === 'removed' ? status : 'modified',
    patch: patch ?? undefined,
  };
}

function pulls(rest: Rest): Omit<PullClient, 'pr'> {
  const [owner] = rest.repo.name.split('/');
  return {
    prs: (filter) => pullsBy(rest, filter, { ...NEWEST_FIRST, head: filter.head && `${owner}:${filter.head}` }),
    openPr: async (request) => prFrom(rest.repo, read(prShape, await rest.write('POST', '/pulls', request))),
    // The list of files serves ten times as many as the diff itself, which is refused past 300.
    async changes({ number, head }, only) {
      const [files, { base, changed_files }] = await Promise.all([
        filesUpTo(rest.pages(fileShape, `/pulls/${number}/files`), ({ filename }) => filename, only),
        rest.get(prShape, `/pulls/${number}`),
      ]);
      const compared = v.object({ merge_base_commit: v.object({ sha: v.string() }) });
      return {
        files: files.map(changeFrom),
        isCut: files.length < changed_files,
        mergeBase: async () =>
          (await rest.get(compared, `/compare/${base.sha}...${head}`, { per_page: 1 })).merge_base_commit.sha,
      };
    },
    notes: (number, me) =>
      ownNotes(rest, number, me, async (reviews) => {
        const drafts = reviews.filter(({ state }) => state === 'PENDING').map(({ id }) => `/reviews/${id}/comments`);
        return (
          await Promise.all(
            ['/comments', ...drafts].map((path) => all(rest.pages(inlineShape, `/pulls/${number}${path}`))),
          )
        ).flat();
      }),
    reviewing: wholeReviews(rest, (line) => ({ line, side: 'RIGHT' })),
  };
}

export function clientFor(repo: Repo, send: Send): Client {
  const rest = restFor(repo, send);
  return { ...code(rest), ...tracker(rest), ...pulls(rest) };
}
