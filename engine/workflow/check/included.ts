import { dirname, resolve } from 'node:path';
import type { Schema } from '../../contract/schema.ts';
import { ANY } from '../../expression/check/types.ts';
import { META_SCHEMA, schemasIn } from '../../schema/meta.ts';
import { asSchema, rebase } from '../../schema/navigate.ts';
import { messageOf } from '../../values/errors.ts';
import { isObject, type Json, type Pointer, valueAt } from '../../values/json.ts';
import { LIMITS } from '../../values/limits.ts';
import { suggest } from '../../values/suggest.ts';
import { readSource, YamlDocument } from '../yaml/document.ts';
import { checkText, type Place, type Value } from './text.ts';
import { Unit } from './unit.ts';

/** Reads a file that a document names, relative to that document. */
function readBeside(unit: Unit, at: Pointer, name: string): { file: string; bytes: Uint8Array } | undefined {
  const file = resolve(dirname(unit.document.source.file), name.replaceAll('\\', '/'));
  try {
    const bytes = unit.all.sources.read(file);
    if (bytes) return { file, bytes };
    const advice = name.includes('${{') ? 'The path cannot be an expression.' : 'The path is relative to this file.';
    unit.report(at, 'missing_file', `There is no file ${file}. ${advice}`);
  } catch (error) {
    unit.report(at, 'missing_file', `${file} cannot be read: ${messageOf(error)}`);
  }
  return undefined;
}

/** A prompt file is a text like any other in the workflow, and may hold expressions. */
export function checkPromptFile(unit: Unit, at: Pointer, name: string, place: Place): Value {
  const found = readBeside(unit, at, name);
  if (!found) return { template: { kind: 'const', value: '' }, type: ANY };
  const source = readSource(found.file, found.bytes);
  if (!unit.muted) unit.all.diagnostics.push(source.diagnostics);
  return checkText(unit, source.text, place, (offset, code, message) => source.report(offset, code, message));
}

async function inlineFile(unit: Unit, at: Pointer, reference: string, via: readonly string[]): Promise<Json> {
  const [name = '', fragment = ''] = reference.split('#');
  const found = readBeside(unit, at, name);
  if (!found) return {};
  if (via.includes(found.file) || via.length >= LIMITS.nesting) {
    const message = `$ref goes in a circle, or through more than ${LIMITS.nesting} files. Keep a schema that holds itself in one file, and name its parts like "#" or "#/$defs/NAME".`;
    unit.report(at, 'limit', message);
    return {};
  }
  const inner = new Unit(unit.all, new YamlDocument(found.file, found.bytes));
  if (inner.document.value === undefined) return {};
  const whole = await checkSchema(inner, [], inner.document.value, [...via, found.file]);
  if (fragment === '') return whole as Json;
  const part = valueAt(whole as Json, fragment.split('/').slice(1));
  if (!isObject(part)) unit.report(at, 'invalid_value', `${name} has nothing at #${fragment}.`);
  // The part's own references point into the rest of its file, which therefore comes along.
  const refers = JSON.stringify(part ?? {}).includes('"$ref"');
  return (
    refers
      ? { ...rebase(asSchema(part), '/$defs/file'), $defs: { file: rebase(whole, '/$defs/file') } }
      : asSchema(part)
  ) as Json;
}

async function inline(unit: Unit, at: Pointer, value: Json, inside: string, via: readonly string[]): Promise<Json> {
  if (typeof value !== 'object' || value === null) return value;
  const entries: [string, Json][] = [];
  for (const [key, item] of Object.entries(value)) {
    entries.push([
      key,
      await inline(unit, [...at, Array.isArray(value) ? Number(key) : key], item ?? null, `${inside}/${key}`, via),
    ]);
  }
  if (Array.isArray(value)) return entries.map(([, item]) => item);
  const { $ref, ...rest } = Object.fromEntries(entries);
  if (typeof $ref !== 'string' || $ref.startsWith('#')) return Object.fromEntries(entries);
  const {
    $id: _id,
    $schema: _dialect,
    ...included
  } = rebase(asSchema(await inlineFile(unit, [...at, '$ref'], $ref, via)), inside);
  return { ...(included as object), ...rest };
}

/** A validator passes over a format that it does not know, so a misspelt "password" would hide nothing. */
async function checkFormats(unit: Unit, at: Pointer, schema: Json): Promise<void> {
  for (const [{ format }, here] of schemasIn(schema, at)) {
    if (typeof format !== 'string') continue;
    const { FORMATS } = await import('../../schema/helpers.ts');
    const known = [...Object.keys(unit.all.project.catalog.formats), ...FORMATS];
    if (!known.includes(format))
      unit.report([...here, 'format'], 'invalid_value', `There is no format "${format}".${suggest(format, known)}`);
  }
}

/**
 * Checks a JSON Schema that a user wrote, and puts the files that it names into it. One with mistakes accepts anything.
 * `via` lists the schema files that led here.
 */
export async function checkSchema(unit: Unit, at: Pointer, value: Json, via: readonly string[] = []): Promise<Schema> {
  if (!(await unit.validate(at, META_SCHEMA, value, 'the JSON Schema', false))) return {};
  await checkFormats(unit, at, value);
  return asSchema(await inline(unit, at, value, '', via));
}

/** Finds what only compiling shows, such as a broken pattern or `$ref`, and leaves the validator in the cache. */
export async function isUsable(unit: Unit, at: Pointer, schema: Schema): Promise<boolean> {
  try {
    await unit.all.project.validators.get(schema);
    return true;
  } catch (error) {
    unit.report(at, 'invalid_value', `This schema cannot be used: ${messageOf(error)}`);
    return false;
  }
}
