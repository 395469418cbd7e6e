import type { Schema } from '../../contract/schema.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import { type Type, typeOfSchema } from '../../expression/check/types.ts';
import { Bindings } from '../../expression/runtime/bindings.ts';
import { render } from '../../expression/runtime/template.ts';
import { configDocument } from '../../project/config.ts';
import { sectionOf, workflows } from '../../project/settings.ts';
import { fieldsSchema, holdsPassword, typesOf } from '../../schema/navigate.ts';
import { messageOf } from '../../values/errors.ts';
import { isObject, type Json, type JsonObject, member, type Pointer } from '../../values/json.ts';
import { isPassword, passwordNames } from '../../values/passwords.ts';
import { NAME_PATTERN } from '../language.ts';
import { checkSchema, isUsable } from './included.ts';
import { Unit } from './unit.ts';
import { checkValue, placeFor } from './value.ts';

/** A default may read `config`, which is known when the workflow is checked. */
async function defaultOf(unit: Unit, at: Pointer, given: Json, scope: TypeScope): Promise<Json | undefined> {
  const reported = unit.document.diagnostics.length;
  const { template } = await checkValue(unit, at, given, placeFor(scope, {}));
  try {
    if (unit.document.diagnostics.length === reported)
      return render(template, new Bindings().set('config', unit.all.config.exposed));
  } catch (error) {
    unit.report(at, 'invalid_value', `A default can only use the config. ${messageOf(error)}`);
  }
  return undefined;
}

async function checkInput(unit: Unit, at: Pointer, given: Json, scope: TypeScope): Promise<Schema> {
  if (!new RegExp(NAME_PATTERN).test(String(at[1]))) {
    unit.report(
      at,
      'invalid_value',
      `The input's name "${at[1]}" must be in snake_case: lower-case letters, digits and _.`,
      { onKey: true },
    );
  }
  if (!isObject(given)) {
    unit.report(
      at,
      'wrong_type',
      `An input is a JSON Schema, such as { type: string }. For a fixed value, write { default: ${JSON.stringify(given)} }.`,
    );
    return {};
  }
  if (typeof given.required === 'boolean') {
    unit.report(
      [...at, 'required'],
      'unknown_key',
      'An input is required unless it has a default. Remove "required".',
      { onKey: true },
    );
    return {};
  }
  const schema = await checkSchema(unit, at, given);
  return given.default === undefined
    ? schema
    : { ...schema, default: await defaultOf(unit, [...at, 'default'], given.default, scope) };
}

/** A default of null makes an input optional; a schema with only a default takes that default's type. */
function completed(schema: Schema): Schema {
  const value = schema.default;
  if (value === null) {
    const type = schema.type && [...new Set([schema.type, 'null'].flat())];
    return { ...schema, type, enum: schema.enum && [...schema.enum, null] };
  }
  if (value === undefined || schema.type || schema.enum || schema.anyOf || schema.oneOf || schema.$ref) return schema;
  return { type: Array.isArray(value) ? 'array' : typeof value, ...schema };
}

/** Why an input could not be kept out of sight, if it or a part of it is meant to be. */
function passwordProblem(schema: Schema): string | undefined {
  if (!isPassword(schema))
    return holdsPassword(schema)
      ? 'Only a whole input can be a password. Make that part an input of its own.'
      : undefined;
  if (!typesOf(schema).includes('string')) return 'A password is text. Give it "type: string".';
  if (!schema.default) return undefined;
  return 'A default is shown with the workflow, so a password can only default to null. For a fixed one, use ${{ secrets.NAME }} in the step.';
}

export function typeOfInputs(schema: Schema): Type {
  const type = typeOfSchema(schema);
  if (type.kind !== 'map') return type;
  const names = passwordNames(schema);
  const fields = [...type.fields].map(
    ([name, field]) => [name, { ...field, isPassword: names.includes(name) }] as const,
  );
  return { ...type, fields: new Map(fields) };
}

/** The schema of all inputs as one mapping. The config's values for them have become their defaults. */
export async function checkInputs(
  unit: Unit,
  name: string,
  given: Json | undefined,
  scope: TypeScope,
): Promise<Schema> {
  const fields: Record<string, Schema> = {};
  for (const [key, input] of Object.entries(isObject(given) ? given : {})) {
    fields[key] = completed(await checkInput(unit, ['inputs', key], input ?? null, scope));
  }
  const configured = member(sectionOf(unit.all.config, workflows), name)?.inputs ?? {};
  const defaults = Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, field.default])) as JsonObject;
  for (const [key, field] of Object.entries(fields))
    if (Object.hasOwn(configured, key)) fields[key] = { ...field, default: configured[key] };
  for (const [key, field] of Object.entries(fields)) {
    const problem = passwordProblem(field);
    if (problem) unit.report(['inputs', key], 'misplaced_secret', problem);
  }
  const schema: Schema = JSON.parse(JSON.stringify(fieldsSchema(fields)));
  if (!(await isUsable(unit, ['inputs'], schema))) return {};
  const wrongIn = async (values: JsonObject) =>
    (await unit.problems(schema, values, `the inputs of ${name}`, false)).filter(
      ({ at }) => values[at[0] ?? ''] !== undefined,
    );
  for (const { at, code, message } of await wrongIn(defaults)) {
    unit.report(['inputs', at[0] ?? '', 'default', ...at.slice(1)], code, `The default does not fit: ${message}`);
  }
  const problems = await wrongIn(configured);
  if (problems.length > 0) {
    new Unit(unit.all, configDocument(unit.all.project, unit.all.sources)).document.reportProblems(
      ['workflows', name, 'inputs'],
      problems,
    );
  }
  return schema;
}
