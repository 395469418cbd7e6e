import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeAtomically from 'write-file-atomic';
import { BUNDLED_DIR, type Project, TEST_FILE } from '../../project/project.ts';
import { listIfPresent } from '../../system/files.ts';
import { recordedTest } from '../../testing/from-run.ts';
import { type CaseResult, runTestFile } from '../../testing/run-tests.ts';
import { Refusal } from '../../values/errors.ts';
import { type Diagnostic, Invalid, inOrder } from '../../workflow/diagnostic.ts';
import { findRun, projectOf, withStore } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { formatDiagnostics, indent, paint, plain, print, printJson, say, shortPath } from '../output.ts';

const testsBeside = (workflow: string): string[] =>
  ['.test.yml', '.test.yaml'].map((ending) => workflow.replace(/\.ya?ml$/i, ending));

function testFileOf(project: Project, word: string): string {
  const file = project.fileOf(word);
  const found = TEST_FILE.test(file) ? file : testsBeside(file).find(existsSync);
  if (found) return found;
  throw new Refusal(
    'not_found',
    `There is no ${shortPath(testsBeside(file)[0] ?? '')}. Write it, or make it from a run with --from-run RUN.`,
  );
}

async function writeFromRun(invocation: Invocation, id: string): Promise<number> {
  const { run, stateDir } = await findRun(invocation, id);
  const project = projectOf(invocation, { run, stateDir });
  const file = await withStore(stateDir, async (store) => {
    const workflow = store.plan(run.plan).main.file;
    const candidates = testsBeside(
      dirname(workflow) === BUNDLED_DIR ? join(project.workflowsDir, `${run.workflow}.yml`) : workflow,
    );
    const target = candidates.find(existsSync) ?? candidates[0] ?? '';
    const text = await recordedTest(project, store, run, target);
    mkdirSync(dirname(target), { recursive: true });
    await writeAtomically(target, text);
    return target;
  });
  print(`Added a test to ${shortPath(file)}. It holds the run's data, so read it before you commit it.`);
  return EXIT.succeeded;
}

export async function test(invocation: Invocation): Promise<number> {
  const { project, words } = invocation;
  const from = invocation.text('from-run');
  if (from !== undefined) return writeFromRun(invocation, from);
  const own = listIfPresent(project.workflowsDir).filter((name) => TEST_FILE.test(name) && !name.startsWith('.'));
  const files = new Set(
    words.length > 0
      ? words.map((word) => testFileOf(project, word))
      : own.map((name) => join(project.workflowsDir, name)),
  );
  if (files.size === 0)
    say('There is no workflows/NAME.test.yml. Write one, or make one from a run with --from-run RUN.');
  const results: CaseResult[] = [];
  const diagnostics: Diagnostic[] = [];
  for (const file of files) {
    try {
      results.push(...(await runTestFile(project, file)));
    } catch (error) {
      if (!(error instanceof Invalid)) throw error;
      diagnostics.push(...error.diagnostics);
    }
  }
  const failed = results.filter(({ problems }) => problems.length > 0).length;
  if (invocation.flag('json')) printJson(results);
  else {
    for (const { file, line, name, problems } of results) {
      const verdict = problems.length > 0 ? paint('red', 'FAIL', 'stdout') : paint('green', 'ok  ', 'stdout');
      print(
        `${verdict}  ${shortPath(file)}:${line}  ${name}${problems.map((problem) => `\n${indent(plain(problem), '        ')}`).join('')}`,
      );
    }
    print(`${results.length - failed} passed, ${failed} failed`);
  }
  if (diagnostics.length > 0) say(formatDiagnostics(inOrder(diagnostics)));
  return diagnostics.length > 0 ? EXIT.invalid : failed > 0 ? EXIT.failed : EXIT.succeeded;
}
