import type { ASTNode } from '@marcbachmann/cel-js';
import { messageOf } from '../../values/errors.ts';
import { member } from '../../values/json.ts';
import { closest } from '../../values/suggest.ts';
import { MACROS, type Macro } from '../runtime/expr.ts';
import { CALLABLES, callName, FUNCTIONS, PATTERN_FUNCTIONS } from '../runtime/functions.ts';
import { KIND_NOUNS } from '../runtime/kinds.ts';
import type { Overload, Returns } from '../runtime/signature.ts';
import { toDuration, toTime } from '../runtime/time.ts';
import { formatTime } from '../runtime/time-pattern.ts';
import { checkRead, requireGiven } from './reads.ts';
import { type Checked, prefixesOf, type Walk } from './scope.ts';
import * as types from './types.ts';
import { ANY, BOOL, canBe, describeType, itemOf, join, listOf, STRING, type Type } from './types.ts';

const SPECIAL = ['has', 'orValue', 'or', 'hasValue', 'value', ...MACROS];
/** Second names of functions, which work and are not advertised. */
const CEL_SPELLINGS = ['lowerAscii', 'upperAscii', 'double', 'dyn', 'toJSON', 'fromJSON'];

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
  parseCsv: 'fromCsv',
  csv: 'fromCsv',
  toFixed: 'fixed',
  average: 'avg',
  mean: 'avg',
  parseInt: 'int',
  parseFloat: 'number',
  float: 'number',
  date: 'timestamp',
  strftime: 'format',
};

function resultType(returns: Returns, [first = ANY, second = ANY]: readonly Type[]): Type {
  const item = itemOf(first);
  switch (returns) {
    case 'strings':
      return listOf(STRING);
    case 'numbers':
      return listOf(types.NUMBER);
    case 'rows':
      return listOf(types.mapOf(STRING));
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
    name === 'format' && given[0]?.kind === 'number'
      ? 'It writes dates. For a number, write fixed(NUMBER, DIGITS).'
      : mixed && !Object.hasOwn(FUNCTIONS, name)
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
    if (name === 'timestamp' && first !== undefined && args.length === 1) toTime(first);
    if (second !== undefined && args[0]?.type.kind === 'time' && /^[-<>]/.test(name)) toTime(second);
    if (name === 'format' || name === 'timestamp') formatTime(new Date(0), second ?? '', third);
  } catch (error) {
    walk.report(nodes.at(-1)?.start ?? 0, 'invalid_value', messageOf(error));
  }
  if (second !== undefined && name !== 'glob' && Object.hasOwn(PATTERN_FUNCTIONS, name)) walk.uses.add(`/${second}`);
}

/** Where no name is close, lists the functions that take what this one was given. */
function refuseName(walk: Walk, name: string, [first]: readonly ASTNode[], at: number): Checked {
  const meant = member(ELSEWHERE, name) ?? closest(name, [...Object.keys(FUNCTIONS), ...SPECIAL]);
  if (meant) return walk.report(at, 'unknown_function', `Unknown function "${name}". Did you mean "${meant}"?`);
  const type = first ? walk.visit(first).type : ANY;
  const fitting = Object.entries(FUNCTIONS)
    .filter(([, overloads]) => overloads.some(({ parameters: [kind] }) => kind && canBe(type, kind)))
    .map(([known]) => known)
    .filter((known) => !CEL_SPELLINGS.includes(known));
  const all = [...fitting, ...(canBe(type, 'list') ? MACROS : [])].sort().join(', ');
  return walk.report(
    at,
    'unknown_function',
    `Unknown function "${name}". For ${describeType(type)} there are: ${all}.`,
  );
}

export function checkOverloads(walk: Walk, name: string, nodes: readonly ASTNode[], at: number): Checked {
  const overloads = member(CALLABLES, name);
  if (!overloads) return refuseName(walk, name, nodes, at);
  walk.uses.add(`${name}()`);
  const args = nodes.map((node) => walk.value(node));
  const given = args.map(({ type }) => type);
  const fitting = overloads.filter(
    ({ parameters }) =>
      parameters.length === given.length && given.every((type, index) => canBe(type, parameters[index] ?? 'any')),
  );
  if (fitting.length === 0) return refuseCall(walk, name, overloads, given, at);
  const item = itemOf(given[0] ?? ANY);
  if ((name === 'sum' || name === 'avg') && !canBe(item, 'number')) {
    const fix = canBe(item, 'string') ? 'Convert them with .map(x, number(x))' : 'Pick them out with .map(x, ...)';
    return walk.report(at, 'wrong_type', `${name}() needs a list of numbers. ${fix} first.`);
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
