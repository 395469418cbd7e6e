import type { ErrorObject } from 'ajv';
import type { Schema } from '../../contract/schema.ts';
import type { Effect } from '../../contract/step.ts';
import { type CheckedExpression, checkExpression } from '../../expression/check/expression.ts';
import type { TypeScope } from '../../expression/check/scope.ts';
import type { Type } from '../../expression/check/types.ts';
import { CSV_FUNCTIONS, PATTERN_FUNCTIONS } from '../../expression/runtime/functions.ts';
import { type Braces, OPEN } from '../../expression/split.ts';
import type { Sources } from '../../project/cache.ts';
import type { Project } from '../../project/project.ts';
import type { Config } from '../../project/settings.ts';
import { explain, type Problem, pointerOf } from '../../schema/explain.ts';
import { type Json, type Pointer, valueAt } from '../../values/json.ts';
import type { Diagnostic } from '../diagnostic.ts';
import type { Plan, PlanWorkflow } from '../plan.ts';
import type { Where, YamlDocument } from '../yaml/document.ts';
import type { KnownStep } from './user-steps.ts';

export interface Setting {
  project: Project;
  config: Config;
  sources: Sources;
}

export interface Callee {
  workflow: PlanWorkflow;
  outputs: Type;
}

/** The checking of one plan: a workflow and all that it calls. */
export interface Compilation extends Setting {
  /** Lists that grow as files are checked. */
  diagnostics: Diagnostic[][];
  /** Checks the workflow in a file, once. Undefined when it calls itself, or has mistakes that hide its type. */
  callee(file: string): Promise<Callee | undefined>;
  /** The files that are being checked, outermost first. */
  stack: string[];
  userSteps?: Promise<Map<string, KnownStep>>;
  secrets: Set<string>;
  effects: Set<Effect>;
  needs: Pick<Plan, 'matchers' | 'csv' | 'scratch'>;
  /** Regular expressions to try once the matchers are loaded. */
  patterns: { pattern: string; report(message: string): void }[];
}

/** Reports a mistake at an offset in some text. */
export type Reporter = (offset: number, code: string, message: string) => void;

const holdsExpression = (value: Json | undefined): boolean => JSON.stringify(value ?? null).includes(OPEN);

/** Drops what ajv says about a value that an expression will replace. Its type is checked instead. */
function aboutLiterals(errors: readonly ErrorObject[], data: Json): ErrorObject[] {
  const at = (error: ErrorObject): Json | undefined => valueAt(data, pointerOf(error, data));
  const undecided = errors.filter((error) => /^(anyOf|oneOf)$/.test(error.keyword) && holdsExpression(at(error)));
  return errors.filter((error) => {
    const value = at(error);
    if (typeof value === 'string' && value.includes(OPEN)) return false;
    return !undecided.some(({ instancePath }) => `${error.instancePath}/`.startsWith(`${instancePath}/`));
  });
}

/** The checking of one workflow file. */
export class Unit {
  readonly all: Compilation;
  readonly document: YamlDocument;
  /** While true, only types are wanted: the same steps are checked again afterwards. */
  muted = false;
  /** The step that is being checked. */
  here: Pointer = [];
  /** How many expressions have called `now()`. */
  clockReads = 0;

  constructor(all: Compilation, document: YamlDocument) {
    this.all = all;
    this.document = document;
    all.diagnostics.push(document.diagnostics);
  }

  report(at: Pointer, code: string, message: string, where?: Where): void {
    if (!this.muted) this.document.report(at, code, message, where);
  }

  reporter(at: Pointer): Reporter {
    return (offset, code, message) => this.report(at, code, message, { offset });
  }

  /** What is wrong with the parts of a value that are written out. */
  async problems(schema: Schema, value: Json, subject: string, expressions = true): Promise<Problem[]> {
    if (this.muted) return [];
    // Validation writes defaults, and an alias shares its value with its anchor.
    const data: Json = JSON.parse(JSON.stringify(value));
    const errors = (await this.all.project.validators.get(schema))(data);
    return errors.length === 0
      ? []
      : explain(schema, data, expressions ? aboutLiterals(errors, data) : errors, subject);
  }

  async validate(at: Pointer, schema: Schema, value: Json, subject: string, expressions = true): Promise<boolean> {
    const problems = await this.problems(schema, value, subject, expressions);
    this.document.reportProblems(at, problems);
    return problems.length === 0;
  }

  expression(braces: Braces, scope: TypeScope, report: Reporter, as?: 'value' | 'condition'): CheckedExpression {
    const checked = checkExpression(braces.source, scope, as);
    if (!braces.closed)
      report(braces.start, 'expression_syntax', 'This ${{ is never closed. End it with }}, and check its quotes.');
    else for (const { at, code, message } of checked.findings) report(braces.start + at, code, message);
    for (const use of checked.uses) {
      if (use === 'now()') this.clockReads++;
      else if (use === 'run' && /\bdir\b/.test(braces.source)) this.all.needs.scratch = true;
      else if (use.endsWith('()') && Object.hasOwn(PATTERN_FUNCTIONS, use.slice(0, -2))) this.all.needs.matchers = true;
      else if (use.endsWith('()') && Object.hasOwn(CSV_FUNCTIONS, use.slice(0, -2))) this.all.needs.csv = true;
      else if (use.startsWith('/') && !this.muted) {
        this.all.patterns.push({
          pattern: use.slice(1),
          report: (message) => report(braces.start, 'invalid_value', message),
        });
      }
    }
    return checked;
  }
}
