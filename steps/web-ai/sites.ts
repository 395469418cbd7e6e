import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { isObject, messageOf, type ProjectContext, Refusal, suggest } from '../../engine/contract/index.ts';
import { decodeText } from '../../engine/contract/text.ts';
import { validate } from '../../engine/contract/validate.ts';
import { MANUAL } from './config.ts';
import { SITE, type Site } from './site-schema.ts';

/** This module runs from `dist`. */
const SHIPPED = fileURLToPath(new URL('../steps/web-ai/sites', import.meta.url));

/** Each site's files, the one that wins last. */
function siteFiles({ homeDir, projectDir, mayLoad }: ProjectContext): Map<string, string[]> {
  const own = [join(projectDir, 'chat-sites')].filter(mayLoad);
  const files = new Map<string, string[]>();
  for (const dir of [SHIPPED, join(homeDir, 'chat-sites'), ...own].filter(existsSync)) {
    for (const file of readdirSync(dir).sort()) {
      const name = /^([a-z0-9][a-z0-9_-]{0,40})\.ya?ml$/i.exec(file)?.[1]?.toLowerCase();
      if (name && name !== MANUAL) files.set(name, [...(files.get(name) ?? []), join(dir, file)]);
    }
  }
  return files;
}

export const siteNames = (context: ProjectContext): string[] => [...siteFiles(context).keys()];

function readSiteFile(file: string): Record<string, unknown> {
  try {
    const value: unknown = parse(decodeText(readFileSync(file)), { merge: true }) ?? {};
    if (isObject(value)) return value;
    throw new Error('It must be a mapping, with keys such as "url".');
  } catch (error) {
    throw new Refusal('invalid', `${file} is no site definition. ${messageOf(error)}`);
  }
}

function syntaxProblems({ url, conversation, layouts }: Site): string[] {
  const patterns = [conversation, ...layouts.flatMap(({ label }) => label ?? [])].flatMap((pattern) => {
    try {
      new RegExp(pattern);
      return [];
    } catch (error) {
      return [`${messageOf(error)}.`];
    }
  });
  const blind = layouts.filter(({ answer, label }) => answer.length === 0 && label === undefined);
  return [
    ...(URL.canParse(url) ? [] : [`"${url}" is no URL.`]),
    ...patterns,
    ...blind.map(({ name }) => `The layout ${name} needs "answer" or "label".`),
  ];
}

/** The shipped definition, with the keys that the user's and then the project's file replace. */
export async function loadSite(given: string, context: ProjectContext): Promise<Site> {
  const name = given.trim().toLowerCase();
  if (name === MANUAL)
    throw new Refusal('invalid', 'The site manual uses no browser, so it needs no consent or login.');
  const all = siteFiles(context);
  const files = all.get(name);
  if (!files) throw new Refusal('not_found', `There is no site "${given}".${suggest(given, [...all.keys(), MANUAL])}`);
  const merged = Object.assign({}, ...files.map(readSiteFile));
  const invalid = await validate(SITE, merged, context);
  const site: Site = { ...merged, name };
  const problems = invalid.length > 0 ? invalid : syntaxProblems(site);
  if (problems.length > 0) throw new Refusal('invalid', `${files.at(-1)} is no site definition. ${problems.join(' ')}`);
  return site;
}

/** Undefined for the site `manual`. */
export async function automatedSite(name: string, context: ProjectContext): Promise<Site | undefined> {
  return name.trim().toLowerCase() === MANUAL ? undefined : loadSite(name, context);
}

export const originOf = (site: Site): string => new URL(site.url).origin;

/** The lasting address of a conversation on this site, if that is what `url` is. */
export function conversationAt(site: Site, url: string): string | undefined {
  if (!URL.canParse(url)) return undefined;
  const { origin, pathname } = new URL(url);
  return origin === originOf(site) && new RegExp(site.conversation).test(pathname) ? origin + pathname : undefined;
}
