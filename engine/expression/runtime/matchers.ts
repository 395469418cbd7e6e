import picomatch from 'picomatch/posix.js';
import { RE2JS } from 're2js';
import { messageOf } from '../../values/errors.ts';
import { brief } from '../../values/json.ts';
import { fault } from './kinds.ts';

const KEPT_PATTERNS = 200;

function remembering<T>(compile: (pattern: string) => T): (pattern: string) => T {
  const compiled = new Map<string, T>();
  return (pattern) => {
    if (compiled.size > KEPT_PATTERNS) compiled.clear();
    try {
      const known = compiled.get(pattern) ?? compile(pattern);
      compiled.set(pattern, known);
      return known;
    } catch (error) {
      return fault(`The pattern ${brief(pattern)} is not valid: ${messageOf(error)}`);
    }
  };
}

/** RE2 takes linear time on any input. It is large, so only plans that match patterns load this module. */
export class Matchers {
  readonly regex = remembering((pattern) => RE2JS.compile(pattern));
  /** Without the flag, `**` would stop at a line break in a file's name. */
  readonly glob = remembering((pattern) => picomatch(pattern, { dot: true, flags: 's' }));

  /** Every match, or its first group where the pattern has one. */
  findAll(text: string, pattern: string, most = Number.POSITIVE_INFINITY): string[] {
    const regex = this.regex(pattern);
    const matcher = regex.matcher(text);
    const found: string[] = [];
    while (found.length < most && matcher.find()) found.push(matcher.group(Math.min(1, regex.groupCount())) ?? '');
    return found;
  }
}
