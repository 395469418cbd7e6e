// What other families may use of this one.
import type { ProjectContext } from '../../engine/contract/index.ts';
import { asUrl, locate, type Repo, repoUrl } from './address.ts';
import { credentialFor } from './credentials.ts';
import { type ForgeType, forgesOf } from './forges.ts';
import { noteOwn, pushOf } from './own.ts';
import { configuredName, resolveRepo } from './resolve.ts';

export interface Remote {
  type: ForgeType;
  /** The forge's web address. */
  forge: string;
  /** `owner/name`, spelt as under `repos` if it is there. */
  name: string;
  /** The repository's web address. */
  url: string;
  /** Where git reaches it over HTTP, also when the remote is an SSH one. */
  cloneUrl: string;
}

export interface GitCredential {
  /** The only URL that may get it: set `header` as `http.URL.extraHeader`, through git's environment. */
  url: string;
  header: string;
}

function described(repo: Repo): Remote {
  const url = repoUrl(repo);
  return { type: repo.forge.type, forge: repo.forge.url, name: repo.name, url, cloneUrl: `${url}.git` };
}

function located(remote: string, context: ProjectContext): Repo | undefined {
  const url = asUrl(remote.trim());
  const repo = url && locate(url, forgesOf(context));
  return repo && { forge: repo.forge, name: configuredName(repo.name, context) };
}

/** The repository that a git remote or a web address is. Undefined for a local path or a host that is no known forge. */
export function locateRemote(remote: string, context: ProjectContext): Remote | undefined {
  const repo = located(remote, context);
  return repo && described(repo);
}

/** As `locateRemote`, but it also takes `owner/name`, and fails the step where that gives undefined. */
export async function resolveRemote(repo: string, context: ProjectContext): Promise<Remote> {
  return described(await resolveRepo(repo, context));
}

/** A fresh credential for git over HTTP. Undefined if the remote is on no known forge, or nobody is logged in there. */
export async function gitCredential(remote: string, context: ProjectContext): Promise<GitCredential | undefined> {
  const repo = located(remote, context);
  const credential = repo && (await credentialFor(repo.forge, context, repo.name));
  if (!repo || !credential) return undefined;
  const user = repo.forge.type === 'gitlab' ? 'oauth2' : 'x-access-token';
  const basic = Buffer.from(`${user}:${credential.token}`).toString('base64');
  return { url: `${repo.forge.url}/`, header: `Authorization: Basic ${basic}` };
}

/** Call it before pushing this commit to this branch, so that the push starts no run through the forge trigger. */
export function noteOwnPush(branch: string, commit: string, context: ProjectContext): Promise<void> {
  return noteOwn(pushOf(branch, commit), '', context);
}
