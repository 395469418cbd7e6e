import { join, resolve } from 'node:path';
import { secretReference } from '../expression/runtime/template.ts';
import { secretName, splitTemplate } from '../expression/split.ts';
import { explain } from '../schema/explain.ts';
import { schemaAt } from '../schema/navigate.ts';
import { expandHome } from '../system/files.ts';
import { isObject, type JsonObject, mapStrings, mapValues, type Pointer, valueAt } from '../values/json.ts';
import { Invalid, inOrder } from '../workflow/diagnostic.ts';
import { YamlDocument } from '../workflow/yaml/document.ts';
import type { Sources } from './cache.ts';
import type { Project } from './project.ts';
import { CONFIG_FILES, type Config } from './settings.ts';

/** Where each part of an expression's `config` lies in the config file. */
export function exposedPointers(project: Project): Record<string, Pointer> {
  return mapValues({ repos: 'repos', vars: 'vars', ...project.catalog.exposes }, (path) => path.split('.'));
}

/** The config's document; an empty one if the project has no config. */
export function configDocument(project: Project, sources: Sources): YamlDocument {
  const [file = join(project.projectDir, CONFIG_FILES[0]), second] = CONFIG_FILES.map((name) =>
    join(project.projectDir, name),
  ).filter((path) => sources.read(path));
  const document = new YamlDocument(file, sources.read(file) ?? new Uint8Array());
  if (second) document.report([], 'duplicate_file', `Both ${CONFIG_FILES.join(' and ')} exist. Keep one.`);
  return document;
}

/** Checks the expressions in one text of the config, and writes its secret references in one spelling. */
function withSecrets(
  document: YamlDocument,
  text: string,
  at: Pointer,
  isExposed: boolean,
  found: Set<string>,
): string {
  const parts = splitTemplate(text).map((part) => {
    if (typeof part === 'string') return part;
    const name = part.closed ? secretName(part) : undefined;
    const where = { offset: part.start };
    if (!name)
      document.report(at, 'invalid_value', 'The only expression that the config takes is ${{ secrets.NAME }}.', where);
    else if (isExposed) {
      document.report(
        at,
        'misplaced_secret',
        `Expressions can read "${at[0]}", so it cannot hold a secret. Write \${{ secrets.${name} }} in the step that needs it.`,
        where,
      );
    } else found.add(name);
    return secretReference(name ?? '');
  });
  return parts.join('');
}

/** Checks a config and fills in its defaults. `document` holds it at `base`, and `extend` adds to that. Throws `Invalid`. */
export async function checkConfig(
  project: Project,
  document: YamlDocument,
  base: Pointer = [],
  extend = (written: JsonObject): JsonObject => written,
): Promise<Config> {
  const schema = project.catalog.config;
  // A section whose entries are all commented out is an empty section.
  const written = JSON.parse(JSON.stringify(valueAt(document.value, base) ?? {}));
  for (const key of Object.keys(written)) if (written[key] === null) delete written[key];
  const values = isObject(written) ? extend(written as JsonObject) : written;
  const errors = (await project.validators.get(schema))(values);
  document.reportProblems(base, explain(schema, values, errors, 'the config'));
  const pointers = exposedPointers(project);
  const readable = Object.values(pointers);
  const secrets = new Set(project.catalog.secrets);
  const resolved = mapStrings(values, (text, at) => {
    const isExposed =
      readable.some((pointer) => pointer.every((key, index) => at[index] === key)) ||
      (at[0] === 'workflows' && at[2] === 'inputs');
    const checked = withSecrets(document, text, [...base, ...at], isExposed, secrets);
    if (schemaAt(schema, at).role !== 'path' || checked.includes('${{')) return checked;
    return resolve(project.projectDir, expandHome(checked.replace(/^\{state\}/, () => project.stateDir)));
  }) as JsonObject;
  if (document.diagnostics.length > 0) throw new Invalid(inOrder(document.diagnostics));
  return {
    values: resolved,
    exposed: mapValues(pointers, (pointer) => valueAt(resolved, pointer)),
    secrets: [...secrets],
  };
}
