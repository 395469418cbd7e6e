import { Project } from '../project/project.ts';
import { Refusal } from '../values/errors.ts';
import type { JsonObject } from '../values/json.ts';

export const EXIT = { succeeded: 0, failed: 1, invalid: 2, waiting: 3 } as const;

/** V8 would optimise the checker just as it finishes, which on two cores slows it by a tenth. */
class CommandProject extends Project {
  override check(...args: Parameters<Project['check']>): ReturnType<Project['check']> {
    // Later versions of V8 have no such flag, and would say so on stderr.
    if (process.versions.node.startsWith('20.'))
      process.getBuiltinModule('node:v8').setFlagsFromString('--interrupt-budget=1000000');
    return super.check(...args);
  }
}

/** A command as it was typed. */
export class Invocation {
  readonly usage: string;
  readonly words: string[];
  readonly options: Readonly<Record<string, unknown>>;
  #project: Project | undefined;

  constructor(usage: string, words: string[], options: Readonly<Record<string, unknown>>) {
    this.usage = usage;
    this.words = words;
    this.options = options;
  }

  get project(): Project {
    this.#project ??= new CommandProject(this.text('project') ?? '.');
    return this.#project;
  }

  flag(name: string): boolean {
    return this.options[name] === true;
  }

  text(name: string): string | undefined {
    const value = this.options[name];
    return typeof value === 'string' ? value : undefined;
  }

  whole(name: string, least: number, most = Number.MAX_SAFE_INTEGER): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new Refusal(
      'invalid',
      `--${name} takes a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ''}, not "${text}".`,
    );
  }

  /** The first word, which the command cannot do without. */
  get subject(): string {
    const [first] = this.words;
    if (first === undefined) throw new Refusal('invalid', `Something is missing. Usage: ${this.usage}`);
    return first;
  }

  /** The `key=value` words after the first. */
  get assignments(): JsonObject {
    const pairs = new Map<string, string>();
    for (const word of this.words.slice(1)) {
      const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
      if (key === undefined) throw new Refusal('invalid', `Write "${word}" as key=value. Usage: ${this.usage}`);
      if (pairs.has(key))
        throw new Refusal('invalid', `"${key}" is given twice. For a list, write ${key}='["a", "b"]'.`);
      pairs.set(key, value);
    }
    return Object.fromEntries(pairs);
  }

  /** A command that acts on a run, with the `--project` that this one had. */
  again(command: string): string {
    const dir = this.text('project');
    return `tidegate ${command}${dir === undefined ? '' : ` --project ${/^[\w./:\\-]+$/.test(dir) ? dir : JSON.stringify(dir)}`}`;
  }
}
