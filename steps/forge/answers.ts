// The shapes that the parsers of answers and webhooks are built from. Forges leave out or null almost any field.
import * as v from 'valibot';
import { StepError } from '../../engine/contract/index.ts';

export const words = v.nullish(v.string(), '');
export const yes = v.nullish(v.boolean(), false);
export const count = v.nullish(v.number(), 0);
export const many = <S extends v.GenericSchema>(item: S) => v.nullish(v.array(item), []);

/** As an ISO time in UTC, or empty. Older GitLab hooks write `2020-12-08 04:04:23 UTC`. */
export const time = v.pipe(
  words,
  v.transform((text) => (Date.parse(text) > 0 ? new Date(text).toISOString() : '')),
);

export function read<S extends v.GenericSchema>(schema: S, answer: unknown): v.InferOutput<S> {
  const result = v.safeParse(schema, answer, { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const message = `The forge sent something unexpected: ${v.getDotPath(issue) ?? 'the whole'} should be ${issue.expected}. Check its type and url in tidegate.yml.`;
  throw new StepError('bad_answer', message);
}

export const readJson = <S extends v.GenericSchema>(schema: S, body: Buffer): v.InferOutput<S> =>
  read(schema, read(v.pipe(v.string(), v.parseJson()), body.toString()));
