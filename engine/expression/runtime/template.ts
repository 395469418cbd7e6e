import { StepError } from '../../values/errors.ts';
import type { Json, Pointer } from '../../values/json.ts';
import type { Bindings } from './bindings.ts';
import { evaluate } from './evaluate.ts';
import type { Expr } from './expr.ts';
import { fault, toText } from './kinds.ts';

/** One `${{ }}`. `trusted` marks a value that the workflow's author chose, such as one from the config. */
export type Embedded = { expr: Expr; source: string; trusted?: boolean };

/** With `isInput`, it names an input that is a password. */
export type SecretPart = { secret: string; isInput?: boolean };

/** A YAML value with its expressions checked. */
export type Template =
  | { kind: 'const'; value: Json }
  | ({ kind: 'expr' } & Embedded)
  | { kind: 'text'; parts: (string | Embedded | SecretPart)[]; role?: 'path' | 'url' }
  | { kind: 'list'; items: Template[] }
  | { kind: 'map'; fields: [string, Template][] };

/**
 * A text argument in pieces: what the author wrote, outside data, and secrets. It travels beside the arguments, so no
 * data can pose as a secret's reference or as the author's own words.
 */
export type Pieces = { at: Pointer; role?: 'path' | 'url'; parts: (string | { data: string } | SecretPart)[] };

export function secretReference(name: string, isInput = false): string {
  return `\${{ ${isInput ? 'inputs' : 'secrets'}.${name} }}`;
}

/** Evaluates one expression, and quotes it if it fails. */
export function valueOfExpression(
  { expr, source }: Embedded,
  bindings: Bindings,
  use = (value: unknown) => value,
): unknown {
  try {
    return use(evaluate(expr, bindings));
  } catch (error) {
    if (error instanceof RangeError) return fault(`\${{ ${source} }}: the value is too large or too deeply nested.`);
    if (error instanceof StepError && error.failure.code === 'expression')
      return fault(`\${{ ${source} }}: ${error.message}`);
    throw error;
  }
}

function renderText(template: Template & { kind: 'text' }, bindings: Bindings, pieces: Pieces[], at: Pointer): string {
  const parts = template.parts.map((part): Pieces['parts'][number] => {
    if (typeof part === 'string' || 'secret' in part) return part;
    const text = String(valueOfExpression(part, bindings, (value) => toText(value ?? '')));
    return part.trusted ? text : { data: text };
  });
  if (template.role || parts.some((part) => typeof part !== 'string' && 'secret' in part)) {
    pieces.push({ at, role: template.role, parts });
  }
  return parts
    .map((part) =>
      typeof part === 'string' ? part : 'data' in part ? part.data : secretReference(part.secret, part.isInput),
    )
    .join('');
}

/** The template's value. Texts that the step runner must assemble itself are added to `pieces`. */
export function render(
  template: Template,
  bindings: Bindings,
  pieces: Pieces[] = [],
  at: Pointer = [],
): Json | undefined {
  switch (template.kind) {
    case 'const':
      return template.value;
    case 'expr':
      // The checker wraps an expression that could give anything but JSON.
      return valueOfExpression(template, bindings) as Json | undefined;
    case 'text':
      return renderText(template, bindings, pieces, at);
    case 'list':
      return template.items.map((item, index) => render(item, bindings, pieces, [...at, index]) ?? null);
    case 'map':
      return Object.fromEntries(
        template.fields
          .map(([key, field]) => [key, render(field, bindings, pieces, [...at, key])] as const)
          .filter(([, value]) => value !== undefined),
      );
  }
}
