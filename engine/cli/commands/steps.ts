import type { StepInfo } from '../../contract/step.ts';
import { Sources } from '../../project/cache.ts';
import { effectName, fieldRows, stepNotes } from '../../project/reference.ts';
import { Refusal } from '../../values/errors.ts';
import { suggest } from '../../values/suggest.ts';
import { findUserSteps } from '../../workflow/check/user-steps.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { columns, formatDiagnostics, indent, paint, print, printJson, say } from '../output.ts';

function describe(info: StepInfo): string {
  const table = (title: string, isInput: boolean): string[] => {
    const rows = fieldRows(isInput ? info.input : info.output, isInput).map(({ name, type, description }) => [
      name,
      type,
      description,
    ]);
    return rows.length > 0 ? [`${title}\n${indent(columns(rows))}`] : [];
  };
  return [
    `${paint('bold', info.name, 'stdout')}\n${stepNotes(info)}`,
    ...table('Arguments', true),
    ...table('Output', false),
  ].join('\n\n');
}

export async function steps(invocation: Invocation): Promise<number> {
  const { project } = invocation;
  const own = await findUserSteps(project, new Sources());
  if (own.diagnostics.length > 0) say(formatDiagnostics(own.diagnostics));
  const all: StepInfo[] = [...Object.values(project.catalog.steps), ...[...own.steps.values()].map(({ info }) => info)];
  const [name] = invocation.words;
  const exact = all.find((info) => info.name === name);
  const listed = all.filter((info) => name === undefined || info.name.startsWith(`${name}.`));
  if (name !== undefined && !exact && listed.length === 0)
    throw new Refusal(
      'not_found',
      `There is no step "${name}".${suggest(
        name,
        all.map((info) => info.name),
      )}`,
    );
  if (invocation.flag('json')) printJson(exact ?? listed);
  else
    print(
      exact
        ? describe(exact)
        : columns(listed.map((info) => [info.name, effectName(info).replace(/,.*/, ''), info.description])),
    );
  return EXIT.succeeded;
}
