import type { Outcome, StepCall } from './interpreter/host.ts';
import type { Entry } from './journal.ts';

/** Arguments longer than this are journaled as their hash and their start. */
const JOURNALED_ARGS = 8192;

export function abridgedArgs(json: string, sha256: (text: string) => string): string {
  return json.length > JOURNALED_ARGS
    ? `sha256:${sha256(json)} ${json.slice(0, JOURNALED_ARGS / 4).toWellFormed()}`
    : json;
}

/** A step's arguments as the journal holds them. A hidden one leaves just enough of a digest to notice a change. */
export function recordedArgs({ args, writeOnly, passwords }: StepCall, sha256: (text: string) => string): string {
  // A password leaves none, since the digest would outlive it and could confirm a guess.
  const hidden = (value: unknown): unknown =>
    Object.values<unknown>(passwords ?? {}).includes(value)
      ? '[hidden]'
      : `[hidden:${sha256(JSON.stringify([value])).slice(0, 8)}]`;
  const conceal = (key: string, value: unknown): unknown => (writeOnly?.includes(key) ? hidden(value) : value);
  return abridgedArgs(JSON.stringify(args, writeOnly && conceal), sha256);
}

/** Journaled arguments without those digests, which could confirm a guess. */
export const shownArgs = (args: string): string => args.replace(/"\[hidden:\w{8}\]"/g, '"[hidden]"');

/** What a finished step gave, if its action and its arguments are unchanged. */
export function replayed(entry: Entry | undefined, action: string, args: string): Outcome | undefined {
  if (entry?.kind !== 'step' || entry.action !== action || entry.args !== args) return undefined;
  if (entry.status === 'succeeded')
    return { status: 'succeeded', output: entry.output ?? null, withheld: entry.withheld };
  return entry.status === 'failed' && entry.error ? { status: 'failed', error: entry.error } : undefined;
}
