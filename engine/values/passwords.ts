import { type JsonObject, mapValues } from './json.ts';

/** As much of a JSON Schema as is read here. */
type Schema = { writeOnly?: boolean; format?: string; properties?: Readonly<Record<string, Schema>> };

export const maskOf = (name: string): string => `[masked:${name}]`;

export const isPassword = ({ writeOnly, format }: Schema): boolean => writeOnly === true || format === 'password';

/** The inputs that are passwords, in the schema of a workflow's inputs. */
export function passwordNames({ properties = {} }: Schema): string[] {
  return Object.keys(properties).filter((name) => isPassword(properties[name] ?? {}));
}

/** The passwords among a workflow's inputs. An empty one counts as not given. */
export function passwordsIn(inputs: JsonObject, schema: Schema): Record<string, string> {
  const given = passwordNames(schema).filter((name) => (inputs[name] ?? '') !== '');
  return Object.fromEntries(given.map((name) => [name, String(inputs[name])]));
}

/** The inputs as expressions and people see them. */
export function withoutPasswords(inputs: JsonObject, schema: Schema): JsonObject {
  const names = passwordNames(schema);
  if (names.length === 0) return inputs;
  return mapValues(inputs, (value, name) =>
    !names.includes(name) ? value : (value ?? '') === '' ? null : maskOf(name),
  );
}
