import { join } from 'node:path';
import { flag, list, mapping, object, type Schema, text } from '../../contract/schema.ts';
import { EFFECTS, type StepInfo } from '../../contract/step.ts';
import type { Sources } from '../../project/cache.ts';
import type { Project } from '../../project/project.ts';
import { importUserStep, STEP_FILE } from '../../project/user-steps.ts';
import { explain, summarize } from '../../schema/explain.ts';
import { META_SCHEMA } from '../../schema/meta.ts';
import { messageOf } from '../../values/errors.ts';
import type { Diagnostic } from '../diagnostic.ts';
import { CONTROL_ACTIONS, MODIFIERS } from '../language.ts';
import type { StepSource } from '../plan.ts';

export interface KnownStep {
  info: StepInfo;
  source: StepSource;
}

export const STEP_DEFINITION: Schema = object(
  {
    name: text('A name is in lower case, with dots between its parts, such as acme.deploy.', {
      pattern: '^[a-z][a-z0-9_-]*(\\.[a-z][a-z0-9_-]*)*$',
    }),
    description: text('What the step does.'),
    input: { type: 'object' },
    output: { type: 'object' },
    effect: { if: { type: 'object' }, else: { enum: EFFECTS } },
  },
  {
    shorthand: text('An argument.'),
    oneOf: list('Arguments.', text('An argument.')),
    typedBy: mapping('Output fields.', text('An argument.')),
    echoes: flag('The output is the arguments.'),
    offline: flag('It needs no stub in a test.'),
    portable: flag('It needs and leaves nothing on its machine.'),
    run: {},
    preview: {},
  },
);

async function definitionIn(
  project: Project,
  file: string,
  taken: (name: string) => boolean,
): Promise<StepInfo | undefined> {
  const step = await importUserStep(file);
  if (!step) return undefined;
  const info = JSON.parse(JSON.stringify(step));
  const checks = [
    [STEP_DEFINITION, info, 'the step'],
    [META_SCHEMA, info.input, '"input"'],
    [META_SCHEMA, info.output, '"output"'],
  ] as const;
  for (const [schema, value, subject] of checks) {
    const problems = explain(schema, value, (await project.validators.get(schema))(value), subject);
    if (problems.length > 0)
      throw new Error(`${schema === META_SCHEMA ? `In ${subject}: ` : ''}${summarize(problems)}`);
  }
  if (typeof step.run !== 'function') throw new Error('The step needs a function "run(args, context)".');
  if (taken(step.name)) throw new Error(`The name "${step.name}" is taken. Give the step another.`);
  await Promise.all([project.validators.get(step.input), project.validators.get(step.output)]);
  return info;
}

/** The project's own steps by name, and what is wrong with the files that give none. */
export async function findUserSteps(
  project: Project,
  sources: Sources,
): Promise<{ steps: Map<string, KnownStep>; diagnostics: Diagnostic[] }> {
  const steps = new Map<string, KnownStep>();
  const diagnostics: Diagnostic[] = [];
  const taken = (name: string): boolean =>
    steps.has(name) || [project.catalog.steps, MODIFIERS, CONTROL_ACTIONS].some((names) => Object.hasOwn(names, name));
  const filesIn = (dir: string): string[] =>
    sources.list(dir).flatMap((name) => (STEP_FILE.test(name) ? [join(dir, name)] : []));
  for (const file of project.stepDirs.flatMap(filesIn)) {
    try {
      sources.read(file);
      const info = await definitionIn(project, file, taken);
      if (info) steps.set(info.name, { info, source: { file } });
    } catch (error) {
      diagnostics.push({
        file,
        line: 1,
        column: 1,
        code: 'invalid_step',
        message: `This step cannot be loaded. ${messageOf(error)}`,
      });
    }
  }
  return { steps, diagnostics };
}
