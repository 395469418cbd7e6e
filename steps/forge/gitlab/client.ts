import * as v from 'valibot';
import { invalidArguments } from '../../../engine/contract/index.ts';
import type { Kind, Repo } from '../address.ts';
import { count, many, read, time, words, yes } from '../answers.ts';
import type { Client, CodeClient, FileChange, Filter, PullClient, TrackerClient } from '../client.ts';
import { ForgeError, unless } from '../errors.ts';
import { sameName } from '../forges.ts';
import { all, filesUpTo, readmeAmong } from '../lists.ts';
import type { Send } from '../transport.ts';
import { type Gitbeaker, gitbeakerOver, pages } from './gitbeaker.ts';
import {
  commentFrom,
  issueFrom,
  issueShape,
  noteShape,
  prFrom,
  prShape,
  repoFrom,
  repoShape,
  username,
} from './shapes.ts';

const DEVELOPER = 30;
const MAINTAINER = 40;
const entryShape = v.object({ path: v.string(), type: v.string(), id: words });
const diffShape = v.object({
  old_path: v.string(),
  new_path: v.string(),
  diff: words,
  new_file: yes,
  deleted_file: yes,
});

const listing = ({ since }: Filter) => ({ orderBy: 'updated_at', sort: 'desc', updatedAfter: since }) as const;

function code(repo: Repo, api: Gitbeaker, send: Send): CodeClient {
  const { forge, name } = repo;
  const entries = (ref: string, more: { recursive?: boolean; path?: string }) =>
    pages(entryShape, (paging) => api.repositories.allRepositoryTrees(name, { ref, ...more, ...paging }));
  return {
    repo: async () => repoFrom(forge, read(repoShape, await api.projects.show(name, { license: true }))),
    async commit(ref) {
      const found = await unless([404], api.commits.all(name, { refName: ref || undefined, page: 1, perPage: 1 }));
      return read(many(v.object({ id: v.string() })), found)[0]?.id;
    },
    async bytes(path, commit, cap) {
      const file = `${encodeURIComponent(name)}/repository/files/${encodeURIComponent(path.toWellFormed())}`;
      return (
        await unless([404], send(`${forge.api_url}/projects/${file}/raw?ref=${encodeURIComponent(commit)}`, { cap }))
      )?.body;
    },
    readmePath: async (commit) => readmeAmong((await all(entries(commit, {}))).map(({ path }) => path)),
    async *tree(commit, folder) {
      for await (const { path, type, id } of entries(commit, {
        recursive: true,
        path: folder.slice(0, -1) || undefined,
      }))
        if (type === 'blob') yield { path, size: 0, id };
    },
    async *branches() {
      const shape = v.object({ name: v.string(), commit: v.object({ id: v.string() }) });
      for await (const branch of pages(shape, (paging) => api.branches.all(name, paging)))
        yield { name: branch.name, commit: branch.commit.id };
    },
    async search(search, sort, page, perPage) {
      const orderBy = sort === 'updated' ? 'last_activity_at' : 'star_count';
      const { body, headers } = await api.projects.requester.get('projects', {
        searchParams: { search, orderBy, page, perPage },
      });
      const repos = read(many(repoShape), body).map((raw) => repoFrom(forge, raw));
      // Past 10,000 matches, GitLab does not count them.
      return { repos, total: Number(headers['x-total'] ?? 10_000), incomplete: false };
    },
  };
}

async function notesOn({ name }: Repo, api: Gitbeaker, kind: Kind, number: number) {
  const notes = await all(pages(noteShape, (paging) => api.notes[kind].all(name, number, { sort: 'asc', ...paging })));
  return notes.filter(({ system }) => !system);
}

