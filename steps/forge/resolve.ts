// Turns what people type into a repository, an issue or a pull request on a known forge.

import { existsSync } from 'node:fs';
import { brief, invalidArguments, type ProjectContext, repos, StepError } from '../../engine/contract/index.ts';
import { asUrl, isRepoName, type Kind, locate, type Repo, type Target } from './address.ts';
import { type Forge, forgesOf, hostOf, sameName } from './forges.ts';

const LONGEST_URL = 4096;
const NOUNS = { pr: 'pull request', issue: 'issue', any: 'issue or pull request' };

/** Drops what chat programs, shells and sentences put around a link. */
const cleaned = (text: string): string =>
  text
    .slice(0, LONGEST_URL)
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .trim()
    .replace(/^["'<(]+|["'>).,;]{1,4}$/g, '');

function onKnownForge(url: URL, forges: readonly Forge[]): Repo | Target {
  const found = locate(url, forges);
  if (found) return found;
  if (forges.some((forge) => hostOf(forge) === url.host))
    throw invalidArguments(
      `${url.origin}${url.pathname} is not the address of a repository, an issue or a pull request.`,
    );
  const message = `${url.host} is not a known forge. Add it under "forges" in tidegate.yml. Known: ${forges.map(hostOf).join(', ')}.`;
  throw new StepError('unknown_forge', message, { permanent: true });
}

async function originOf(dir: string, context: ProjectContext): Promise<URL | undefined> {
  if (!existsSync(dir)) return undefined;
  const { stdout } = await context.exec(['git', 'remote', 'get-url', 'origin'], { cwd: dir, quiet: true });
  return asUrl(stdout.trim());
}

/** The key under `repos` for this repository, so that `config.repos[name]` finds it however it was typed. */
export function configuredName(name: string, context: Pick<ProjectContext, 'config'>): string {
  return Object.keys(context.config(repos)).find((key) => sameName(key, name)) ?? name;
}

/** A name alone means the forge of its checkout, or else the one that polls it, or else the first. */
async function forgeFor(name: string, forges: readonly Forge[], context: ProjectContext): Promise<Forge | undefined> {
  const checkout = context.config(repos)[configuredName(name, context)]?.path;
  // Reading from a forge needs no git, so a machine without it just has no checkout to go by.
  const origin = await originOf(checkout ?? context.projectDir, context).catch(() => undefined);
  const local = origin && locate(origin, forges);
  if (local && sameName(local.name, name)) return local.forge;
  const fitting = forges.filter((forge) => isRepoName(forge, name));
  return fitting.find(({ poll }) => poll.some((polled) => sameName(polled, name))) ?? fitting[0];
}

async function find(text: string, context: ProjectContext): Promise<Repo | Target | undefined> {
  const forges = forgesOf(context);
  const startsWithHost =
    forges.some((forge) => text.replace(/^www\./, '').startsWith(`${hostOf(forge)}/`)) ||
    /^[\w-]+\.[\w.:-]+\/[^/]+\/./.test(text);
  const url = asUrl(startsWithHost ? `https://${text}` : text);
  if (url) return onKnownForge(url, forges);
  const forge = await forgeFor(text, forges, context);
  return forge && { forge, name: text };
}

/** A URL of the repository or of anything in it, a git remote, or `owner/name`. */
export async function resolveRepo(given: string, context: ProjectContext): Promise<Repo> {
  const found = await find(cleaned(given).replace(/^([\w./+-]+)[#!]\d+$/, '$1'), context);
  if (!found) throw invalidArguments(`${brief(given, 200)} is no repository. Give its URL, or owner/name.`);
  return { forge: found.forge, name: configuredName(found.name, context) };
}

async function projectRepo(number: string, context: ProjectContext): Promise<Repo> {
  const origin = await originOf(context.projectDir, context);
  if (origin) return onKnownForge(origin, forgesOf(context));
  throw invalidArguments(
    `A number alone means the origin of the project's git checkout, and ${context.projectDir} has none on a forge. Give a URL, or owner/repo#${number}.`,
  );
}

/** A URL, `owner/repo#12` or `12`. Without a `kind`, `#12` is an issue and `!12` a merge request, as on GitLab. */
export async function resolveTarget(given: string | number, context: ProjectContext, kind?: Kind): Promise<Target> {
  const text = cleaned(String(given));
  const [, name, sign, number] = /^(?:([\w./+-]+)(?=[#!]))?([#!]?)(\d{1,10})$/.exec(text) ?? [];
  const repo = number && !name ? await projectRepo(number, context) : await find(name ?? text, context);
  const found = repo && number ? { ...repo, kind: sign === '!' ? 'pr' : (kind ?? 'issue'), number: +number } : repo;
  const noun = NOUNS[kind ?? 'any'];
  if (!found || !('number' in found) || found.number === 0)
    throw invalidArguments(`${brief(given, 200)} names no ${noun}. Give its URL, owner/repo#12, or its number.`);
  if (kind && found.kind !== kind)
    throw invalidArguments(
      `${text} names ${found.kind === 'pr' ? 'a pull request' : 'an issue'}. Give the ${noun} instead.`,
    );
  return { ...found, name: configuredName(found.name, context) };
}
