import type { Bindings } from './bindings.ts';
import type { Duration, Kind } from './kinds.ts';

interface Values {
  any: unknown;
  null: null;
  bool: boolean;
  number: number;
  string: string;
  list: unknown[];
  map: Record<string, unknown>;
  time: Date;
  duration: Duration;
}

export type Parameter = Kind | 'any';

/** A result's type, as far as the checker can derive it from the arguments. */
export type Returns =
  | Parameter
  | 'strings'
  | 'numbers'
  | 'rows'
  /** The type of the first argument, or of its items. */
  | 'same'
  | 'item'
  | 'items'
  | 'flattened'
  | 'joined'
  | 'entries'
  | 'maybe string'
  | 'maybe item';

export interface Overload {
  parameters: readonly Parameter[];
  returns: Returns;
  run(args: readonly unknown[], bindings: Bindings): unknown;
}

export function overload<const P extends readonly Parameter[]>(
  parameters: P,
  returns: Returns,
  run: (...args: [...{ [At in keyof P]: Values[P[At]] }, Bindings]) => unknown,
): Overload {
  // The evaluator picks an overload by the kinds of its arguments, which is what makes this cast true.
  const call = run as (...args: unknown[]) => unknown;
  return { parameters, returns, run: (args, bindings) => call(...args, bindings) };
}
