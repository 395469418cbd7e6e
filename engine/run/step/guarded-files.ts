import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Schema } from '../../contract/schema.ts';
import { PACKAGE_DIR } from '../../system/package.ts';
import { StepError } from '../../values/errors.ts';
import { brief, isObject, type Json, mapStrings } from '../../values/json.ts';
import type { StepCall } from '../interpreter/host.ts';
import type { Runtime } from '../runtime.ts';

/** A place that outside data must not choose. One that is not private may be read. */
type Guarded = { root: string; what: string; isPrivate?: boolean };

/** Where a path really leads, as far as it exists. */
function followLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(followLinks(dirname(path)), basename(path));
  }
}

/** Case is ignored, as macOS and Windows ignore it. */
const comparable = (path: string): string => followLinks(path).toLowerCase();
const isWithin = (path: string, root: string): boolean => `${path}${sep}`.startsWith(root + sep);

/** The entry of `dir` that a path is in, if its name fits. */
function entryOf(dir: string, name: RegExp, path: string): string | undefined {
  const [first = ''] = path.startsWith(dir + sep) ? path.slice(dir.length + 1).split(sep) : [];
  return name.test(first) ? join(dir, first) : undefined;
}

/** The places of one project under one config. */
class Places {
  readonly #project: string;
  readonly #home = comparable(homedir());
  readonly #fixed: Guarded[];
  readonly #configured: string[] = [];

  constructor({ project, config }: Runtime) {
    const { projectDir, stateDir, homeDir, workflowDirs, stepDirs } = project;
    const code = [
      ...workflowDirs,
      ...stepDirs,
      ...['workflows', 'steps', 'chat-sites', 'node_modules'].map((name) => join(projectDir, name)),
      PACKAGE_DIR,
    ];
    this.#project = comparable(projectDir);
    this.#fixed = [
      ...[stateDir, homeDir].map((root) => ({ root, what: "Tidegate's state", isPrivate: true })),
      { root: join(projectDir, '.env'), what: "the project's secrets", isPrivate: true },
      ...code.map((root) => ({ root, what: 'code that Tidegate runs' })),
    ].map((place) => ({ ...place, root: comparable(place.root) }));
    mapStrings(config.values, (text) => {
      if (resolve(text) === text) this.#configured.push(comparable(text));
      return text;
    });
  }

  /** The guarded places that a path is in. One that holds the whole project is not guarded. */
  around(path: string): Guarded[] {
    const named = [
      { root: entryOf(this.#project, /^\.env/, path), what: "the project's secrets", isPrivate: true },
      { root: entryOf(this.#project, /^tidegate\.ya?ml/, path), what: "the project's config", isPrivate: true },
      { root: entryOf(this.#home, /^\./, path), what: 'the settings in your home folder', isPrivate: true },
      { root: /^.*?[\\/]\.git(?=[\\/]|$)/.exec(path)?.[0], what: "a repository's settings and hooks" },
    ].flatMap(({ root, ...rest }) => (root ? [{ root, ...rest }] : []));
    return [...this.#fixed, ...named].filter(({ root }) => isWithin(path, root) && !isWithin(this.#project, root));
  }

  /** The folders that the config names and that a path is in, such as the one for screenshots. */
  configuredAround(path: string): string[] {
    return this.#configured.filter((root) => isWithin(path, root));
  }
}

const placesByConfig = new WeakMap<object, Places>();

const takesPaths = (schema: Schema): boolean => schema.role === 'path' || schema.items?.role === 'path';

/**
 * Refuses a path that outside data has led to Tidegate's own files or their like. The author may name such a place: in
 * the whole argument, in the text before its first value, or in the config.
 */
export function guardFiles(
  runtime: Runtime,
  scratchDir: string,
  { input, writes }: { input: Schema; writes: boolean },
  call: StepCall,
  args: Json,
): void {
  const { projectDir } = runtime.project;
  for (const [key, value] of Object.entries(isObject(args) ? args : {})) {
    // A working folder is neither read nor written.
    if (!takesPaths(input.properties?.[key] ?? {}) || key === 'cwd' || call.authored.includes(key)) continue;
    const places = placesByConfig.get(runtime.config) ?? new Places(runtime);
    placesByConfig.set(runtime.config, places);
    for (const [index, given] of [value].flat().entries()) {
      const path = comparable(resolve(projectDir, String(given)));
      const guarded = places.around(path).filter(({ isPrivate }) => writes || isPrivate);
      const start = guarded.length > 0 ? authoredStart(call, Array.isArray(value) ? [key, index] : [key]) : undefined;
      if (start === undefined) continue;
      // With a last letter added, a start such as `steps/` or `.env.` lies inside what it names.
      const starts = [
        resolve(projectDir, `${start}_`),
        ...(isWithin(path, comparable(scratchDir)) ? [scratchDir] : []),
      ];
      const named = [...starts.map(comparable), ...places.configuredAround(path)].flatMap((one) => places.around(one));
      const unnamed = guarded.find(({ what }) => !named.some((place) => place.what === what));
      if (!unnamed) continue;
      const message = `In "${key}", ${brief(given)} comes from an input or a step, and leads to ${unnamed.what}. If that is meant, write that place out at the start of the path, or put it in the config's vars.`;
      throw new StepError('unsafe_path', message, { permanent: true });
    }
  }
}

/** The text before the first outside value in an argument. Undefined when the author wrote all of it. */
function authoredStart({ pieces }: StepCall, at: readonly (string | number)[]): string | undefined {
  const parts = pieces.find((one) => one.at.join('/') === at.join('/'))?.parts;
  if (!parts) return '';
  if (parts.every((part) => typeof part === 'string' || ('secret' in part && !part.isInput))) return undefined;
  return parts
    .slice(
      0,
      parts.findIndex((part) => typeof part !== 'string'),
    )
    .join('');
}
