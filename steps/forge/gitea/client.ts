import * as v from 'valibot';
import { encodePath, type Repo } from '../address.ts';
import { many, read, time, words } from '../answers.ts';
import type { Client, CodeClient, PullClient, TrackerClient } from '../client.ts';
import { unless } from '../errors.ts';
import { sameName } from '../forges.ts';
import {
  commonCode,
  commonTracker,
  filesIn,
  inlineShape,
  ownNotes,
  pullsBy,
  treeShape,
  wholeReviews,
} from '../github/common.ts';
import { type Rest, restFor } from '../github/rest.ts';
import { issueFrom, issueShape, login, prFrom, prShape, repoFrom, repoShape } from '../github/shapes.ts';
import { all, readmeAmong } from '../lists.ts';
import type { Send } from '../transport.ts';
import { permission } from './permission.ts';
import { splitDiff } from './split-diff.ts';

const labelShape = v.object({ id: v.number(), name: v.string() });

function code(rest: Rest): CodeClient {
  return {
    ...commonCode(rest, (path, ref) => rest.url(`/raw/${encodePath(path)}`, { ref })),
    async several(files, ref) {
      const shape = v.nullable(v.object({ path: v.string(), type: words, content: v.nullish(v.string()) }));
      const found = await rest.get(many(shape), '/file-contents', { ref, body: JSON.stringify({ files }) });
      return new Map(
        found.flatMap((one) =>
          one?.type === 'file' && one.content ? [[one.path, Buffer.from(one.content, 'base64')]] : [],
        ),
      );
    },
    readmePath: async (commit) =>
      readmeAmong((await rest.get(treeShape, `/git/trees/${commit}`)).tree.map(({ path }) => path)),
    async *tree(commit) {
      for (let page = 1, more = true; more; page++) {
        const { tree, truncated } = await rest.get(treeShape, `/git/trees/${commit}`, { recursive: true, page });
        yield* filesIn(tree);
        more = truncated === true && tree.length > 0;
      }
    },
    async search(term, sort, page, limit) {
      const order = sort === 'best-match' ? {} : { sort, order: 'desc' };
      const { data, headers } = await rest.octokit.request('GET /repos/search?q={term}', {
        term,
        includeDesc: true,
        page,
        limit,
        ...order,
      });
      const repos = read(v.object({ data: many(repoShape) }), data).data.map((raw) => repoFrom(rest.repo.forge, raw));
      return { repos, total: Number(headers['x-total-count'] ?? repos.length), incomplete: false };
    },
  };
}

async function relabel(rest: Rest, number: number, add: string[], remove: string[]): Promise<void> {
  const path = `/issues/${number}/labels`;
  const attach = async (labels: string[]) => read(many(labelShape), await rest.write('POST', path, { labels }));
  const present = add.length > 0 ? await attach(add) : await rest.get(many(labelShape), path);
  // Gitea passes over a name that it does not know, without a word.
  const unknown = add.filter((name) => !present.some((label) => sameName(label.name, name)));
  const known = unknown.length > 0 ? await all(rest.pages(labelShape, '/labels')) : [];
  for (const name of unknown) {
    const label =
      known.find((one) => sameName(one.name, name)) ??
      read(labelShape, await rest.write('POST', '/labels', { name, color: '#ededed' }));
    await attach([label.name]);
  }
  for (const { id, name } of present) if (remove.includes(name)) await rest.write('DELETE', `${path}/${id}`);
}

function tracker(rest: Rest): TrackerClient & Pick<PullClient, 'pr'> {
  return {
    ...commonTracker(rest),
    login: async () => read(login, (await rest.octokit.users.getAuthenticated()).data),
    permission: (user) => permission(rest, user),
    async *issues({ state, since }) {
      for await (const raw of rest.pages(issueShape, '/issues', { state, since, type: 'issues' }))
        yield issueFrom(rest.repo, raw);
    },
    async labelEvents(number) {
      const shape = v.object({
        id: v.number(),
        body: words,
        user: login,
        created_at: time,
        label: v.nullish(labelShape),
      });
      return (await all(rest.pages(shape, `/issues/${number}/timeline`))).flatMap(
        ({ id, body, user, created_at, label }) =>
          label ? [{ id, label: label.name, added: body === '1', actor: user, at: created_at }] : [],
      );
    },
    relabel: (_kind, number, add, remove) => relabel(rest, number, add, remove),
  };
}

function pulls(rest: Rest): Omit<PullClient, 'pr'> {
  return {
    prs: (filter) => pullsBy(rest, filter, { sort: 'recentupdate' }),
    async openPr({ draft, title, ...request }) {
      return prFrom(
        rest.repo,
        read(prShape, await rest.write('POST', '/pulls', { ...request, title: draft ? `WIP: ${title}` : title })),
      );
    },
    async changes({ number, head }) {
      // The diff is that of this ref, which follows a push only after a moment.
      const refs = many(v.object({ object: v.object({ sha: v.string() }) }));
      if ((await unless([404], rest.get(refs, `/git/refs/pull/${number}/head`)))?.[0]?.object.sha !== head)
        return undefined;
      const { body } = await rest.send(rest.url(`/pulls/${number}.diff`));
      return {
        files: splitDiff(body.toString()),
        isCut: false,
        mergeBase: async () => (await rest.get(prShape, `/pulls/${number}`)).merge_base,
      };
    },
    notes: (number, me) =>
      ownNotes(rest, number, me, async (reviews) => {
        const found = [];
        for (const { id, comments_count } of reviews)
          if (comments_count > 0)
            found.push(...(await rest.get(many(inlineShape), `/pulls/${number}/reviews/${id}/comments`)));
        return found;
      }),
    reviewing: wholeReviews(rest, (line) => ({ new_position: line })),
  };
}

export function clientFor(repo: Repo, send: Send): Client {
  const rest = restFor(repo, send);
  return { ...code(rest), ...tracker(rest), ...pulls(rest) };
}
