// What earlier reviews of ours have said, read from their markers.
import type { StepContext } from '../../../engine/contract/index.ts';
import type { Note } from '../client.ts';
import { connectTarget } from '../connect.ts';
import { digest, marker, markersIn, withoutMarkers } from '../markers.ts';

/** `key` is the digest of the step's key, and `id` names a finding by its code. */
export const reviewMarker = (key: string, commit: string, base: string): string =>
  marker('review', key, commit, digest(base));
export const findingMarker = (key: string, commit: string, id: string): string => marker('finding', key, commit, id);

export function historyOf(notes: readonly Note[], key: string) {
  const published = notes.filter(({ draft }) => draft === undefined).sort((a, b) => a.at.localeCompare(b.at));
  return {
    reviews: published.flatMap((note) =>
      markersIn(note.body, 'review', key).map(([commit = '', base]) => ({ commit, base, note })),
    ),
    findings: published.flatMap((note) =>
      markersIn(note.body, 'finding', key).map(([commit = '', id = '']) => ({ commit, id, note })),
    ),
  };
}

export type History = ReturnType<typeof historyOf>;

export async function readReviews(args: { pr: string | number; key: string }, context: StepContext) {
  const { client, number, me } = await connectTarget(args.pr, context, 'pr');
  const login = await me();
  const { reviews, findings } = historyOf(login ? await client.notes(number, login) : [], digest(args.key));
  const base = reviews.length > 0 ? digest((await client.pr(number)).base_branch) : '';
  return {
    commits: reviews.map(({ commit }) => commit),
    last: reviews.findLast((review) => review.base === base)?.commit ?? '',
    findings: [...new Set(findings.map(({ note }) => note))].map(
      ({ path, body }) => `${path ? `${path}: ` : ''}${withoutMarkers(body)}`,
    ),
  };
}
