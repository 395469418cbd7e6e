import type { Json } from '../values/json.ts';

type Level = 'info' | 'warn' | 'error';
export type Log = (level: Level, message: string, fields?: Readonly<Record<string, Json | undefined>>) => void;

/** One JSON object a line, or for a terminal, the same as words. */
export function createLog(write: (line: string) => void, mask: (text: string) => string, forPeople: boolean): Log {
  return (level, message, fields = {}) => {
    const time = new Date().toISOString();
    if (!forPeople) return write(mask(JSON.stringify({ time, level, message, ...fields })));
    const pairs = Object.entries(fields).flatMap(([key, value]) =>
      value === undefined || value === null ? [] : [` ${key}=${JSON.stringify(value)}`],
    );
    write(mask(`${time.slice(11, 19)} ${level.padEnd(5)} ${message}${pairs.join('')}`));
  };
}
