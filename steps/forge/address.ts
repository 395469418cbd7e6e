// Reads and writes the addresses of repositories, issues and pull requests.
import { type Forge, sameName } from './forges.ts';

export type Kind = 'pr' | 'issue';

export interface Repo {
  forge: Forge;
  /** `owner/name`, with any subgroups between. */
  name: string;
}

export interface Target extends Repo {
  kind: Kind;
  number: number;
}

const ITEM_PATHS = {
  github: { pr: 'pull', issue: 'issues' },
  gitlab: { pr: '-/merge_requests', issue: '-/issues' },
  gitea: { pr: 'pulls', issue: 'issues' },
};
const FILE_PATHS = { github: 'blob', gitlab: '-/blob', gitea: 'src/commit' };
const ITEM = /^\/(?:-\/)?(pulls?|merge_requests|issues|work_items)\/(\d{1,10})(?:$|[/.])/;
/** A group may be called "issues", so the older form with no dash counts only where there is none. */
const GITLAB_NAME = /^.+?(?=\/-\/)|^.+?(?=\/(?:merge_requests|issues)\/\d+(?:$|[/.])|$)/;

export const encodePath = (path: string): string =>
  path
    .split('/')
    .map((part) => encodeURIComponent(part.toWellFormed()).replace(/[()]/g, (c) => (c === '(' ? '%28' : '%29')))
    .join('/');

export const repoUrl = ({ forge, name }: Repo): string => `${forge.url}/${name}`;

export const itemUrl = (repo: Repo, kind: Kind, number: number): string =>
  `${repoUrl(repo)}/${ITEM_PATHS[repo.forge.type][kind]}/${number}`;

export const targetUrl = (target: Target): string => itemUrl(target, target.kind, target.number);

export const fileUrl = (repo: Repo, commit: string, path: string): string =>
  `${repoUrl(repo)}/${FILE_PATHS[repo.forge.type]}/${commit}/${encodePath(path)}`;

/** Names go into API paths, so they hold nothing that a URL would read as structure. */
export function isRepoName(forge: Forge, name: string): boolean {
  const parts = name.split('/');
  const isPart = (part: string): boolean => /^[\w.+-]+$/.test(part) && !/^(\.{1,2}|-)$/.test(part);
  return parts.every(isPart) && (forge.type === 'gitlab' ? parts.length >= 2 : parts.length === 2);
}

/** Git also writes `ssh://git@host/path` as `git@host:path`. */
export function asUrl(text: string): URL | undefined {
  const scp = /^([\w.-]+@[\w.-]+|[\w-]+\.[\w.-]+):(?!\/\/|\d+\/)\/?(.+)$/.exec(text);
  const written = scp ? `ssh://${scp[1]}/${scp[2]}` : text;
  return /^(https?|ssh|git|git\+ssh):\/\//i.test(written) && URL.canParse(written) ? new URL(written) : undefined;
}

/** The part of the URL's path below the forge's root, if the URL is on that forge. */
function pathOn(forge: Forge, url: URL): string | undefined {
  const root = new URL(forge.url);
  const prefix = root.pathname.replace(/\/?$/, '/');
  // SSH has a port of its own, and knows nothing of the folder that the web server puts the forge in.
  if (!url.protocol.startsWith('http'))
    return sameName(url.hostname.replace(/^(alt)?ssh\./, ''), root.hostname.replace(/^(alt)?ssh\./, ''))
      ? url.pathname.slice(1)
      : undefined;
  const isHere = [root.host, `www.${root.host}`].includes(url.host) && url.pathname.startsWith(prefix);
  return isHere ? url.pathname.slice(prefix.length) : undefined;
}

/** What a web or clone URL points to. It is undefined on a host that is no known forge. */
export function locate(url: URL, forges: readonly Forge[]): Repo | Target | undefined {
  for (const forge of forges.toSorted((a, b) => b.url.length - a.url.length)) {
    const path = pathOn(forge, url)?.replace(/\/+$/, '');
    if (path === undefined) continue;
    const pattern = forge.type === 'gitlab' ? GITLAB_NAME : /^[^/]+\/[^/]+/;
    const written = pattern.exec(path)?.[0] ?? '';
    const name = written.replace(/\.git$/, '');
    if (!isRepoName(forge, name)) continue;
    const [, word, number] = ITEM.exec(path.slice(written.length)) ?? [];
    if (!word) return { forge, name };
    return { forge, name, kind: /^(pull|merge)/.test(word) ? 'pr' : 'issue', number: Number(number) };
  }
  return undefined;
}
