import * as v from 'valibot';
import type { HookRequest } from '../../../engine/contract/index.ts';
import type { Repo } from '../address.ts';
import { read, words } from '../answers.ts';
import type { Sighting } from './event.ts';

export interface HookParser {
  /** The forge's own name for the event. */
  name(headers: HookRequest['headers'], payload: unknown): string;
  /** Both are empty for an event outside any repository. */
  repository(payload: unknown): { name: string; url: string };
  /** None for an event that is of no type of ours. */
  sightings(name: string, payload: unknown, repo: Repo): Sighting[];
}

export const isDraftTitle = (title: string): boolean => /^\s*((draft|wip):|\[(draft|wip)\]|\(draft\))/i.test(title);

/** All three forges word a push alike. A tag or a deleted branch is none. */
export function pushSighting(payload: unknown, sender: string): Sighting[] {
  const { ref, after: commit } = read(v.object({ ref: words, after: words }), payload);
  const branch = /^refs\/heads\/(.+)/.exec(ref)?.[1];
  return branch && /[^0]/.test(commit) ? [{ type: 'push', sender, push: { branch, commit } }] : [];
}
