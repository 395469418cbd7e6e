import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext } from 'playwright-core';
import { codeOf, type ProjectContext, StepError } from '../../../engine/contract/index.ts';
import { PROFILE_NAME, THROWAWAY } from '../config.ts';

/** A holder renews its lock every second, so one that is this old belongs to a dead process. */
const STALE_MS = 10_000;
const POLL_MS = 100;

export function profileDir({ stateDir }: ProjectContext, name: string): string {
  if (new RegExp(PROFILE_NAME).test(name) && name !== THROWAWAY) return join(stateDir, 'browser', 'profiles', name);
  const message = `"${name}" cannot be a profile's name. Use lower-case letters, digits, - and _, and not "${THROWAWAY}".`;
  throw new StepError('invalid_profile', message, { permanent: true });
}

function readOr(file: string, fallback: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return fallback;
  }
}

export interface Claim {
  owner: string;
  signal: AbortSignal;
  /** Told once for each holder that has to finish first. */
  onWait?(holder: string): void;
}

/** Waits until no other process has the profile, and gives the function that lets it go. */
export async function lockProfile(dir: string, { owner, signal, onWait }: Claim): Promise<() => Promise<void>> {
  const { lock } = (await import('proper-lockfile')).default;
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  for (let told = ''; ; await sleep(POLL_MS, undefined, { signal })) {
    try {
      // If a stalled process loses this lock, Chromium's own still keeps a second browser out.
      const release = await lock(dir, { stale: STALE_MS, update: 1000, onCompromised: () => {} });
      writeFileSync(`${dir}.holder`, `${owner} in process ${process.pid}`);
      return () => release().catch(() => {});
    } catch (error) {
      if (codeOf(error) !== 'ELOCKED') throw error;
      const holder = readOr(`${dir}.holder`, '');
      if (holder && holder !== told) onWait?.(holder);
      told = holder;
    }
  }
}

/**
 * Chromium forgets cookies without an expiry when it closes, and many logins are such cookies. This puts back the
 * profile's own, and gives the function that saves them again.
 */
export async function keepSessionCookies(browser: BrowserContext, dir: string): Promise<() => Promise<void>> {
  const { default: writeAtomically } = await import('write-file-atomic');
  const file = join(dir, 'session-cookies.json');
  let saved = readOr(file, '[]');
  await browser.addCookies(JSON.parse(saved));
  return async () => {
    const now = JSON.stringify((await browser.cookies()).filter(({ expires }) => expires === -1));
    if (now === saved) return;
    await writeAtomically(file, now, { mode: 0o600 });
    saved = now;
  };
}
