import type { Schema } from '../../contract/schema.ts';
import { NEEDS_DEFAULT } from '../../expression/check/expression.ts';
import { mismatch } from '../../expression/check/schemas.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import { ANY, asMap, STRING, type Type } from '../../expression/check/types.ts';
import { type Expr, PASSWORDS_VARIABLE, stepVariable } from '../../expression/runtime/expr.ts';
import type { Embedded, SecretPart, Template } from '../../expression/runtime/template.ts';
import { type Braces, OPEN, secretName, splitTemplate } from '../../expression/split.ts';
import { typesOf } from '../../schema/navigate.ts';
import { isPassword } from '../../values/passwords.ts';
import type { Reporter, Unit } from './unit.ts';

/** Where a value stands, and what may be written there. */
export interface Place {
  scope: TypeScope;
  schema: Schema;
  /** The schema that `$ref`s point into. */
  root: Schema;
  required?: boolean;
  secrets?: boolean;
}

export interface Value {
  template: Template;
  type: Type;
  optional?: boolean;
}

type Parts = (Template & { kind: 'text' })['parts'];

/** A value from the config, which the author wrote. Data may pick among such values, but never adds to one. */
export function isConfigured(expr: Expr): boolean {
  if (expr[0] === 'or') return isConfigured(expr[1]) && (expr[2][0] === 'const' || isConfigured(expr[2]));
  return expr[0] === 'get' ? isConfigured(expr[1]) : expr[0] === 'var' && expr[1] === 'config';
}

function isTrusted(expr: Expr): boolean {
  const isScratch = expr[0] === 'get' && expr[1][0] === 'var' && expr[1][1] === 'run' && expr[2][1] === 'dir';
  return expr[0] === 'const' || isScratch || isConfigured(expr);
}

function embed(expr: Expr, source: string): Embedded {
  return isTrusted(expr) ? { expr, source, trusted: true } : { expr, source };
}

/** `"out/" + name` guards a path just as `out/${{ name }}` does. */
function operands(expr: Expr): Expr[] {
  const [left, right] = expr[0] === 'call' && expr[1] === '+' ? expr[2] : [];
  if (!left || !right) return [expr];
  const leading = operands(left);
  return leading[0] && isTrusted(leading[0]) ? [...leading, right] : [expr];
}

/** The input's name, when the braces hold a password and nothing else. */
function passwordName({ source }: Braces, scope: TypeScope): string | undefined {
  const name = /^inputs\.(\w+)$/.exec(source)?.[1];
  return name && asMap(scope.variables.get('inputs')?.type ?? ANY)?.fields.get(name)?.isPassword ? name : undefined;
}

function secretIn(braces: Braces, place: Place): SecretPart | undefined {
  if (!place.secrets || !braces.closed) return undefined;
  const [secret, input] = [secretName(braces), passwordName(braces, place.scope)];
  return secret ? { secret } : input ? { secret: input, isInput: true } : undefined;
}

function checkWhole(unit: Unit, braces: Braces, place: Place, report: Reporter): Value {
  const handedOn = isPassword(place.schema) && passwordName(braces, place.scope);
  if (handedOn) {
    const read: Expr = ['get', ['var', PASSWORDS_VARIABLE, true], ['const', handedOn], true];
    return { template: { kind: 'expr', expr: read, source: braces.source }, type: STRING };
  }
  const { expr, type, optional: guarded, path } = unit.expression(braces, place.scope, report);
  const optional = guarded && !(path && place.scope.present.get(path));
  const wrong = mismatch(type, place.schema, place.root);
  if (wrong) report(braces.start, 'wrong_type', `${wrong[0]?.toUpperCase()}${wrong.slice(1)}`);
  else if (optional && place.required) report(braces.start, 'unguarded_read', NEEDS_DEFAULT);
  const { role } = place.schema;
  const pieces = role === 'path' || role === 'url' ? operands(expr) : [];
  if (pieces.length < 2 || (role !== 'path' && role !== 'url'))
    return { template: { kind: 'expr', ...embed(expr, braces.source) }, type, optional };
  return { template: { kind: 'text', role, parts: pieces.map((piece) => embed(piece, braces.source)) }, type };
}

