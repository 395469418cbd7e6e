import { resolve } from 'node:path';
import { codeOf, permanentError, type StepContext } from '../../engine/contract/index.ts';
import { guardHost, portOf } from '../../engine/contract/network.ts';
import { gitCredential, locateRemote, resolveRemote } from '../forge/api.ts';
import type { GitOptions } from './run.ts';

/** A remote as git may be told of it: the URL holds no credential, and the settings go through the environment. */
export interface Reach {
  url: string;
  config: NonNullable<GitOptions['config']>;
}

const isPath = (remote: string): boolean => /^(\.{1,2}([\\/]|$)|[\\/]|\w:[\\/])/.test(remote);
/** Git's other remotes: a file URL, or a path on a host that has a short name, as from ~/.ssh/config. */
const isOffForges = (remote: string): boolean => /^(file:\/\/|[\w-]+:(?!:|\/\/))/.test(remote);
const webUrl = (remote: string): URL | undefined =>
  /^https?:/i.test(remote) && URL.canParse(remote) ? new URL(remote) : undefined;

export function withoutLogin(remote: string): string {
  const url = webUrl(remote);
  return url ? `${url.origin}${url.pathname}` : remote;
}

/** What two spellings of one repository have in common. */
export function identityOf(remote: string, context: StepContext): string {
  return locateRemote(remote, context)?.url.toLowerCase() ?? withoutLogin(remote).replace(/(\.git)?\/*$/, '');
}

/** After a redirect, git would send the header to the new host too. */
const NO_REDIRECT = ['http.followRedirects', 'false'] as const;

const withHeader = (url: string, header: string): Reach => ({
  url,
  // An empty value first drops any header that the user's own config adds.
  config: [
    [`http.${url}.extraHeader`, ''],
    [`http.${url}.extraHeader`, header],
    ['credential.helper', ''],
    NO_REDIRECT,
  ],
});

/** Finds the credential anew each time, since a GitHub App's token may expire during a run. */
export async function reach(remote: string, context: StepContext): Promise<Reach> {
  const known = locateRemote(remote, context);
  const credential = await gitCredential(remote, context);
  if (known && credential) return withHeader(known.cloneUrl, credential.header);
  const url = webUrl(remote);
  if (!url?.username && !url?.password) return { url: remote, config: [] };
  const login = `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}`;
  context.addSecret('GIT_LOGIN', login);
  const { config } = withHeader(withoutLogin(remote), `Authorization: Basic ${Buffer.from(login).toString('base64')}`);
  // A name alone may be a token, or an account whose password the user's credential helper holds.
  return { url: withoutLogin(remote), config: config.filter(([key]) => url.password || key !== 'credential.helper') };
}

/** The remote in a step's argument: a URL, `owner/name`, or a path that starts with a dot or a slash. */
export async function reachGiven(argument: string, given: string, context: StepContext): Promise<Reach> {
  const text = given.trim();
  const isAuthored = context.authored(argument);
  if (isPath(text) && isAuthored) return { url: resolve(context.projectDir, text), config: [] };
  const known =
    isPath(text) || isOffForges(text)
      ? undefined
      : await resolveRemote(text, context).catch((error) => {
          if (codeOf(error) !== 'unknown_forge') throw error;
        });
  if (known && webUrl(text)?.password) return reach(text, context);
  if (known) return reach(/^ssh:|^[^/]+@/.test(text) ? text : known.cloneUrl, context);
  if (isAuthored) return reach(text, context);
  const url = webUrl(text);
  if (!url) {
    const message = `"${argument}" comes from outside data, so it must be on a known forge or start with https://. Write any other remote into the workflow or the config.`;
    throw permanentError('blocked_host', message);
  }
  await guardHost(url.hostname, portOf(url), context);
  const found = await reach(text, context);
  return { ...found, config: [...found.config, NO_REDIRECT] };
}
