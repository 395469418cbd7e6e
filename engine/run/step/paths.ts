import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import type { Schema } from '../../contract/schema.ts';
import { type AnyStep, effectOf, isWrite } from '../../contract/step.ts';
import { expandHome } from '../../system/files.ts';
import { PACKAGE_DIR } from '../../system/package.ts';
import { StepError } from '../../values/errors.ts';
import { brief, type JsonObject, mapStrings, type Pointer } from '../../values/json.ts';
import type { StepCall } from '../interpreter/host.ts';
import type { Runtime } from '../runtime.ts';
import type { RunSetting } from './context.ts';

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
      if (isAbsolute(expandHome(text))) this.#configured.push(comparable(resolve(expandHome(text))));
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

/** The text before the first outside value in an argument. Undefined when the author wrote all of it. */
function authoredStart({ pieces }: StepCall, at: Pointer): string | undefined {
  const parts = pieces.find((one) => one.at.join('/') === at.join('/'))?.parts;
  if (!parts) return '';
  if (parts.every((part) => typeof part === 'string' || ('secret' in part && !part.isInput))) return undefined;
  const end = parts.findIndex((part) => typeof part !== 'string');
  return parts.slice(0, end).join('');
}

/** The guarded place that outside data has led a path to. The author may name one, before the data or in the config. */
function trespassOf({ runtime, run }: RunSetting, given: string, start: string, writes: boolean): Guarded | undefined {
  const { projectDir } = runtime.project;
  const places = placesByConfig.get(runtime.config) ?? new Places(runtime);
  placesByConfig.set(runtime.config, places);
  const path = comparable(resolve(projectDir, given));
  const guarded = places.around(path).filter(({ isPrivate }) => writes || isPrivate);
  if (guarded.length === 0) return undefined;
  const named = [
    // With a last letter added, a start such as `steps/` or `.env.` lies inside what it names.
    comparable(resolve(projectDir, `${expandHome(start)}_`)),
    ...[comparable(run.dir)].filter((scratch) => isWithin(path, scratch)),
    ...places.configuredAround(path),
  ].flatMap((one) => places.around(one));
  return guarded.find(({ what }) => !named.some((place) => place.what === what));
}

/** Expands `~` in a step's paths, and refuses one that outside data has led to Tidegate's own files or their like. */
export function preparePaths(setting: RunSetting, step: AnyStep, call: StepCall, args: JsonObject): void {
  for (const [key, schema] of Object.entries(step.input.properties ?? {})) {
    const value = takesPaths(schema) ? args[key] : undefined;
    if (value === undefined) continue;
    // A working folder is neither read nor written.
    const isFree = key === 'cwd' || call.authored.includes(key);
    args[key] = mapStrings(value, (text, at) => {
      const path = expandHome(text);
      const start = isFree ? undefined : authoredStart(call, [key, ...at]);
      const place =
        start === undefined ? undefined : trespassOf(setting, path, start, isWrite(effectOf(step, call.args)));
      if (!place) return path;
      const message = `In "${key}", ${brief(text)} comes from an input or a step, and leads to ${place.what}. If that is meant, write that place out at the start of the path, or put it in the config's vars.`;
      throw new StepError('unsafe_path', message, { permanent: true });
    });
  }
}
