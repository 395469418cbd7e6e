import { type ASTNode, Environment, ParseError } from '@marcbachmann/cel-js';
import { suggest } from '../../values/suggest.ts';
import type { Expr } from '../runtime/expr.ts';
import { checkCall, checkOverloads } from './calls.ts';
import { checkRead } from './reads.ts';
import { type Checked, type Finding, prefixesOf, type TypeScope, type Walk } from './scope.ts';
import * as types from './types.ts';
import { ANY, BOOL, canBe, describeType, type Field } from './types.ts';

export interface CheckedExpression extends Checked {
  findings: Finding[];
  /** Variables by name, functions as `name()`, and regular expressions as `/pattern`. */
  uses: ReadonlySet<string>;
}

const PARSER = new Environment({ unlistedVariablesAreDyn: true, enableOptionalTypes: true });
const TIME_SOURCES = ['now()', 'timestamp()', 'duration()'];

/** Habits from other languages, by how they show in the source. */
const SYNTAX_HINTS: readonly [RegExp, string][] = [
  [/\?\?/, 'For a default, write a.?b.orValue(DEFAULT).'],
  [/\?\./, 'A guarded read is written a.?b.'],
  [/[=!]==/, 'Compare with == and !=.'],
  [/=>/, 'Write LIST.map(x, EXPRESSION).'],
  [/\s(and|or)\s|^not\s/, 'Write &&, || and !.'],
  [/[‘’“”]/, 'Use straight quotes.'],
  [/\\[dwsb.]/, 'Put r before the quotes of a pattern: r"\\d+".'],
  [/[^|]\|[^|]/, 'There are no filters; call a function, as in x.upper().'],
  [/[^=!<>]=[^=]/, 'Compare with ==.'],
];

const both = (a: readonly string[] = [], b: readonly string[] = []): string[] => a.filter((path) => b.includes(path));
const either = (a: readonly string[] = [], b: readonly string[] = []): string[] => [...a, ...b];

function checkLiteral(walk: Walk, { args, start }: ASTNode & { op: 'value' }): Checked {
  if (typeof args === 'object' && args !== null) {
    return walk.report(
      start,
      'expression_syntax',
      'Values are those of JSON: there are no bytes and no unsigned numbers.',
    );
  }
  const value = typeof args === 'bigint' ? Number(args) : args;
  if (typeof args === 'bigint' && !Number.isSafeInteger(value)) {
    return walk.report(start, 'invalid_value', `${args} is too large to be exact as a number. Put it in quotes.`);
  }
  return { expr: ['const', value], type: types.typeOfValue(value) };
}

function checkRecord(walk: Walk, entries: readonly [ASTNode, ASTNode][]): Checked {
  const fields = new Map<string, Field>();
  let rest: types.Type | undefined;
  const pairs = entries.map(([keyNode, valueNode]): [Expr, Expr] => {
    const isBare = keyNode.op === 'id' && !walk.scope.variables.get(keyNode.args);
    const key = isBare
      ? walk.report(keyNode.start, 'unknown_reference', `In an expression, a key goes in quotes: "${keyNode.args}".`)
      : walk.value(keyNode);
    const value = walk.visit(valueNode);
    if (key.expr[0] === 'const') fields.set(String(key.expr[1]), fieldOf(value));
    else rest = types.join(rest ?? types.NEVER, value.type);
    return [key.expr, value.expr];
  });
  return { expr: ['map', pairs], type: { kind: 'map', fields, rest } };
}

/** The field that a value makes when it is put into a mapping. */
export function fieldOf({ type, optional }: Pick<Checked, 'type' | 'optional'>): Field {
  return optional ? { type, absent: 'its own value is a guarded read with no .orValue(...)' } : { type };
}

function checkLogic(walk: Walk, op: '&&' | '||', [leftNode, rightNode]: readonly [ASTNode, ASTNode]): Checked {
  const left = walk.condition(leftNode);
  const right = walk.condition(rightNode, walk.scope.child(op === '&&' ? left.ifTrue : left.ifFalse));
  const ifTrue = (op === '&&' ? either : both)(left.ifTrue, right.ifTrue);
  const ifFalse = (op === '&&' ? both : either)(left.ifFalse, right.ifFalse);
  return { expr: [op, left.expr, right.expr], type: BOOL, ifTrue, ifFalse };
}

function checkChoice(walk: Walk, [testNode, thenNode, elseNode]: readonly [ASTNode, ASTNode, ASTNode]): Checked {
  const test = walk.condition(testNode);
  const yes = walk.visit(thenNode, walk.scope.child(test.ifTrue));
  const no = walk.visit(elseNode, walk.scope.child(test.ifFalse));
  return {
    expr: ['if', test.expr, yes.expr, no.expr],
    type: types.join(yes.type, no.type),
    optional: yes.optional || no.optional,
  };
}

/** A comparison that can only ever go one way is a mistake, and a silent one. */
function checkEquality(walk: Walk, op: '==' | '!=', nodes: readonly [ASTNode, ASTNode]): Checked {
  const [left, right] = [walk.visit(nodes[0]), walk.visit(nodes[1])];
  const kinds = (side: Checked): string[] =>
    types.membersOf(types.asJson(types.withoutNull(side.type))).map(({ kind }) => kind);
  const isOpen = [left, right].some((side) => types.isUnknown(types.withoutNull(side.type)));
  if (!isOpen && both(kinds(left), kinds(right)).length === 0) {
    const message = `This compares ${describeType(left.type)} with ${describeType(right.type)}, and they are never equal.`;
    walk.report(nodes[0].start, 'wrong_type', `${message} Convert one side, or check the quotes.`);
  }
  const [literal, other, at] =
    right.expr[0] === 'const' ? [right.expr[1], left, nodes[1].start] : [left.expr[1], right, nodes[0].start];
  const isLiteral = left.expr[0] === 'const' || right.expr[0] === 'const';
  const choices = other.type.kind === 'string' ? other.type.choices : undefined;
  if (isLiteral && choices && typeof literal === 'string' && !choices.includes(literal)) {
    walk.report(
      at,
      'invalid_value',
      `${other.path ?? 'This value'} is never "${literal}".${suggest(literal, choices)}`,
    );
  }
  const present = isLiteral ? prefixesOf(other.path) : [];
  const guards = (op === '==') === (literal !== null) ? { ifTrue: present } : { ifFalse: present };
  return { expr: ['call', op, [left.expr, right.expr]], type: BOOL, ...guards };
}

