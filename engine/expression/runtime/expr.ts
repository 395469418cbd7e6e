import type { Json } from '../../values/json.ts';

export const MACROS = ['map', 'filter', 'all', 'exists', 'exists_one', 'sortBy', 'groupBy'] as const;
export type Macro = (typeof MACROS)[number];

/** A checked CEL expression as plain JSON. Plans store this form, so running one needs no parser. */
export type Expr =
  | ['const', Json]
  /** `lenient` reads give `undefined` for what is absent; the others fail. */
  | ['var', name: string, lenient?: boolean]
  | ['get', target: Expr, key: Expr, lenient?: boolean]
  | ['has', Expr]
  | ['or', Expr, Expr]
  | ['&&' | '||', Expr, Expr]
  | ['if', Expr, Expr, Expr]
  | ['list', Expr[]]
  | ['map', [key: Expr, value: Expr][]]
  | ['call', name: string, args: Expr[]]
  | ['each', macro: Macro, target: Expr, variable: string, body: Expr]
  /** Turns timestamps and durations into text. */
  | ['json', Expr];

/** The variable that holds a step's output. */
export const stepVariable = (id: string): string => `steps.${id}`;
export const ERRORS_VARIABLE = 'run.errors';
/** The variables behind `now()`, the pattern functions and those for CSV. No expression can spell them. */
export const NOW_VARIABLE = '(now)';
export const MATCHERS_VARIABLE = '(matchers)';
/** Name to value of the inputs that are passwords. In `inputs` they are masked. */
export const PASSWORDS_VARIABLE = '(passwords)';
export const CSV_VARIABLE = '(csv)';
