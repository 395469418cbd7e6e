import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { TEST_FILE, workflowsIn } from '../../project/project.ts';
import { survey, surveyProject } from '../../project/survey.ts';
import { type Diagnostic, inOrder } from '../../workflow/diagnostic.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { counted, formatDiagnostics, print, printJson, say, shortPath } from '../output.ts';

async function checkNamed({ project, words }: Invocation): Promise<{ files: string[]; diagnostics: Diagnostic[] }> {
  const isFolder = (word: string): boolean =>
    !project.workflows().has(word) && statSync(word, { throwIfNoEntry: false })?.isDirectory() === true;
  // A shell's `workflows/*.yml` brings the tests along.
  const files = words
    .flatMap((word) => (isFolder(word) ? [...workflowsIn(resolve(word)).values()] : [project.fileOf(word)]))
    .filter((file) => !TEST_FILE.test(file));
  const found = [];
  for (const file of files) found.push((await survey(project, file)).diagnostics);
  return { files, diagnostics: inOrder(found.flat()) };
}

export async function check(invocation: Invocation): Promise<number> {
  const { files, diagnostics } = await (invocation.words.length > 0
    ? checkNamed(invocation)
    : surveyProject(invocation.project));
  if (invocation.flag('json'))
    printJson(diagnostics.map(({ excerpt: _excerpt, ...one }) => ({ ...one, file: shortPath(one.file) })));
  else if (diagnostics.length > 0) say(formatDiagnostics(diagnostics));
  else
    print(
      files.length > 0
        ? `No mistakes in ${counted(files.length, 'workflow')}.`
        : 'There is no workflow to check. "tidegate init" writes one.',
    );
  return diagnostics.length > 0 ? EXIT.invalid : EXIT.succeeded;
}
