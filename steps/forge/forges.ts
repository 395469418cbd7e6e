import { type Infer, invalidArguments, type ProjectContext } from '../../engine/contract/index.ts';
import { type FORGE_TYPES, forgesSection } from './config.ts';

export type ForgeType = (typeof FORGE_TYPES)[number];
type Entry = Infer<typeof forgesSection.schema>[number];

/** An entry of `forges`, with its secrets still as references. */
export interface Forge extends Entry {
  /** The web address, with no slash at its end. */
  url: string;
  api_url: string;
  /** False for github.com and gitlab.com while the config does not name them. */
  isConfigured: boolean;
}

const PUBLIC_URLS: Partial<Record<ForgeType, string>> = {
  github: 'https://github.com',
  gitlab: 'https://gitlab.com',
};
const API_PATHS = { github: '/api/v3', gitlab: '/api/v4', gitea: '/api/v1' };

function completed(entry: Entry, isConfigured: boolean): Forge {
  const given = entry.url ?? PUBLIC_URLS[entry.type] ?? '';
  if (!URL.canParse(given))
    throw invalidArguments(
      `The ${entry.type} entry under "forges" in tidegate.yml needs a url, such as https://git.example.com.`,
    );
  const url = new URL(given).href
    .replace(/(\/api\/v\d)?\/*$/, '')
    .replace(/^https?:\/\/(?:api\.|www\.)?(github\.com|gitlab\.com)$/, 'https://$1');
  const hasApiHost = entry.type === 'github' && /^https:\/\/(github|[\w-]+\.ghe)\.com$/.test(url);
  const usual = hasApiHost ? url.replace('://', '://api.') : url + API_PATHS[entry.type];
  return { ...entry, url, api_url: entry.api_url?.replace(/\/+$/, '') ?? usual, isConfigured };
}

/** The configured forges in their order, and then the public ones. */
export function forgesOf(context: Pick<ProjectContext, 'config'>): Forge[] {
  const configured = context.config(forgesSection).map((entry) => completed(entry, true));
  const implied = (['github', 'gitlab'] as const).map((type) =>
    completed({ type, poll: [], poll_interval: '' }, false),
  );
  const all = [...configured, ...implied.filter(({ url }) => !configured.some((forge) => forge.url === url))];
  return all.filter(({ enabled }) => enabled !== false);
}

export const isPublic = (forge: Forge): boolean => forge.url === PUBLIC_URLS[forge.type];

export const hostOf = (forge: Forge): string => new URL(forge.url).host;

/** Forges take names in any case. */
export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();
