import type { ASTNode } from '@marcbachmann/cel-js';
import { closest, suggest } from '../../values/suggest.ts';
import { ERRORS_VARIABLE, type Expr, stepVariable } from '../runtime/expr.ts';
import type { Checked, Walk } from './scope.ts';
import { ANY, asMap, canBe, describeType, type Field, isUnknown, itemOf, valuesOf } from './types.ts';

type Access = Extract<ASTNode, { op: '.' | '.?' | '[]' | '[?]' }>;

const STEP_PREFIX = stepVariable('');

function isAccess(node: ASTNode): node is Access {
  return node.op === '.' || node.op === '.?' || node.op === '[]' || node.op === '[?]';
}

const isGuard = (node: Access): boolean => node.op === '.?' || node.op === '[?]';
const isName = (node: ASTNode, name: string): boolean => node.op === 'id' && node.args === name;

/** The field that `a.b` and `a["b"]` name. */
function fieldName({ args: [, key] }: Access): string | undefined {
  if (typeof key === 'string') return key;
  return key.op === 'value' && typeof key.args === 'string' ? key.args : undefined;
}

function stepIds(walk: Walk): string[] {
  return walk.scope.variables
    .names()
    .flatMap((name) => (name.startsWith(STEP_PREFIX) ? [name.slice(STEP_PREFIX.length)] : []));
}

function requireGuard(walk: Walk, field: Field, path: string, at: number): void {
  if (!field.absent || walk.scope.present.get(path)) return;
  const guarded = path.includes('.') ? path.replace(/\.([^.]*)$/, '.?$1') : `${path}.?FIELD`;
  const fix = `Read it as ${guarded} and end with .orValue(DEFAULT), or test has(${path}) first.`;
  walk.report(at, 'unguarded_read', `${path} may be absent: ${field.absent}. ${fix}`);
}

/** An input that may be null is there to be left out, so using it as if it were given needs a guard. */
export function requireGiven(walk: Walk, { path, type }: Checked, at: number): void {
  const mayBeNull = type.kind === 'union' && canBe(type, 'null');
  if (mayBeNull && path && /^inputs\.\w+$/.test(path)) requireGuard(walk, { type, absent: 'it may be null' }, path, at);
}

function readVariable(walk: Walk, name: string, field: Field, at: number, guarded: boolean): Checked {
  walk.uses.add(name);
  if (!guarded) requireGuard(walk, field, name, at);
  return { expr: guarded ? ['var', name, true] : ['var', name], type: field.type, optional: guarded, path: name };
}

/** `steps` as a whole: a mapping of every output in scope. */
function allSteps(walk: Walk): Checked {
  const ids = stepIds(walk);
  const fields = new Map(ids.map((id) => [id, walk.scope.variables.get(stepVariable(id)) ?? { type: ANY }]));
  const entries = ids.map((id): [Expr, Expr] => [
    ['const', id],
    ['var', stepVariable(id), true],
  ]);
  return { expr: ['map', entries], type: { kind: 'map', fields }, path: 'steps' };
}

function readName(walk: Walk, name: string, at: number, guarded: boolean): Checked {
  const field = walk.scope.variables.get(name);
  if (field) return readVariable(walk, name, field, at, guarded && field.absent !== undefined);
  const reason = walk.scope.whyNot(name);
  if (reason) return walk.report(at, name === 'secrets' ? 'misplaced_secret' : 'unknown_reference', reason);
  if (name === 'steps') return allSteps(walk);
  const known = [...walk.scope.variables.names().filter((other) => !other.includes('.')), 'steps'];
  const inputs = asMap(walk.scope.variables.get('inputs')?.type ?? ANY)?.fields;
  const meant = walk.scope.variables.get(stepVariable(name))
    ? stepVariable(name)
    : inputs?.has(name) && `inputs.${name}`;
  const advice = meant
    ? ` Did you mean "${meant}"?`
    : `${suggest(name, known)}${closest(name, known) ? '' : ' Text goes in quotes.'}`;
  return walk.report(at, 'unknown_reference', `Unknown name "${name}".${advice}`);
}

function readStep(walk: Walk, id: string, at: number, guarded: boolean): Checked {
  const name = stepVariable(id);
  const field = walk.scope.variables.get(name);
  if (field) return readVariable(walk, name, field, at, guarded);
  const reason = walk.scope.whyNot(name);
  return walk.report(
    at,
    'unknown_reference',
    reason ?? `No earlier step has the id "${id}".${suggest(id, stepIds(walk))}`,
  );
}