function tracker(repo: Repo, api: Gitbeaker): TrackerClient {
  const { name } = repo;
  const userNamed = async (login: string) =>
    read(many(v.object({ id: v.number() })), await api.users.all({ username: login }))[0];
  return {
    isPerson: async (login) => (await unless([403], userNamed(login))) !== undefined,
    login: async () => read(username, await api.users.showCurrentUser()),
    async permission(login) {
      const user = await userNamed(login);
      const member = user && (await unless([404], api.members.show(name, user.id, { includeInherited: true })));
      const level = member ? read(v.object({ access_level: v.number() }), member).access_level : 0;
      return level >= MAINTAINER ? 'admin' : level >= DEVELOPER ? 'write' : level > 0 ? 'read' : 'none';
    },
    async *issues(filter) {
      const state = ({ open: 'opened', closed: 'closed', all: undefined } as const)[filter.state];
      const query = { projectId: name, state, labels: filter.labels?.join() || undefined, ...listing(filter) };
      for await (const raw of pages(issueShape, (paging) => api.issue.all({ ...query, ...paging })))
        yield issueFrom(repo, raw);
    },
    issue: async (number) => issueFrom(repo, read(issueShape, await api.issue.show(number, { projectId: name }))),
    comments: async (kind, number) =>
      (await notesOn(repo, api, kind, number)).map((raw) => commentFrom(repo, kind, number, raw)),
    addComment: async (kind, number, body) =>
      commentFrom(repo, kind, number, read(noteShape, await api.notes[kind].create(name, number, body))),
    editComment: async (kind, number, id, body) =>
      commentFrom(repo, kind, number, read(noteShape, await api.notes[kind].edit(name, number, id, { body }))),
    async labelEvents(number) {
      const shape = v.object({
        id: count,
        action: words,
        user: username,
        created_at: time,
        label: v.nullish(v.object({ name: words })),
      });
      const events = await all(pages(shape, (paging) => api.labelEvents.all(name, number, paging)));
      return events.flatMap(({ id, action, user, created_at, label }) =>
        label ? [{ id, label: label.name, added: action === 'add', actor: user, at: created_at }] : [],
      );
    },
    async relabel(kind, number, add, remove) {
      if (add.some((label) => label.includes(',')))
        throw invalidArguments('On GitLab the name of a label cannot hold a comma.');
      await api[kind].edit(name, number, {
        addLabels: add.join() || undefined,
        removeLabels: remove.join() || undefined,
      });
    },
  };
}

/** An empty diff may be a collapsed one, so it does not mean that the file is unchanged. */
function changeFrom({ new_path, old_path, diff, new_file, deleted_file }: v.InferOutput<typeof diffShape>): FileChange {
  const status = new_file ? 'added' : deleted_file ? 'removed' : 'modified';
  return { path: new_path, oldPath: old_path, status, patch: diff.includes('@@ -') ? diff : undefined };
}

function pulls(repo: Repo, api: Gitbeaker): PullClient {
  const { name } = repo;
  const show = async (number: number) => read(prShape, await api.pr.show(name, number));
  return {
    async *prs(filter) {
      const query = {
        projectId: name,
        state: filter.state === 'open' ? ('opened' as const) : undefined,
        sourceBranch: filter.head,
        ...listing(filter),
      };
      for await (const raw of pages(prShape, (paging) => api.pr.all({ ...query, ...paging })))
        if (filter.state !== 'closed' || raw.state !== 'opened') yield prFrom(repo, raw);
    },
    pr: async (number) => prFrom(repo, await show(number)),
    openPr: async ({ head, base, title, body, draft }) =>
      prFrom(
        repo,
        read(prShape, await api.pr.create(name, head, base, draft ? `Draft: ${title}` : title, { description: body })),
      ),
    async changes({ number, head }, only) {
      const { diff_refs: refs, changes_count } = await show(number);
      if (refs?.head_sha !== head) return undefined;
      const diffs = pages(diffShape, (paging) => api.pr.allDiffs(name, number, paging));
      const files = (await filesUpTo(diffs, ({ new_path }) => new_path, only)).map(changeFrom);
      if (files.length === 0 && Number.parseInt(changes_count, 10) > 0) return undefined;
      return { files, isCut: changes_count.endsWith('+'), mergeBase: async () => refs.base_sha };
    },
    async notes(number, me) {
      const own = (await notesOn(repo, api, 'pr', number)).filter(({ author }) => sameName(author, me));
      return own.map((raw) => ({
        ...commentFrom(repo, 'pr', number, raw),
        at: raw.created_at,
        path: raw.position?.new_path,
      }));
    },
    // Draft notes would make one review of it, but publishing them also publishes whatever a person has drafted.
    reviewing: {
      by: 'thread',
      async start({ number, head }, { body, path, oldPath, line, oldLine }) {
        const refs = (await show(number)).diff_refs;
        if (refs?.head_sha !== head) throw new ForgeError(409, 'The merge request has a newer commit.');
        const position = {
          position_type: 'text',
          ...refs,
          new_path: path,
          old_path: oldPath,
          new_line: line,
          old_line: oldLine,
        };
        // Gitbeaker's own method sends a form, in which it cuts a path at its first ampersand.
        const posted = await api.pr.requester.post(
          `projects/${encodeURIComponent(name)}/merge_requests/${number}/discussions`,
          { body: { body, position } },
        );
        const [note] = read(v.object({ notes: v.tupleWithRest([noteShape], v.unknown()) }), posted.body).notes;
        return commentFrom(repo, 'pr', number, note).url;
      },
    },
  };
}

export function clientFor(repo: Repo, send: Send): Client {
  const api = gitbeakerOver(repo.forge, send);
  return { ...code(repo, api, send), ...tracker(repo, api), ...pulls(repo, api) };
}
