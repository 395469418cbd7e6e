import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { toTime } from '../expression/runtime/time.ts';
import { checkConfig } from '../project/config.ts';
import { type Project, TEST_FILE } from '../project/project.ts';
import type { Config } from '../project/settings.ts';
import { PlanOrder } from '../run/durable/order.ts';
import { FINALLY, planPathOf } from '../run/interpreter/paths.ts';
import type { RunResult } from '../run/interpreter/workflow.ts';
import { runInMemory } from '../run/memory-run.ts';
import { Runtime } from '../run/runtime.ts';
import { explain } from '../schema/explain.ts';
import { candidateFor } from '../triggers/candidate.ts';
import { candidateFromGiven } from '../triggers/given-event.ts';
import { Refusal, StepError } from '../values/errors.ts';
import { brief, canonical, isObject, type Json, member } from '../values/json.ts';
import { suggest } from '../values/suggest.ts';
import { Invalid, inOrder } from '../workflow/diagnostic.ts';
import type { HashedPlan, Plan } from '../workflow/plan.ts';
import { YamlDocument } from '../workflow/yaml/document.ts';
import { TEST_FILE_SCHEMA, type TestCase } from './format.ts';
import { namesOf, Stubs } from './stubs.ts';

export type CaseResult = { file: string; line: number; name: string; problems: string[] };

/** Mappings may have more keys than expected; everything else must be equal. */
function covers(actual: Json | undefined, expected: Json | undefined): boolean {
  if (Array.isArray(expected))
    return (
      Array.isArray(actual) &&
      actual.length === expected.length &&
      expected.every((item, at) => covers(actual[at], item))
    );
  if (!isObject(expected)) return actual === expected || (typeof actual === 'string' && actual === String(expected));
  return isObject(actual) && Object.entries(expected).every(([key, value]) => covers(member(actual, key), value));
}

function unmetCalls({ calls }: TestCase['expect'], stubs: Stubs): string[] {
  return calls.flatMap(({ step, args, times }) => {
    const made = stubs.calls.filter((call) => namesOf(call).includes(step));
    const matching = made.filter((call) => args === undefined || covers(call.args, args)).length;
    if (times === undefined ? matching > 0 : matching === times) return [];
    const wanted = `Expected ${times ?? 'at least 1'} call(s) of ${step}${args === undefined ? '' : ` with ${brief(args, 400)}`}, but there were ${matching}.`;
    return [[wanted, ...made.slice(0, 5).map((call) => `  ${call.path} got ${brief(call.args, 800)}`)].join('\n')];
  });
}

function unmet(
  expect: TestCase['expect'],
  { status, outputs, error }: Omit<RunResult, 'status'> & { status: string },
): string[] {
  const wanted = expect.status ?? (expect.error ? 'failed' : 'succeeded');
  const cause = error ? ` At ${error.step || 'its start'}: ${error.message} [${error.code}]` : '';
  if (status !== wanted) return [`Expected the status ${wanted}, but it is ${status}.${cause}`];
  const { step = error?.step, code = error?.code, message = '' } = expect.error ?? {};
  const isSameError =
    !error ||
    (namesOf({ path: error.step, action: '' }).includes(step ?? '') &&
      code === error.code &&
      error.message.includes(message));
  const wrong = Object.entries(expect.outputs ?? {}).filter(
    ([name, value]) => canonical(member(outputs, name)) !== canonical(value),
  );
  return [
    ...(isSameError ? [] : [`Expected the error ${brief(expect.error, 400)}.${cause}`]),
    ...wrong.map(
      ([name, value]) =>
        `Expected the output ${name} to be ${brief(value, 800)}, but it is ${brief(outputs[name], 800)}.`,
    ),
  ];
}

