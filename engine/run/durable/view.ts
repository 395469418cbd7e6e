import type { Effect } from '../../contract/step.ts';
import type { Failure } from '../../values/errors.ts';
import type { Json } from '../../values/json.ts';
import type { Artifact, Entry, EntryStatus } from '../journal.ts';
import { shownArgs } from '../replay.ts';

/** A step as the command line and the API show it. */
export type StepView = {
  path: string;
  action: string;
  name?: string;
  status: EntryStatus;
  effect?: Effect;
  started_at: string;
  ended_at: string | null;
  /** For large arguments, their hash and their start as text. */
  args?: Json;
  output?: Json;
  error?: Pick<Failure, 'code' | 'message'>;
  reason?: string;
  tokens?: number;
  artifacts?: Artifact[];
};

/** Steps and groups. The other entries are the engine's own records. */
export const isShown = ({ kind, path }: Entry): boolean => (kind === 'step' || kind === 'note') && !path.includes('!');

export const isoTime = (time: number | null | undefined): string | null =>
  time === null || time === undefined ? null : new Date(time).toISOString();

export function viewOf({
  path,
  action = '',
  name,
  status,
  effect,
  args,
  output,
  error,
  reason,
  tokens,
  artifacts,
  startedAt,
  endedAt,
}: Entry): StepView {
  return {
    path,
    action,
    name,
    status,
    effect,
    started_at: new Date(startedAt).toISOString(),
    ended_at: isoTime(endedAt),
    args: args && (args.startsWith('sha256:') ? shownArgs(args) : JSON.parse(shownArgs(args))),
    output,
    error: error && { code: error.code, message: error.message },
    reason,
    tokens,
    artifacts,
  };
}
