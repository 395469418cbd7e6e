import type { ASTNode } from '@marcbachmann/cel-js';
import { messageOf } from '../../values/errors.ts';
import { member } from '../../values/json.ts';
import { suggest } from '../../values/suggest.ts';
import { MACROS, type Macro } from '../runtime/expr.ts';
import { CALLABLES, callName, FUNCTIONS, PATTERN_FUNCTIONS } from '../runtime/functions.ts';
import { KIND_NOUNS } from '../runtime/kinds.ts';
import type { Overload, Returns } from '../runtime/signature.ts';
import { formatTime, toDuration, toTime } from '../runtime/time.ts';
import { checkRead, requireGiven } from './reads.ts';
import { type Checked, prefixesOf, type Walk } from './scope.ts';
import * as types from './types.ts';
import { ANY, BOOL, canBe, describeType, itemOf, join, listOf, STRING, type Type } from './types.ts';

const SPECIAL = ['has', 'orValue', 'or', 'hasValue', 'value', ...MACROS];

/** What people who know other languages type first. */
const ELSEWHERE: Readonly<Record<string, string>> = {
  length: 'size',
  len: 'size',
  includes: 'contains',
  toLowerCase: 'lower',
  toUpperCase: 'upper',
  toString: 'string',
  str: 'string',
  some: 'exists',
  every: 'all',
  unique: 'distinct',
  default: 'orValue',
  json: 'toJson',
  parseJson: 'fromJson',
};

function resultType(returns: Returns, [first = ANY, second = ANY]: readonly Type[]): Type {
  const item = itemOf(first);
  switch (returns) {
    case 'strings':
      return listOf(STRING);
    case 'numbers':
      return listOf(types.NUMBER);
    case 'same':
    case 'list':
      return listOf(item);
    case 'item':
    case 'maybe item':
      return item;
    case 'items':
      return listOf(types.valuesOf(first));
    case 'flattened':
      return listOf(types.joinAll(types.membersOf(item).map((one) => (one.kind === 'list' ? one.item : one))));
    case 'joined':
    case 'map':
      return join(first, second);
    case 'entries':
      return listOf(types.record({ key: STRING, value: types.valuesOf(first) }));
    case 'maybe string':
      return STRING;
    default:
      return { kind: returns };
  }
}

function refuseCall(
  walk: Walk,
  name: string,
  overloads: readonly Overload[],
  given: readonly Type[],
  at: number,
): Checked {
  const nouns = (overload: Overload): string =>
    `(${overload.parameters.map((kind) => (kind === 'any' ? 'any value' : KIND_NOUNS[kind])).join(', ')})`;
  const mixed = given.some(({ kind }) => kind === 'string') && given.some(({ kind }) => kind === 'number');
  const advice =
    mixed && !Object.hasOwn(FUNCTIONS, name)
      ? 'Convert one side with string(...) or number(...).'
      : `It takes ${overloads.slice(0, 4).map(nouns).join(' or ')}.`;
  return walk.report(
    at,
    'wrong_type',
    `${callName(name)} does not take ${given.map(describeType).join(' and ') || 'nothing'}. ${advice}`,
  );
}

const literalOf = (arg: Checked | undefined): string | undefined =>
  arg?.expr[0] === 'const' && typeof arg.expr[1] === 'string' ? arg.expr[1] : undefined;

/** Tries the arguments that are written out, so that a bad date or pattern is found before the run. */
function tryLiterals(walk: Walk, name: string, args: readonly Checked[], nodes: readonly ASTNode[]): void {
  const [first, second, third] = args.map(literalOf);
  try {
    if (name === 'duration' && first !== undefined) toDuration(first);
    if (name === 'timestamp' && first !== undefined) toTime(first);
    if (name === 'format') formatTime(new Date(0), second ?? '', third);
  } catch (error) {
    walk.report(nodes.at(-1)?.start ?? 0, 'invalid_value', messageOf(error));
  }
  if (second !== undefined && name !== 'glob' && Object.hasOwn(PATTERN_FUNCTIONS, name)) walk.uses.add(`/${second}`);
}