/** A misspelt name would otherwise make `times: 0` pass for ever. */
function checkNames(document: YamlDocument, index: number, { stubs, expect }: TestCase, plan: Plan): void {
  const order = new PlanOrder(plan);
  const paths = [
    ...order.paths(),
    ...[plan.main, ...Object.values(plan.called)].flatMap((workflow) => order.paths(workflow.finally, FINALLY)),
  ];
  const leaves = paths
    .map((path) => ({ path, step: order.locate(path)?.step }))
    .filter(({ step }) => !step || step.action.kind === 'step');
  const known = new Set(leaves.flatMap(({ path, step }) => namesOf({ path, action: step?.uses ?? path })));
  const named = [
    ...Object.keys(stubs).map((name) => ({ name, at: ['stubs', name] })),
    ...expect.calls.map(({ step }, at) => ({ name: step, at: ['expect', 'calls', at, 'step'] })),
  ];
  for (const { name, at } of named.filter(
    (one) => !known.has(planPathOf(one.name)) && order.locate(one.name)?.step?.action.kind !== 'step',
  )) {
    document.report(
      ['tests', index, ...at],
      'unknown_reference',
      `${plan.main.name} performs no step "${name}".${suggest(name, known)}`,
      { onKey: true },
    );
  }
}

async function runCase(runtime: Runtime, hashed: HashedPlan, test: TestCase): Promise<string[]> {
  const { inputs = {}, event, expect, state = {} } = test;
  const candidate = await (event === undefined
    ? candidateFor(runtime, hashed, inputs, 'test')
    : candidateFromGiven(runtime, hashed, event, inputs, test.trigger));
  if ('filtered' in candidate)
    return unmet(expect, {
      status: 'filtered',
      outputs: {},
      error: { step: 'the trigger', code: 'filtered', message: candidate.filtered },
    });
  const stubs = new Stubs(runtime, test.stubs);
  const now = test.now === undefined ? undefined : toTime(test.now).getTime();
  const run = { id: 'test', trigger: candidate.trigger, ...test.run };
  const result = await runInMemory(runtime, {
    ...candidate,
    run,
    now,
    standIn: stubs.standIn,
    turnMs: Infinity,
    state: (_workflow, key) => member(state, key),
  });
  return stubs.problems.size > 0 ? [...stubs.problems] : [...unmet(expect, result), ...unmetCalls(expect, stubs)];
}

function workflowOf(project: Project, testFile: string): string {
  const beside = ['.yml', '.yaml'].map((ending) => testFile.replace(TEST_FILE, ending)).find(existsSync);
  return beside ?? project.fileOf(basename(testFile).replace(TEST_FILE, ''));
}

/** Runs every test in a file on the memory host. Throws `Invalid` if the file or its workflow has mistakes. */
export async function runTestFile(project: Project, file: string): Promise<CaseResult[]> {
  const document = new YamlDocument(file, readFileSync(file));
  const content = JSON.parse(JSON.stringify(document.value ?? null));
  const errors = document.value === undefined ? [] : (await project.validators.get(TEST_FILE_SCHEMA))(content);
  document.reportProblems([], explain(TEST_FILE_SCHEMA, content, errors, 'the test file'));
  const workflow = workflowOf(project, file);
  const results: CaseResult[] = [];
  const tests: TestCase[] = document.diagnostics.length === 0 ? content.tests : [];
  for (const [index, test] of tests.entries()) {
    const config: Config = await (test.config
      ? checkConfig(project, document, ['tests', index, 'config'])
      : project.config());
    const hashed = await (test.config ? project.check(workflow, config) : project.plan(workflow));
    checkNames(document, index, test, hashed.plan);
    const runtime = new Runtime(project, config);
    const problems = await runCase(runtime, hashed, test).catch((error) => {
      if (error instanceof Refusal || error instanceof StepError) return [error.message];
      throw error;
    });
    await runtime.close();
    results.push({ file, line: document.lineOf(['tests', index]), name: test.name, problems });
  }
  if (document.diagnostics.length > 0) throw new Invalid(inOrder(document.diagnostics));
  return results;
}
