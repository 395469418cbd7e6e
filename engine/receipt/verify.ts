import { readFileSync } from 'node:fs';
import { sha256 } from '../contract/hash.ts';
import { relocated } from '../project/folders.ts';
import type { RunRow } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { codeOf } from '../values/errors.ts';
import { brief, canonical, isObject, type Json, type JsonObject, member } from '../values/json.ts';
import { portablePath, receiptOf } from './receipt.ts';

export type Difference = { at: string; message: string };

const SHOWN = 70;

/** A list's items by the step or file that they are about, so that one missing item does not shift all later ones. */
function byName(items: readonly Json[]): Map<string, Json> {
  const named = new Map<string, Json>();
  items.forEach((item, index) => {
    const name = isObject(item) ? (item.path ?? item.step) : undefined;
    const key = typeof name === 'string' ? name : String(index);
    named.set(named.has(key) ? `${key} #${index}` : key, item);
  });
  return named;
}

function compareLists(at: string, given: readonly Json[], actual: readonly Json[]): Difference[] {
  const [theirs, ours] = [byName(given), byName(actual)];
  const found = [...new Set([...ours.keys(), ...theirs.keys()])].flatMap((name) =>
    compare(`${at}[${name}]`, theirs.get(name), ours.get(name)),
  );
  const isReordered = found.length === 0 && canonical([...theirs.keys()]) !== canonical([...ours.keys()]);
  return isReordered ? [{ at, message: 'The receipt has them in another order than the journal.' }] : found;
}

function compare(at: string, given: Json | undefined, actual: Json | undefined): Difference[] {
  if (given === actual) return [];
  if (given === undefined) return [{ at, message: 'The journal has it, and the receipt does not.' }];
  if (actual === undefined) return [{ at, message: 'The receipt has it, and the journal does not.' }];
  if (Array.isArray(given) && Array.isArray(actual)) return compareLists(at, given, actual);
  if (!isObject(given) || !isObject(actual))
    return [{ at, message: `The receipt says ${brief(given, SHOWN)}, and the journal gives ${brief(actual, SHOWN)}.` }];
  return Object.keys({ ...actual, ...given }).flatMap((key) =>
    compare(at === '' ? key : `${at}.${key}`, member(given, key), member(actual, key)),
  );
}

function fileProblem(path: string, recorded: string): string | undefined {
  try {
    return sha256(readFileSync(path)) === recorded ? undefined : `${path} has changed since the run.`;
  } catch (error) {
    return `${path} ${codeOf(error) === 'ENOENT' ? 'is gone' : `cannot be read (${codeOf(error)})`}.`;
  }
}

function changedArtifacts(store: Store, run: RunRow): Difference[] {
  // A file that several steps wrote is held to what the last of them saw.
  const latest = new Map(
    store
      .entries(run)
      .all()
      .filter(({ artifacts }) => artifacts)
      .sort((a, b) => (a.endedAt ?? 0) - (b.endedAt ?? 0))
      .flatMap(({ path: step, artifacts = [] }) => artifacts.map((file) => [file.path, { step, ...file }] as const)),
  );
  return [...latest.values()].flatMap(({ step, path, sha256: recorded }) => {
    const message = fileProblem(relocated(store.dir, path), recorded);
    return message ? [{ at: `steps[${step}].artifacts[${portablePath(store, run, path)}]`, message }] : [];
  });
}

/** Where a receipt differs from the run's journal, and which of the run's files no longer have their hash. */
export function verifyReceipt(store: Store, run: RunRow, given: JsonObject): Difference[] {
  const actual = receiptOf(store, run);
  const found = compare('', given, actual);
  // The hash of the whole follows from any other difference, and would say nothing new.
  const telling = found.length > 1 ? found.filter(({ at }) => at !== 'sha256') : found;
  const plan =
    actual.plan_sha256 === run.plan ? [] : [{ at: 'plan', message: 'The stored plan is not the one that ran.' }];
  return [...telling, ...plan, ...changedArtifacts(store, run)];
}
