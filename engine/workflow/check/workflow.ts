import type { Schema } from '../../contract/schema.ts';
import { schemaOfType } from '../../expression/check/schemas.ts';
import { TypeScope } from '../../expression/check/scope.ts';
import {
  asMap,
  type Field,
  record,
  STRING,
  type Type,
  typeOfSchema,
  typeOfValue,
} from '../../expression/check/types.ts';
import { ERRORS_VARIABLE } from '../../expression/runtime/expr.ts';
import { exposedPointers } from '../../project/config.ts';
import { workflowName } from '../../project/project.ts';
import { schemaAt } from '../../schema/navigate.ts';
import { isObject, type JsonObject, mapValues, member } from '../../values/json.ts';
import { WORKFLOW } from '../language.ts';
import type { Plan } from '../plan.ts';
import { type CheckedList, checkList, Made } from './group.ts';
import { explainMissing } from './ids.ts';
import { checkInputs, typeOfInputs } from './inputs.ts';
import { checkTriggers } from './triggers.ts';
import type { Callee, Unit } from './unit.ts';
import { checkValue, placeFor, requireWrittenOut } from './value.ts';

export type CheckedWorkflow = Callee & Pick<Plan, 'triggers' | 'concurrency' | 'budget'>;

const RUN = record({ id: STRING, workflow: STRING, url: STRING, trigger: STRING, started_at: STRING, dir: STRING });

const ENDED_RUN: Type = {
  kind: 'map',
  fields: new Map<string, Field>([
    ...RUN.fields,
    ['status', { type: { kind: 'string', choices: ['succeeded', 'failed', 'cancelled'] } }],
    ['error', { type: record({ step: STRING, code: STRING, message: STRING }) }],
  ]),
};

const ELSEWHERE: Readonly<Record<string, string>> = {
  name: 'A workflow\'s name is its file\'s. Remove it, or use "description".',
  on: 'Did you mean "triggers"?',
  jobs: 'Did you mean "steps"?',
  env: 'Give "env" to the shell or exec step that needs it.',
  vars: 'Put "vars" in tidegate.yml, or use a "set" step.',
};

function configType(unit: Unit): Type {
  const { project, config } = unit.all;
  const types = mapValues(exposedPointers(project), (pointer) =>
    typeOfSchema(schemaAt(project.catalog.config, pointer)),
  );
  const vars = asMap(typeOfValue(config.exposed.vars));
  return record({ ...types, ...(vars && { vars: { ...vars, probed: true } }) });
}

/** `outputs` is evaluated after a `stop` too, so what comes after the first one may be absent. */
function outputsScope(body: CheckedList, start: TypeScope): TypeScope {
  const made = new Made(start);
  let stop: number | undefined;
  for (const checked of body.checked) {
    if (checked.mayStop) stop ??= checked.step.line;
    made.add(
      checked,
      stop === undefined ? undefined : `the stop in the step on line ${stop} may end the run before it`,
      checked.mayStop,
    );
    if (stop === undefined) made.scope.assume(checked.guards);
  }
  return made.scope;
}

function finallyScope(body: CheckedList, start: TypeScope): TypeScope {
  const made = new Made(start);
  for (const checked of body.checked) made.add(checked, 'the run may have ended before it', true);
  return made.scope.define('run', ENDED_RUN);
}

