import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Family } from '../engine/contract/family.ts';
import { object } from '../engine/contract/schema.ts';
import type { Catalog } from '../engine/project/catalog.ts';
import { ENGINE_SECTIONS } from '../engine/project/settings.ts';
import { ENGINE_TRIGGERS } from '../engine/triggers/kinds.ts';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const VERSION: string = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).version;

/** Every folder in `steps/` is a family. `core` comes first wherever they are listed. */
export async function loadFamilies(): Promise<Map<string, Family>> {
  const folders = readdirSync(join(ROOT, 'steps'), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  const families = new Map<string, Family>();
  for (const name of new Set(['core', ...folders.map((entry) => entry.name).sort()])) {
    families.set(name, (await import(pathToFileURL(join(ROOT, 'steps', name, 'index.ts')).href)).default);
  }
  return families;
}

function byName<T>(pairs: readonly (readonly [string, T])[]): Record<string, T> {
  const twice = pairs.find(([name], at) => pairs.findIndex(([other]) => other === name) < at);
  if (twice) throw new Error(`"${twice[0]}" is defined twice.`);
  return Object.fromEntries(pairs);
}

export function catalogOf(families: ReadonlyMap<string, Family>): Catalog {
  const all = [...families];
  const collect = <T extends { name: string }>(pick: (family: Family) => readonly T[] | undefined) =>
    all.flatMap(([family, definition]) =>
      (pick(definition) ?? []).map((item) => [item.name, { ...item, family }] as const),
    );
  const triggers = collect((family) => family.triggers).map(
    ([name, { hooks, ...rest }]) => [name, { ...rest, hooks: Object.keys(hooks ?? {}) }] as const,
  );
  const sections = [...all.flatMap(([, family]) => family.config ?? []), ...ENGINE_SECTIONS];
  const catalog: Catalog = {
    families: byName(all.map(([name, { description, live }]) => [name, { description, live: live && true }])),
    steps: byName(collect((family) => family.steps)),
    triggers: byName<Catalog['triggers'][string]>([
      ...ENGINE_TRIGGERS.map((kind) => [kind.name, kind] as const),
      ...triggers,
    ]),
    commands: byName(collect((family) => family.commands)),
    panels: byName(collect((family) => family.panels)),
    formats: byName(
      all.flatMap(([name, family]) => Object.keys(family.formats ?? {}).map((format) => [format, name] as const)),
    ),
    config: object({}, byName(sections.map(({ key, schema }) => [key, schema]))),
    exposes: byName(all.flatMap(([, family]) => Object.entries(family.exposes ?? {}))),
    secrets: all.flatMap(([, family]) => family.secrets ?? []),
  };
  // This drops the functions.
  return JSON.parse(JSON.stringify(catalog));
}
