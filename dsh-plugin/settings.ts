import { isObject, member } from '../engine/values/json.ts';
import { suggest } from '../engine/values/suggest.ts';

const DEFAULTS = {
  port: 7421,
  browser: true,
  mcp: true,
  panel: true,
  forges: { github: true, gitlab: true, gitea: true },
  commands: { run: 'run', research: 'research', 'gh-login': 'gh-login' },
};

export type Settings = typeof DEFAULTS;

function problemWith(value: unknown, usual: unknown): string | undefined {
  if (typeof usual === 'boolean') return typeof value === 'boolean' ? undefined : 'true or false';
  if (typeof usual === 'string')
    return typeof value === 'string' && /^[a-z][a-z0-9_-]*$/.test(value) ? undefined : 'a name in lower case';
  return Number.isInteger(value) && Number(value) >= 0 && Number(value) <= 65535 ? undefined : 'a port number';
}

function filled(given: unknown, usual: unknown, at: string): unknown {
  if (given === undefined || given === null) return usual;
  if (!isObject(usual)) {
    const wanted = problemWith(given, usual);
    if (wanted) throw new Error(`${at} must be ${wanted}, not ${JSON.stringify(given)}.`);
    return given;
  }
  if (!isObject(given)) throw new Error(`${at} must be a mapping of ${Object.keys(usual).join(', ')}.`);
  const unknown = Object.keys(given).find((key) => member(usual, key) === undefined);
  if (unknown !== undefined) throw new Error(`${at} has no key "${unknown}".${suggest(unknown, Object.keys(usual))}`);
  return Object.fromEntries(
    Object.entries(usual).map(([key, value]) => [key, filled(given[key], value, `${at}.${key}`)]),
  );
}

/** A patch replaces the whole config of a row, so the defaults are here. Throws on a mistake. */
export function settingsFrom(config: unknown): Settings {
  return filled(config, DEFAULTS, 'config') as Settings;
}
