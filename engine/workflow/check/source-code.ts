import { runsStdin, sourcePositions } from '../../contract/argv.ts';
import type { Schema } from '../../contract/schema.ts';
import type { Template } from '../../expression/runtime/template.ts';
import { OPEN, splitTemplate } from '../../expression/split.ts';
import { isObject, type Json, type Pointer } from '../../values/json.ts';
import { isConfigured } from './text.ts';
import type { Unit } from './unit.ts';

export function takesSource(schema: Schema): boolean {
  const inner = [
    ...Object.values(schema.properties ?? {}),
    ...(schema.items ? [schema.items] : []),
    ...(schema.anyOf ?? []),
  ];
  return schema.role === 'source' || inner.some(takesSource);
}

function fixFor(source: string, step: Schema): string {
  const name = (/(\w+)\W*$/.exec(source)?.[1] ?? 'value').toUpperCase();
  if (!step.properties?.env)
    return `Pass it under "args" as ${name.toLowerCase()}: \${{ ${source} }}, and read args.${name.toLowerCase()}.`;
  const variable = /^(\d|(PATH|HOME|IFS|ENV)$)/.test(name) ? `ARG_${name}` : name;
  return `Pass it under "env" as ${variable}: \${{ ${source} }} and write "$${variable}" in the script, or pass it on "stdin".`;
}

/** Data never becomes code: program text takes no expression, unless all of it is one value of the config. */
export function refuseExpressions(unit: Unit, at: Pointer, text: string, template: Template, step: Schema): void {
  if (template.kind === 'expr' && isConfigured(template.expr)) return;
  for (const part of splitTemplate(text)) {
    if (typeof part === 'string') continue;
    const message = `An expression here would be run as code. ${fixFor(part.source, step)}`;
    unit.report(at, 'expression_in_source', message, { offset: text.lastIndexOf(OPEN, part.start) });
  }
}

/** The same rule for the script in `[sh, -c, SCRIPT]`. */
export function checkCommand(unit: Unit, at: Pointer, value: Json, template: Template, step: Schema): void {
  if (Array.isArray(value) && template.kind === 'list') {
    for (const index of sourcePositions(value.map(String))) {
      const item = template.items[index];
      if (item) refuseExpressions(unit, [...at, index], String(value[index]), item, step);
    }
  } else if (template.kind === 'expr' && template.expr[0] === 'list') {
    const words = template.expr[1].map((item) => (item[0] === 'const' ? String(item[1]) : OPEN));
    if (sourcePositions(words).some((index) => words[index] === OPEN))
      refuseExpressions(unit, at, String(value), template, step);
  }
}

/** And for what a command such as `[sh]` or `[python3, -]` is given on stdin. */
export function checkStdin(unit: Unit, at: Pointer, given: Json, args: Template, step: Schema): void {
  const command = isObject(given) && step.properties?.command?.role === 'argv' ? given.command : undefined;
  const stdin = args.kind === 'map' ? args.fields.find(([key]) => key === 'stdin')?.[1] : undefined;
  if (!Array.isArray(command) || !stdin || stdin.kind === 'const' || !runsStdin(command.map(String))) return;
  if (stdin.kind === 'expr' && isConfigured(stdin.expr)) return;
  const message = `${command[0]} has no script, so it would run its stdin as code. Write the script into the command or a file, and keep stdin for the data.`;
  unit.report([...at, 'stdin'], 'expression_in_source', message);
}
