import { stepVariable } from '../../expression/runtime/expr.ts';
import { isObject, type Json, type Pointer } from '../../values/json.ts';
import type { Unit } from './unit.ts';

interface Declared {
  at: Pointer;
  /** The groups around it, outermost first. */
  groups: { at: Pointer; id: Json | undefined }[];
}

const MISPLACED: Readonly<Record<string, string>> = {
  secrets:
    "A secret stands alone in its braces, as ${{ secrets.NAME }}, and only in the arguments of a step that is not pure, in the config or as a trigger's secret.",
  event: '"event" exists only in a trigger. Map it to an input there, and read inputs.NAME here.',
  env: 'Expressions cannot read the environment. Use ${{ secrets.NAME }}, an input, or config.vars.',
  item: '"item" exists only in a step with "each", unless "as" gives it another name.',
  index: '"index" exists only in a step with "each".',
  previous: '"previous" exists only in a step with "repeat".',
};

const isWithin = (inner: Pointer, outer: Pointer): boolean => outer.every((key, at) => inner[at] === key);

function collect(list: Json | undefined, at: Pointer, groups: Declared['groups'], found: Map<string, Declared>): void {
  if (!Array.isArray(list)) return;
  list.forEach((step, index) => {
    if (!isObject(step)) return;
    const here = [...at, index];
    if (typeof step.id === 'string' && !found.has(stepVariable(step.id)))
      found.set(stepVariable(step.id), { at: here, groups });
    for (const key of ['steps', 'parallel'])
      collect(step[key], [...here, key], [...groups, { at: here, id: step.id }], found);
  });
}

function whyOutOfReach(unit: Unit, name: string, { at, groups }: Declared): string {
  const line = `line ${unit.document.lineOf(at)}`;
  if (isWithin(unit.here, at))
    return `${name} is this step, or a group around it, and has no output yet. With "repeat", read "previous".`;
  const fork = at.findIndex((key, index) => unit.here[index] !== key);
  if (at[fork - 1] === 'parallel')
    return `${name} (${line}) runs in parallel with this step, so its output is not there yet. Read it after the group.`;
  const isLater = fork === 0 ? at[0] === 'finally' : Number(at[fork]) > Number(unit.here[fork]);
  if (isLater) return `${name} (${line}) runs later, so its output is not there yet. Move it above this step.`;
  const outside = groups.filter((group) => !isWithin(unit.here, group.at));
  const path = `steps.${outside.map(({ id }) => `${id ?? 'GROUP'}.`).join('')}${name.slice(stepVariable('').length)}`;
  return `${name} (${line}) is inside a group. ${outside.every(({ id }) => id) ? 'Read it' : 'Give the group an id, and read it'} as ${path}.`;
}

/** Explains a name that exists in the language or elsewhere in the file, but not where it is read. */
export function explainMissing(unit: Unit): (name: string) => string | undefined {
  const declared = new Map<string, Declared>();
  const root = isObject(unit.document.value) ? unit.document.value : {};
  for (const key of ['steps', 'finally']) collect(root[key], [key], [], declared);
  return (name) => {
    const step = declared.get(name);
    return step ? whyOutOfReach(unit, name, step) : Object.hasOwn(MISPLACED, name) ? MISPLACED[name] : undefined;
  };
}
