import { groupBy } from '../../values/group.ts';
import { brief, member } from '../../values/json.ts';
import { suggest } from '../../values/suggest.ts';
import { type Bindings, Unavailable } from './bindings.ts';
import type { Expr, Macro } from './expr.ts';
import { CALLABLES, callName } from './functions.ts';
import { describeValue, fault, kindOf, toText } from './kinds.ts';
import { sortedBy } from './numbers.ts';

const GUARD = 'If it may be absent, read it with .? and give a default with .orValue(...).';

function isMap(value: unknown): value is Record<string, unknown> {
  return kindOf(value) === 'map';
}

function variable(name: string, lenient: boolean | undefined, bindings: Bindings): unknown {
  const value = bindings.get(name);
  if (value instanceof Unavailable) throw value.reason;
  return value !== undefined || lenient ? value : fault(`${name} is absent. ${GUARD}`);
}

function get(target: unknown, key: unknown, lenient: boolean | undefined): unknown {
  if (Array.isArray(target) && typeof key === 'number') {
    const item = target[key];
    return item !== undefined || lenient
      ? item
      : fault(`There is no item ${key} in a list of ${target.length}. ${GUARD}`);
  }
  if (isMap(target)) {
    const value = member(target, toText(key));
    if (value !== undefined || lenient) return value;
    return fault(`There is no field ${brief(key)}.${suggest(toText(key), Object.keys(target))} ${GUARD}`);
  }
  return lenient ? undefined : fault(`Cannot read ${brief(key)} of ${describeValue(target)}.`);
}

export function truth(value: unknown): boolean {
  return typeof value === 'boolean' ? value : fault(`Expected true or false, but got ${describeValue(value)}.`);
}

function call(name: string, args: readonly unknown[], bindings: Bindings): unknown {
  const fitting = CALLABLES[name]?.find(
    ({ parameters }) =>
      parameters.length === args.length && parameters.every((kind, at) => kind === 'any' || kind === kindOf(args[at])),
  );
  if (!fitting) return fault(`${callName(name)} does not take ${args.map(describeValue).join(' and ')}.`);
  return fitting.run(args, bindings);
}

function comprehend(macro: Macro, target: unknown, body: (item: unknown) => unknown): unknown {
  const items = isMap(target) ? Object.keys(target) : target;
  if (!Array.isArray(items)) return fault(`${macro}() needs a list, but got ${describeValue(target)}.`);
  const holds = (item: unknown): boolean => truth(body(item));
  switch (macro) {
    case 'map':
      return items.map((item) => body(item) ?? null);
    case 'filter':
      return items.filter(holds);
    case 'all':
      return items.every(holds);
    case 'exists':
      return items.some(holds);
    case 'exists_one':
      return items.filter(holds).length === 1;
    case 'groupBy':
      return Object.fromEntries(groupBy(items, (item) => toText(body(item))));
    case 'sortBy':
      return sortedBy(items, body);
  }
}

/** The expression's value; `undefined` when a guarded read found nothing. Throws a `StepError` coded `expression`. */
export function evaluate(expr: Expr, bindings: Bindings): unknown {
  switch (expr[0]) {
    case 'const':
      return expr[1];
    case 'var':
      return variable(expr[1], expr[2], bindings);
    case 'get':
      return get(evaluate(expr[1], bindings), evaluate(expr[2], bindings), expr[3]);
    case 'has':
      return (evaluate(expr[1], bindings) ?? null) !== null;
    case 'or':
      return evaluate(expr[1], bindings) ?? evaluate(expr[2], bindings);
    case '&&':
      return truth(evaluate(expr[1], bindings)) && truth(evaluate(expr[2], bindings));
    case '||':
      return truth(evaluate(expr[1], bindings)) || truth(evaluate(expr[2], bindings));
    case 'if':
      return evaluate(truth(evaluate(expr[1], bindings)) ? expr[2] : expr[3], bindings);
    case 'list':
      return expr[1].map((item) => evaluate(item, bindings) ?? null);
    case 'map':
      return Object.fromEntries(
        expr[1]
          .map(([key, value]) => [toText(evaluate(key, bindings)), evaluate(value, bindings)])
          .filter(([, value]) => value !== undefined),
      );
    case 'call':
      return call(
        expr[1],
        expr[2].map((arg) => evaluate(arg, bindings)),
        bindings,
      );
    case 'each': {
      const [, macro, target, name, body] = expr;
      const inner = bindings.child();
      return comprehend(macro, evaluate(target, bindings), (item) => evaluate(body, inner.set(name, item)));
    }
    case 'json': {
      const value = evaluate(expr[1], bindings);
      return value === undefined ? value : JSON.parse(JSON.stringify(value));
    }
  }
}