function checkParts(unit: Unit, parts: readonly (string | Braces)[], place: Place, report: Reporter): Parts {
  return parts.map((part) => {
    if (typeof part === 'string') return part;
    const secret = secretIn(part, place);
    if (!secret) return embed(unit.expression(part, place.scope, report, 'value').expr, part.source);
    if (!secret.isInput) unit.all.secrets.add(secret.secret);
    return secret;
  });
}

const LOOKALIKE = /(?:(?<!\$)\{\{|\$\{(?!\{))\s*(steps|inputs|secrets)\.(\w+)/g;

/** `{{ inputs.a }}` and `${inputs.a}` would pass as text. They are mistakes only if they name something of ours. */
function refuseLookalikes(text: string, { variables }: TypeScope, report: Reporter): void {
  for (const { 0: whole, 1: root, 2: name = '', index } of text.matchAll(LOOKALIKE)) {
    const isOurs =
      root === 'steps'
        ? variables.get(stepVariable(name))
        : root === 'inputs'
          ? asMap(variables.get('inputs')?.type ?? ANY)?.fields.has(name)
          : /^[A-Z]/.test(name);
    if (!isOurs || !splitTemplate(text).some((part) => typeof part === 'string' && part.includes(whole))) continue;
    const message = `An expression is written \${{ ${root}.${name} }}, so this would stay as it is. If that is meant, write its start as \${{ "${whole.slice(0, 2)}" }}.`;
    report(index, 'expression_syntax', message);
  }
}

const LEADING_VARIABLE = /^(\$[A-Z_]+|\$\{[A-Z_]+\}|%[A-Z_]+%)(?=[\\/]|$)/;

/** A write would make a folder that is named `$HOME`. */
function refuseVariable(path: string, report: Reporter): void {
  const [variable] = LEADING_VARIABLE.exec(path) ?? [];
  if (!variable) return;
  const message = `Only a shell fills in ${variable}. Write ~ for your home folder, or keep the folder in the config's vars.`;
  report(0, 'invalid_value', message);
}

/** Checks a text that may hold expressions. One that is exactly one expression keeps that expression's type. */
export function checkText(unit: Unit, text: string, place: Place, report: Reporter): Value {
  if (text.includes('{')) refuseLookalikes(text, place.scope, report);
  if (place.schema.role === 'path') refuseVariable(text, report);
  if (!text.includes(OPEN)) return { template: { kind: 'const', value: text }, type: STRING };
  const wanted = typesOf(place.schema);
  const parts = splitTemplate(text);
  const [first, ...rest] = parts;
  const isOne = typeof first === 'object' && !secretIn(first, place);
  if (isOne && rest.length === 0) return checkWhole(unit, first, place, report);
  // A block scalar ends in a line break, which should not turn a list or a number into text.
  if (
    isOne &&
    rest.length === 1 &&
    rest[0] === '\n' &&
    (!wanted.includes('string') || place.schema.pattern || place.schema.role === 'source')
  ) {
    const whole = checkWhole(unit, first, place, report);
    if (wanted.length > 0 || whole.type.kind !== 'string') return whole;
  }
  const checked = checkParts(unit, parts, place, report);
  const { role } = place.schema;
  const needed = mismatch(STRING, place.schema, place.root)?.split(',')[0];
  if (needed) {
    const fix = role === 'argv' ? 'Give the program and each argument as an item' : 'Put all of it in one ${{ }}';
    report(0, 'wrong_type', `Anything around \${{ }} makes this text, and ${needed}. ${fix}.`);
    return { template: { kind: 'text', parts: checked }, type: ANY };
  }
  return {
    template: { kind: 'text', parts: checked, ...((role === 'path' || role === 'url') && { role }) },
    type: STRING,
  };
}
