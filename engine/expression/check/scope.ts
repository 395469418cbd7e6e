import type { ASTNode } from '@marcbachmann/cel-js';
import { Bindings } from '../runtime/bindings.ts';
import type { Expr } from '../runtime/expr.ts';
import type { Field, Type } from './types.ts';

/** What an expression may read at one place in a workflow. */
export class TypeScope {
  /** Keyed like the run's bindings, so a step's output is under `steps.ID`. */
  readonly variables: Bindings<Field>;
  /** The paths that a guard has shown to be present. */
  readonly present: Bindings<true>;
  /** Says why a name that is not in scope is not, where the workflow knows. */
  readonly whyNot: (name: string) => string | undefined;

  constructor(whyNot: TypeScope['whyNot'], variables = new Bindings<Field>(), present = new Bindings<true>()) {
    this.whyNot = whyNot;
    this.variables = variables;
    this.present = present;
  }

  child(guarded: readonly string[] = []): TypeScope {
    return new TypeScope(this.whyNot, this.variables.child(), this.present.child()).assume(guarded);
  }

  assume(guarded: readonly string[]): this {
    for (const path of guarded) this.present.set(path, true);
    return this;
  }

  define(name: string, type: Type, absent?: string): this {
    this.variables.set(name, { type, absent });
    return this;
  }
}

export interface Checked {
  expr: Expr;
  type: Type;
  /** It comes from a guarded read, so it may have no value. */
  optional?: boolean;
  /** Its dotted path, when it is a chain of field reads. */
  path?: string;
  /** The paths that are present when it is true, and when it is false. */
  ifTrue?: readonly string[];
  ifFalse?: readonly string[];
}

export interface Finding {
  /** The offset in the expression's source. */
  at: number;
  code: string;
  message: string;
}

/** The checking of one expression. */
export interface Walk {
  scope: TypeScope;
  /** The names of the variables and functions that it uses. */
  uses: Set<string>;
  report(at: number, code: string, message: string): Checked;
  visit(node: ASTNode, scope?: TypeScope): Checked;
  /** As `visit`, where an absent value would be a mistake. */
  value(node: ASTNode, scope?: TypeScope): Checked;
  /** As `value`, where it must be true or false. */
  condition(node: ASTNode, scope?: TypeScope): Checked;
}

/** `a.b.c` being present means that `a` and `a.b` are. */
export function prefixesOf(path: string | undefined): string[] {
  return path?.split('.').map((_, at, parts) => parts.slice(0, at + 1).join('.')) ?? [];
}
