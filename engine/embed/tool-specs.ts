import { object, type Schema, text } from '../contract/schema.ts';
import { effectOf, type StepInfo } from '../contract/step.ts';
import type { Catalog } from '../project/catalog.ts';
import { mapValues } from '../values/json.ts';
import type { ModelToolSpec, ToolSpec } from './protocol.ts';

/** Profiles hold the user's logins, and a chat has one throwaway context. */
export const WITHHELD_ARGUMENT = 'profile';
const LEFT_OUT = ['browser.profiles', 'browser.status', 'forge.permission', 'forge.reviews'];
const BUILT_IN = ['tidegate_status', 'tidegate_check', 'tidegate_describe'];
/** Only what a model needs in order to form a call. The step's own schema still validates it. */
const KEYWORDS = ['type', 'enum', 'required', 'description'];

export const RUN_TOOL: ToolSpec = {
  name: 'tidegate_run',
  description: 'Runs a workflow. With no arguments, it lists the workflows and their inputs.',
  input: object({}, { workflow: text('Its name.'), inputs: { type: 'object' } }),
  effect: 'once',
};

export const toolName = (step: string): string => `tidegate_${step.replace('.', '_')}`;

/** The browser, what reads from a forge, and clone. */
export function offeredSteps({ steps }: Pick<Catalog, 'steps'>): Catalog['steps'][string][] {
  return Object.values(steps).filter(
    ({ name, family, effect }) =>
      !LEFT_OUT.includes(name) &&
      (family === 'browser' || name === 'git.clone' || (['forge', 'research'].includes(family) && effect === 'read')),
  );
}

/** Every request to the model pays for the list, so an argument that several tools share is described once, and
 * `timeout`, which most have, is left to the browser's skill. */
function compact(schema: Schema, said: Set<string>, name = ''): Schema {
  const saying = `${name} ${schema.description}`;
  const kept = Object.entries(schema).filter(
    ([key, value]) =>
      KEYWORDS.includes(key) &&
      !(key === 'description' && said.has(saying)) &&
      !(Array.isArray(value) && !value.length),
  );
  said.add(saying);
  const { [WITHHELD_ARGUMENT]: _, timeout: _timeout, ...fields } = schema.properties ?? {};
  return {
    ...Object.fromEntries(kept),
    ...(schema.properties && { properties: mapValues(fields, (field, key) => compact(field, said, key)) }),
    ...(schema.items && { items: compact(schema.items, said, name) }),
  };
}

function specOf(step: StepInfo & { family: string }, said: Set<string>): ModelToolSpec {
  const isClone = step.name === 'git.clone';
  const dir = text('A new folder in the workspace.');
  const input = isClone
    ? { ...step.input, properties: { ...step.input.properties, dir }, required: ['repo', 'dir'] }
    : step.input;
  return {
    name: toolName(step.name),
    description: step.description,
    input: compact(input, said),
    effect: effectOf(step, {}),
    family: step.family,
    writes: isClone || step.name === 'browser.download',
  };
}

/** The build writes this down, so that a host has its tools before the engine has started. */
export function modelTools(catalog: Pick<Catalog, 'steps'>, builtIn: readonly ToolSpec[]): ModelToolSpec[] {
  const said = new Set<string>();
  const own = [RUN_TOOL, ...builtIn.filter(({ name }) => BUILT_IN.includes(name))];
  return [
    ...own.map(({ name, description, input, effect }) => ({ name, description, input: compact(input, said), effect })),
    ...offeredSteps(catalog).map((step) => specOf(step, said)),
  ];
}
