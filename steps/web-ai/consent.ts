import { mkdir, readFile, rm, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeAtomically from 'write-file-atomic';
import { sha256 } from '../../engine/contract/hash.ts';
import { type ProjectContext, StepError } from '../../engine/contract/index.ts';
import type { Site } from './site-schema.ts';
import { originOf } from './sites.ts';

/** Raise it with every change of meaning in the statement: that voids every earlier yes. */
export const STATEMENT_VERSION = 1;

export function statementFor(site: Site): string {
  return `Before Tidegate automates ${site.name} (${originOf(site)}), statement ${STATEMENT_VERSION}:

- This is unofficial automation. The site does not offer or support it, and it may break at any time.
- The site's terms may forbid automated use. Reading and keeping to them is up to you.
- Tidegate acts in your signed-in session. The site may limit, suspend or close your account.
- What is sent leaves this machine, and the site may keep it, publish it or train on it. The scan for
  credentials can miss some, and does not know what else is confidential.
- Tidegate does not get round limits, logins or checks for humans. You deal with those yourself.

Your yes holds for all your projects on this machine, until you revoke it.`;
}

export type Consent = { state: 'given'; by: string; at: string } | { state: 'missing' | 'outdated' };

/** The address is part of the name, so a project that points a site elsewhere does not inherit its consent. */
export const identityOf = (site: Site): string => `${site.name}-${sha256(originOf(site)).slice(0, 8)}`;

const fileOf = (site: Site, { homeDir }: ProjectContext): string =>
  join(homeDir, 'consent', `${identityOf(site)}.json`);

/** A real record carries this modification time. No step that writes a file can set one, so its copy is no yes. */
const STAMP = new Date('2001-01-01T00:00:00Z');

export async function consentOf(site: Site, context: ProjectContext): Promise<Consent> {
  try {
    const file = fileOf(site, context);
    const { statement, by, at } = JSON.parse(await readFile(file, 'utf8'));
    if (statement !== STATEMENT_VERSION) return { state: 'outdated' };
    const isReal = (await stat(file)).mtimeMs === STAMP.getTime();
    return isReal ? { state: 'given', by: String(by), at: String(at) } : { state: 'missing' };
  } catch {
    // A record that cannot be read is no yes.
    return { state: 'missing' };
  }
}

export function describeConsent(consent: Consent): string {
  if (consent.state === 'given') return `given by ${consent.by} on ${consent.at.slice(0, 10)}`;
  return consent.state === 'outdated' ? 'given for an earlier statement' : 'not given';
}

/** Only the command, at a terminal, and the console's panel call this. */
export async function grantConsent(site: Site, by: string, context: ProjectContext): Promise<void> {
  const file = fileOf(site, context);
  const record = { origin: originOf(site), statement: STATEMENT_VERSION, by, at: new Date().toISOString() };
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeAtomically(file, JSON.stringify(record), { mode: 0o600 });
  await utimes(file, STAMP, STAMP);
}

export const revokeConsent = (site: Site, context: ProjectContext): Promise<void> =>
  rm(fileOf(site, context), { force: true });

export async function requireConsent(site: Site, context: ProjectContext): Promise<void> {
  const consent = await consentOf(site, context);
  if (consent.state === 'given') return;
  throw new StepError(
    'consent_required',
    `Consent to automate ${site.name} at ${originOf(site)} is ${consent.state === 'outdated' ? 'out of date' : 'missing'}. A person gives it with "tidegate consent ${site.name}". The site "manual" needs none.`,
    { permanent: true },
  );
}
