import { createRequesterFn } from '@gitbeaker/requester-utils';
import {
  Branches,
  Commits,
  IssueLabelEvents,
  IssueNotes,
  Issues,
  MergeRequestNotes,
  MergeRequests,
  ProjectMembers,
  Projects,
  Repositories,
  Users,
} from '@gitbeaker/rest';
import * as v from 'valibot';
import { many, read, readJson } from '../answers.ts';
import type { Forge } from '../forges.ts';
import type { Send } from '../transport.ts';

const bodyShape = v.union([v.array(v.record(v.string(), v.unknown())), v.record(v.string(), v.unknown())]);
const PAGE = 100;

/** Gitbeaker's own requester would send a write ten times over after a 502. */
export function gitbeakerOver(forge: Forge, send: Send) {
  const requesterFn = createRequesterFn(
    async (_resource, options) => options,
    async (endpoint, { prefixUrl, searchParams, method, headers, body } = {}) => {
      const path = `${String(prefixUrl).replace(/^.*?\/api\/v4/, '')}/${endpoint}`.replace(/\/{2,}/g, '/');
      const call = read(
        v.object({ method: v.string(), headers: v.record(v.string(), v.string()), body: v.optional(v.string()) }),
        { method, headers, body },
      );
      const answer = await send(`${forge.api_url}${path}${searchParams ? `?${searchParams}` : ''}`, call);
      return { ...answer, body: readJson(bodyShape, answer.body) };
    },
  );
  const options = { host: forge.url, requesterFn, rateLimits: {} };
  return {
    branches: new Branches(options),
    commits: new Commits(options),
    repositories: new Repositories(options),
    projects: new Projects(options),
    members: new ProjectMembers(options),
    users: new Users(options),
    issue: new Issues(options),
    pr: new MergeRequests(options),
    labelEvents: new IssueLabelEvents(options),
    notes: { issue: new IssueNotes(options), pr: new MergeRequestNotes(options) },
  };
}

export type Gitbeaker = ReturnType<typeof gitbeakerOver>;

/** Asks for each page only when it is needed. */
export async function* pages<S extends v.GenericSchema>(
  shape: S,
  ask: (paging: { page: number; perPage: number; showExpanded: true }) => Promise<unknown>,
): AsyncIterable<v.InferOutput<S>> {
  const answer = v.object({ data: many(shape), paginationInfo: v.object({ next: v.nullable(v.number()) }) });
  for (let page: number | null = 1; page !== null; ) {
    const found: v.InferOutput<typeof answer> = read(answer, await ask({ page, perPage: PAGE, showExpanded: true }));
    yield* found.data;
    page = found.paginationInfo.next;
  }
}