function visit(walk: Walk, node: ASTNode): Checked {
  switch (node.op) {
    case 'value':
      return checkLiteral(walk, node);
    case 'id':
    case '.':
    case '.?':
    case '[]':
    case '[?]':
      return checkRead(walk, node);
    case 'call':
      return checkCall(walk, node.args[0], node.args[1], node.start);
    case 'rcall':
      return checkCall(walk, node.args[0], [node.args[1], ...node.args[2]], Math.min(node.args[1].end + 1, node.end));
    case 'list': {
      const items = node.args.map((item) => walk.value(item));
      return {
        expr: ['list', items.map(({ expr }) => expr)],
        type: types.listOf(types.joinAll(items.map(({ type }) => type))),
      };
    }
    case 'map':
      return checkRecord(walk, node.args);
    case '?:':
      return checkChoice(walk, node.args);
    case '&&':
    case '||':
      return checkLogic(walk, node.op, node.args);
    case '==':
    case '!=':
      return checkEquality(walk, node.op, node.args);
    case '!_':
    case '-_':
      return checkOverloads(walk, node.op, [node.args], node.start);
    default:
      return checkOverloads(walk, node.op, node.args, node.start);
  }
}

export const NEEDS_DEFAULT = 'This may have no value. End it with .orValue(DEFAULT).';

function walker(scope: TypeScope, findings: Finding[], uses: Set<string>): Walk {
  const walk: Walk = {
    scope,
    uses,
    report(at, code, message) {
      findings.push({ at, code, message });
      return { expr: ['const', null], type: ANY };
    },
    visit: (node, inner) => visit(inner ? walker(inner, findings, uses) : walk, node),
    value(node, inner) {
      const checked = walk.visit(node, inner);
      const isGuarded = checked.path !== undefined && (inner ?? scope).present.get(checked.path);
      if (checked.optional && !isGuarded) walk.report(node.start, 'unguarded_read', NEEDS_DEFAULT);
      return checked.optional ? { ...checked, optional: false } : checked;
    },
    condition(node, inner) {
      const checked = walk.value(node, inner);
      if (canBe(checked.type, 'bool')) return checked;
      const fix = canBe(checked.type, 'list')
        ? 'size(...) > 0'
        : canBe(checked.type, 'number')
          ? '... != 0'
          : canBe(checked.type, 'map')
            ? 'has(...)'
            : '... != ""';
      return walk.report(
        node.start,
        'not_boolean',
        `A condition must be true or false, but this is ${describeType(checked.type)}. Compare it, as in ${fix}.`,
      );
    },
  };
  return walk;
}

/** Parses CEL, checks it against the types in scope, and gives the form that a plan stores. */
export function checkExpression(
  source: string,
  scope: TypeScope,
  as: 'visit' | 'value' | 'condition' = 'visit',
): CheckedExpression {
  const findings: Finding[] = [];
  const uses = new Set<string>();
  const walk = walker(scope, findings, uses);
  let checked: Checked;
  try {
    checked = walk[as](PARSER.parse(source).ast);
  } catch (error) {
    if (!(error instanceof ParseError || error instanceof RangeError)) throw error;
    const hint = SYNTAX_HINTS.find(([habit]) => habit.test(source))?.[1] ?? '';
    const cause =
      error instanceof ParseError
        ? error.summary.replace('Unexpected token: EOF', 'It ends too early')
        : 'It is too long';
    const at = error instanceof ParseError ? (error.range?.start ?? 0) : 0;
    checked = walk.report(at, 'expression_syntax', `This expression cannot be read. ${cause}. ${hint}`.trim());
  }
  if (!TIME_SOURCES.some((name) => uses.has(name))) return { findings, uses, ...checked };
  const expr: Expr = as === 'condition' ? checked.expr : ['json', checked.expr];
  return { ...checked, expr, type: types.asJson(checked.type), findings, uses };
}

/**
 * The operands of a chain of `&&` that read none of the `excluded` names, as one condition. The whole condition is checked
 * elsewhere, so mistakes only leave an operand out.
 */
export function partWithin(source: string, scope: TypeScope, excluded: readonly string[]): Checked | undefined {
  const operands = (node: ASTNode): ASTNode[] => (node.op === '&&' ? node.args.flatMap(operands) : [node]);
  let joined: Checked | undefined;
  try {
    for (const operand of operands(PARSER.parse(source).ast)) {
      const findings: Finding[] = [];
      const uses = new Set<string>();
      const { expr, ifTrue } = walker(scope.child(joined?.ifTrue), findings, uses).condition(operand);
      if (findings.length > 0 || excluded.some((name) => uses.has(name))) continue;
      joined = { expr: joined ? ['&&', joined.expr, expr] : expr, type: BOOL, ifTrue: either(joined?.ifTrue, ifTrue) };
    }
  } catch (error) {
    if (!(error instanceof ParseError || error instanceof RangeError)) throw error;
  }
  return joined;
}