function readField(walk: Walk, target: Checked, name: string, at: number, lenient: boolean): Checked {
  const path = target.path && `${target.path}.${name}`;
  const get = (guard: boolean): Expr =>
    guard ? ['get', target.expr, ['const', name], true] : ['get', target.expr, ['const', name]];
  const read = { expr: get(lenient), optional: lenient, path };
  if (isUnknown(target.type)) return { ...read, type: ANY };
  const subject = target.path ?? 'This value';
  const map = asMap(target.type);
  if (!map) {
    const advice =
      name === 'length'
        ? ' Use size(...).'
        : canBe(target.type, 'list')
          ? ` Use [0].${name} or .map(x, x.${name}).`
          : '';
    return walk.report(
      at,
      'wrong_type',
      `${subject} is ${describeType(target.type)}, so it has no field "${name}".${advice}`,
    );
  }
  const field = map.fields.get(name);
  if (!field) {
    if (map.rest || (map.probed && lenient && !closest(name, map.fields.keys())))
      return { ...read, type: map.rest ?? ANY };
    const reason = target.path === ERRORS_VARIABLE ? ' Only earlier steps with continue_on_error are there.' : '';
    return walk.report(
      at,
      'unknown_field',
      `${subject} has no field "${name}".${reason}${suggest(name, map.fields.keys())}`,
    );
  }
  if (!lenient && field.fallback !== undefined)
    return { expr: ['or', get(true), ['const', field.fallback]], type: field.type, path };
  if (!lenient) requireGuard(walk, field, path ?? `….${name}`, at);
  return { type: field.type, ...read };
}

function readIndex(walk: Walk, target: Checked, keyNode: ASTNode, lenient: boolean): Checked {
  const key = walk.value(keyNode);
  const read = { expr: ['get', target.expr, key.expr, lenient] satisfies Expr, optional: lenient };
  if (key.expr[0] === 'call' && key.expr[1] === '-_') {
    return walk.report(keyNode.start, 'wrong_type', 'A list has no negative positions. Use .last() or .slice(-1).');
  }
  if (isUnknown(target.type)) return { ...read, type: ANY };
  if (canBe(target.type, 'list') && canBe(key.type, 'number')) return { ...read, type: itemOf(target.type) };
  if (asMap(target.type)) return { ...read, type: valuesOf(target.type) };
  const message = `${target.path ?? 'This value'} is ${describeType(target.type)}, which ${describeType(key.type)} cannot index.`;
  return walk.report(keyNode.start, 'wrong_type', message);
}

/** Checks a name or a chain of reads. Inside `has()`, which `probing` marks, every link of the chain may be absent. */
export function checkRead(walk: Walk, node: ASTNode, probing = false): Checked {
  if (node.op === 'id') return readName(walk, node.args, node.start, probing);
  if (!isAccess(node)) return walk.visit(node);
  const [base, key] = node.args;
  const name = fieldName(node);
  const guarded = probing || isGuard(node);
  const at = typeof key === 'string' ? node.pos : key.start;
  if (
    name !== undefined &&
    isName(base, 'steps') &&
    !walk.scope.variables.get('steps') &&
    !walk.scope.whyNot('steps')
  ) {
    return readStep(walk, name, at, guarded);
  }
  const errors = name === 'errors' && isName(base, 'run') && walk.scope.variables.get(ERRORS_VARIABLE);
  if (errors) return readVariable(walk, ERRORS_VARIABLE, errors, at, false);
  // `previous.?x` also guards `previous`, which has no dot of its own to mark.
  const target = checkRead(walk, base, probing || (guarded && base.op === 'id'));
  const lenient = guarded || target.optional === true;
  if (!lenient) requireGiven(walk, target, base.start);
  if (name !== undefined && !probing && asMap(target.type)?.fields.get(name)?.isPassword) {
    const message = `inputs.${name} is a password. Like a secret, it stands alone in its braces, in the arguments of a step that is not pure, or as a called workflow's password. has(inputs.${name}) tells whether it was given.`;
    return walk.report(base.start, 'misplaced_secret', message);
  }
  if (name !== undefined) return readField(walk, target, name, at, lenient);
  return typeof key === 'string' ? target : readIndex(walk, target, key, lenient);
}
