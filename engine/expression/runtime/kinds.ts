import { formatDuration } from '../../values/duration.ts';
import { StepError } from '../../values/errors.ts';
import { brief } from '../../values/json.ts';

export type Kind = 'null' | 'bool' | 'number' | 'string' | 'list' | 'map' | 'time' | 'duration';

export const KIND_NOUNS: Readonly<Record<Kind, string>> = {
  null: 'null',
  bool: 'true or false',
  number: 'a number',
  string: 'text',
  list: 'a list',
  map: 'a mapping',
  time: 'a timestamp',
  duration: 'a duration',
};

export class Duration {
  readonly ms: number;

  constructor(ms: number) {
    this.ms = ms;
  }

  toJSON(): string {
    return formatDuration(this.ms);
  }
}

export function kindOf(value: unknown): Kind {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'number') return 'number';
  if (typeof value === 'boolean') return 'bool';
  if (value === null || value === undefined) return 'null';
  if (Array.isArray(value)) return 'list';
  if (value instanceof Date) return 'time';
  return value instanceof Duration ? 'duration' : 'map';
}

export function describeValue(value: unknown): string {
  const kind = kindOf(value);
  return kind === 'null' || kind === 'bool' ? brief(value ?? null) : `${KIND_NOUNS[kind]} (${brief(value, 40)})`;
}

export function fault(message: string): never {
  throw new StepError('expression', message, { permanent: true });
}

/** How a value reads inside text: lists and mappings as JSON. */
export function toText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (value instanceof Date || value instanceof Duration) return value.toJSON();
  return JSON.stringify(value ?? null);
}
