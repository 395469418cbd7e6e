import type { Schema } from '../../contract/schema.ts';
import { effectOf, oneOfProblem, type StepInfo } from '../../contract/step.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import { type Type, typeOfSchema } from '../../expression/check/types.ts';
import type { Template } from '../../expression/runtime/template.ts';
import { OPEN } from '../../expression/split.ts';
import { holdsPassword, typedSchema } from '../../schema/navigate.ts';
import { isObject, type Json, type Pointer } from '../../values/json.ts';
import { suggest } from '../../values/suggest.ts';
import type { Action } from '../plan.ts';
import { checkStdin } from './source-code.ts';
import type { Value } from './text.ts';
import type { Unit } from './unit.ts';
import type { KnownStep } from './user-steps.ts';
import { checkValue, mapOfValues, memberPlace, outline, placeFor } from './value.ts';

/** A command's list counts: its items are checked one by one where they could be program text. */
function authoredArguments(args: Template, { properties = {} }: Schema): string[] {
  if (args.kind === 'const') return Object.keys(args.value ?? {});
  if (args.kind !== 'map') return [];
  return args.fields
    .filter(
      ([key, field]) =>
        field.kind === 'const' ||
        (field.kind === 'list' && properties[key]?.role === 'argv') ||
        (field.kind === 'expr' && field.trusted),
    )
    .map(([key]) => key);
}

function writeOnlyKeys({ properties = {}, items }: Schema): string[] {
  const own = Object.entries(properties).flatMap(([key, inner]) => (inner.writeOnly ? [key] : writeOnlyKeys(inner)));
  return items ? [...own, ...writeOnlyKeys(items)] : own;
}

function outputType(info: StepInfo, args: Value, known: Json): Type {
  if (info.echoes) return args.type;
  const type = typeOfSchema(info.output);
  if (type.kind !== 'map' || !isObject(known)) return type;
  const fields = new Map(type.fields);
  for (const [field, argument] of Object.entries(info.typedBy ?? {})) {
    const schema = typedSchema(info, argument, known);
    if (schema) fields.set(field, { type: typeOfSchema(schema) });
  }
  return { ...type, fields };
}

function checkEntries(
  unit: Unit,
  placeOf: (argument: string) => Pointer,
  { entryOf = {} }: StepInfo,
  known: Json,
): void {
  for (const [argument, section] of Object.entries(entryOf)) {
    const name = isObject(known) ? known[argument] : undefined;
    const names = Object.keys(unit.all.config.values[section] ?? {});
    if (typeof name !== 'string' || name === OPEN || names.includes(name)) continue;
    const message = `There is no "${name}" under ${section} in tidegate.yml.${suggest(name, names)}`;
    unit.report(placeOf(argument), 'invalid_value', message);
  }
}

/** What a person answers is the step's output, and so is journaled. */
function refuseAskedPasswords(unit: Unit, at: Pointer, info: StepInfo, known: Json): void {
  for (const argument of Object.values(info.typedBy ?? {})) {
    const schema = isObject(known) && info.effect === 'pure' ? typedSchema(info, argument, known) : undefined;
    if (!schema || !holdsPassword(schema)) continue;
    const message = 'An answer is kept in the journal, so it cannot be a password. Take it as an input or a secret.';
    unit.report([...at, argument], 'misplaced_secret', message);
  }
}

/** Checks a step's arguments against its schema, and derives the type of its output. */
export async function checkArguments(
  unit: Unit,
  at: Pointer,
  given: Json,
  { info, source }: KnownStep,
  scope: TypeScope,
): Promise<{ action: Action; type: Type }> {
  const place = placeFor(scope, info.input, { secrets: info.effect !== 'pure' });
  const short = given !== null && !isObject(given) ? info.shorthand : undefined;
  const args = short
    ? mapOfValues([[short, await checkValue(unit, at, given, { ...memberPlace(place, short), required: true })]])
    : await checkValue(unit, at, given ?? {}, place);
  checkStdin(unit, at, given, args.template, info.input);
  const known = outline(args.template);
  const problems = await unit.problems(info.input, known, info.name);
  unit.document.reportProblems(
    at,
    short ? problems.map((problem) => ({ ...problem, at: problem.at.slice(1) })) : problems,
  );
  const choice = isObject(known) && problems.length === 0 && oneOfProblem(info, known);
  if (choice) unit.report(at, 'missing_key', choice, { onKey: true });
  checkEntries(unit, (argument) => (short ? at : [...at, argument]), info, known);
  refuseAskedPasswords(unit, at, info, known);
  unit.all.effects.add(effectOf(info, known));
  const action: Action = {
    kind: 'step',
    source,
    args: args.template,
    authored: authoredArguments(args.template, info.input),
  };
  const writeOnly = writeOnlyKeys(info.input);
  if (writeOnly.length > 0) action.writeOnly = writeOnly;
  return { action, type: outputType(info, args, known) };
}