export function checkOverloads(walk: Walk, name: string, nodes: readonly ASTNode[], at: number): Checked {
  const overloads = member(CALLABLES, name);
  if (!overloads) {
    const known = member(ELSEWHERE, name);
    const advice = known ? ` Did you mean "${known}"?` : suggest(name, [...Object.keys(FUNCTIONS), ...SPECIAL]);
    return walk.report(at, 'unknown_function', `Unknown function "${name}".${advice}`);
  }
  walk.uses.add(`${name}()`);
  const args = nodes.map((node) => walk.value(node));
  const given = args.map(({ type }) => type);
  const fitting = overloads.filter(
    ({ parameters }) =>
      parameters.length === given.length && given.every((type, index) => canBe(type, parameters[index] ?? 'any')),
  );
  if (fitting.length === 0) return refuseCall(walk, name, overloads, given, at);
  if (name === 'sum' && !canBe(itemOf(given[0] ?? ANY), 'number')) {
    return walk.report(at, 'wrong_type', 'sum() needs a list of numbers. Pick them out with .map(x, ...) first.');
  }
  tryLiterals(walk, name, args, nodes);
  for (const [index, arg] of args.entries()) {
    if (fitting.every(({ parameters }) => parameters[index] !== 'any'))
      requireGiven(walk, arg, nodes[index]?.start ?? at);
  }
  const type = types.joinAll(fitting.map(({ returns }) => resultType(returns, given)));
  const isOpen = type.kind === 'union' && given.some(types.isUnknown);
  const optional = fitting.some(({ returns }) => returns.startsWith('maybe'));
  const [only] = args;
  const guards = name === '!_' ? { ifTrue: only?.ifFalse, ifFalse: only?.ifTrue } : {};
  return { expr: ['call', name, args.map(({ expr }) => expr)], type: isOpen ? ANY : type, optional, ...guards };
}

function checkMacro(
  walk: Walk,
  macro: Macro,
  [targetNode, variable, ...bodies]: readonly ASTNode[],
  at: number,
): Checked {
  const last = bodies.at(-1);
  if (!targetNode || variable?.op !== 'id' || !last || bodies.length > (macro === 'map' ? 2 : 1)) {
    return walk.report(at, 'expression_syntax', `Write it as LIST.${macro}(x, EXPRESSION).`);
  }
  const target = walk.value(targetNode);
  const isList = canBe(target.type, 'list');
  if (!isList && !canBe(target.type, 'map')) {
    return walk.report(at, 'wrong_type', `${macro}() needs a list, but this is ${describeType(target.type)}.`);
  }
  const item = isList ? itemOf(target.type) : STRING;
  const scope = walk.scope.child().define(variable.args, item);
  const filter = bodies.length > 1 && bodies[0] ? walk.condition(bodies[0], scope) : undefined;
  const source: Checked['expr'] = filter ? ['each', 'filter', target.expr, variable.args, filter.expr] : target.expr;
  const gives = macro === 'map' ? 'visit' : macro === 'sortBy' || macro === 'groupBy' ? 'value' : 'condition';
  const body = walk[gives](last, scope.assume(filter?.ifTrue ?? []));
  const results: Partial<Record<Macro, Type>> = {
    map: listOf(body.optional ? join(body.type, { kind: 'null' }) : body.type),
    filter: listOf(macro === 'filter' ? assumePresent(item, variable.args, body.ifTrue ?? []) : item),
    sortBy: listOf(item),
    groupBy: types.mapOf(listOf(item)),
  };
  return { expr: ['each', macro, source, variable.args, body.expr], type: results[macro] ?? BOOL };
}

/** After `filter(x, has(x.a))`, every item has `a`. */
function assumePresent(item: Type, variable: string, present: readonly string[]): Type {
  if (item.kind !== 'map') return item;
  const fields = [...item.fields].map(
    ([name, field]) => [name, present.includes(`${variable}.${name}`) ? { type: field.type } : field] as const,
  );
  return { ...item, fields: new Map(fields) };
}

/** A call in either form: the receiver of a method is its first argument. */
export function checkCall(walk: Walk, name: string, nodes: readonly ASTNode[], at: number): Checked {
  const macro = MACROS.find((known) => known === name);
  if (macro) return checkMacro(walk, macro, nodes, at);
  if (!SPECIAL.includes(name)) return checkOverloads(walk, name, nodes, at);
  const [first, second] = nodes;
  if (!first || nodes.length !== (name.startsWith('or') ? 2 : 1)) {
    return walk.report(at, 'expression_syntax', 'Write it as has(a.b) or a.?b.orValue(DEFAULT).');
  }
  const target = checkRead(walk, first, name === 'has' || first.op === 'id');
  if (name === 'value') return { expr: target.expr, type: target.type };
  if (!second) return { expr: ['has', target.expr], type: BOOL, ifTrue: prefixesOf(target.path) };
  const fallback = walk.visit(second);
  const type = join(types.withoutNull(target.type), fallback.type);
  return { expr: ['or', target.expr, fallback.expr], type, optional: fallback.optional };
}