async function checkShape(unit: Unit, raw: JsonObject): Promise<void> {
  const hollow = mapValues(raw, (value) =>
    Array.isArray(value) ? value.map((item) => (isObject(item) ? {} : item)) : value,
  );
  // An optional key whose entries are all commented out is as good as absent.
  const shape = Object.fromEntries(
    Object.entries(hollow).filter(([key, value]) => value !== null || key === 'steps' || !(key in WORKFLOW.properties)),
  );
  const problems = await unit.problems(WORKFLOW, shape, 'the workflow');
  for (const problem of problems) {
    const advice =
      problem.code === 'unknown_key' && problem.at.length === 1 ? member(ELSEWHERE, String(problem.at[0])) : undefined;
    if (advice) problem.message = `Unknown key "${problem.at[0]}" in the workflow. ${advice}`;
  }
  unit.document.reportProblems([], problems);
  const fixed = Object.entries(shape).filter(
    ([key]) => ['budget', 'steps', 'finally', 'triggers'].includes(key) || (key === 'inputs' && !isObject(raw.inputs)),
  );
  requireWrittenOut(unit, [], {
    ...Object.fromEntries(fixed),
    concurrency: isObject(raw.concurrency) ? { ...raw.concurrency, key: null } : raw.concurrency,
  });
}

async function checkConcurrency(unit: Unit, raw: JsonObject, scope: TypeScope): Promise<Plan['concurrency']> {
  if (!isObject(raw.concurrency)) return undefined;
  const { key = '', overlap, limit } = raw.concurrency;
  const schema: Schema = WORKFLOW.properties.concurrency.properties.key;
  const { template } = await checkValue(unit, ['concurrency', 'key'], key, placeFor(scope, schema));
  return {
    key: template,
    overlap: overlap === 'replace' || overlap === 'skip' ? overlap : 'queue',
    limit: Number(limit ?? 1),
  };
}

/** Checks one file. Undefined when it is not even a mapping. */
export async function checkWorkflow(unit: Unit): Promise<CheckedWorkflow | undefined> {
  const { document } = unit;
  const raw = document.value;
  if (!isObject(raw)) {
    const found =
      raw === null ? 'This file is empty.' : Array.isArray(raw) ? 'This file is a list.' : 'This file is plain text.';
    if (raw !== undefined)
      unit.report([], 'wrong_type', `${found} A workflow is a mapping with "steps:" and a list of steps under it.`);
    return undefined;
  }
  await checkShape(unit, raw);
  const { file } = document.source;
  const name = workflowName(file);
  const beforeRun = (missing: string) =>
    new TypeScope((variable) =>
      ['steps', 'run'].includes(variable) ? `"${variable}" does not exist yet in ${missing}.` : undefined,
    ).define('config', configType(unit));
  const inputs = await checkInputs(unit, name, raw.inputs, beforeRun("an input's default"));
  const inputsType = typeOfInputs(inputs);
  const triggers = await checkTriggers(unit, raw.triggers, inputs, beforeRun('a trigger'));
  const concurrency = await checkConcurrency(unit, raw, beforeRun('a concurrency key').define('inputs', inputsType));
  const start = new TypeScope(explainMissing(unit))
    .define('config', configType(unit))
    .define('inputs', inputsType)
    .define('run', RUN)
    .define(ERRORS_VARIABLE, record({}));
  const timeout = raw.timeout
    ? await checkValue(unit, ['timeout'], raw.timeout, placeFor(start, WORKFLOW.properties.timeout))
    : undefined;
  const body = await checkList(unit, ['steps'], raw.steps, start, 'steps');
  const cleanup = await checkList(unit, ['finally'], raw.finally, finallyScope(body, start), 'finally');
  unit.here = ['outputs'];
  const outputs = await checkValue(
    unit,
    ['outputs'],
    raw.outputs ?? {},
    placeFor(outputsScope(body, start), WORKFLOW.properties.outputs),
  );
  const workflow = {
    name,
    file,
    description: typeof raw.description === 'string' ? raw.description.trim() : undefined,
    inputs: inputs as JsonObject,
    timeout: timeout?.template,
    steps: body.steps,
    finally: cleanup.steps,
    outputs: outputs.template,
    outputsLine: document.lineOf(['outputs']),
    outputSchema: schemaOfType(outputs.type) as JsonObject,
    clock: unit.clockReads > 0 || undefined,
  };
  const budget = isObject(raw.budget) ? { tokens: Number(raw.budget.tokens) } : undefined;
  return { workflow, outputs: outputs.type, triggers, concurrency, budget };
}
