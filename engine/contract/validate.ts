import { explain } from '../schema/explain.ts';
import { Validators } from '../schema/validators.ts';
import type { ProjectContext, Resource } from './context.ts';
import type { Schema } from './schema.ts';

const validators: Resource<{ all: Validators }, ProjectContext> = {
  open: ({ stateDir }) => ({ all: new Validators(stateDir), close() {} }),
};

/** What is wrong with a value, a sentence each. The schema's defaults are written into the value. */
export async function validate(schema: Schema, value: unknown, context: ProjectContext): Promise<string[]> {
  const { all } = await context.shared(validators);
  return explain(schema, value, (await all.get(schema))(value)).map((problem) => problem.message);
}
