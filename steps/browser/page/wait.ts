import { setTimeout as sleep } from 'node:timers/promises';
import { invalidArguments, parseDuration, type StepContext } from '../../../engine/contract/index.ts';
import { onPage, type PageStep } from '../run/step.ts';
import type * as steps from '../steps/reading.ts';
import type { Args, Target } from '../steps/shapes.ts';
import { arrived } from './settle.ts';
import { describe, matchNow, poll, staleRef, targetOf } from './target.ts';

/** The URL holds the pattern's parts in order, with anything at each `*`. */
function fits(url: string, pattern: string): boolean {
  let at = 0;
  return pattern.split('*').every((part) => {
    const found = url.indexOf(part, at);
    at = found + part.length;
    return found >= 0;
  });
}

async function forTarget(step: PageStep, target: Target, isWanted: boolean): Promise<void> {
  const isThere = async (): Promise<boolean> => {
    const match = await matchNow(step.tab, target);
    if (target.ref === undefined) return match !== undefined;
    if (!match && isWanted) throw staleRef(target.ref);
    return (await match?.locator.isVisible()) ?? false;
  };
  if (await poll(step, async () => (await isThere()) === isWanted || undefined)) return;
  throw step.timedOut(`The ${describe(target)} did not ${isWanted ? 'appear' : 'go away'}`);
}

export function wait({ url, time, gone, timeout, ...args }: Args<typeof steps.waitInput>, context: StepContext) {
  const target = targetOf(args);
  if (!target && url === undefined && time === undefined)
    throw invalidArguments('Say what to wait for: a target, "url" or "time".');
  const extraMs = parseDuration(time ?? '0ms') ?? 0;
  if (extraMs > 86_400_000)
    throw invalidArguments('"time" is at most 1d. For a longer wait, use sleep and open the page again.');
  return onPage(context, { needs: 'page', timeout, extraMs }, async (step) => {
    const { page } = step.tab;
    if (url !== undefined && !(await poll(step, () => fits(page.url(), url) !== gone || undefined)))
      throw step.timedOut(`The URL is ${step.tab.url}, and did not ${gone ? 'leave' : 'reach'} "${url}"`);
    if (target) await forTarget(step, target, !gone);
    await arrived(step.tab, step.limits);
    if (extraMs > 0) await sleep(extraMs, undefined, { signal: step.signal });
    step.tab.caused = new WeakSet();
    return {};
  });
}
