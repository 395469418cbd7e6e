import { describeWorkflow, type WorkflowView } from '../../project/describe.ts';
import { survey } from '../../project/survey.ts';
import { asSchema } from '../../schema/navigate.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { columns, counted, indent, paint, print, printJson, shortPath } from '../output.ts';

function triggerText({ kind, value, next }: WorkflowView['triggers'][number]): string {
  const detail = Array.isArray(value) ? ` ${value.join(', ')}` : typeof value === 'string' ? ` "${value}"` : '';
  return `${kind}${detail}${next ? ` (next ${next.replace('.000', '')})` : ''}`;
}

function blockOf({ name, bundled, enabled, description, inputs, triggers, diagnostics }: WorkflowView): string {
  const { properties = {}, required = [] } = asSchema(inputs);
  const [first] = diagnostics;
  const tags = [bundled && 'bundled', !enabled && 'disabled', first && 'invalid'].filter(Boolean).join(', ');
  const rows = [
    [
      'inputs',
      Object.keys(properties)
        .map((key) => (required.includes(key) ? key : `[${key}]`))
        .join(' '),
    ],
    ['triggers', triggers.map(triggerText).join('; ')],
    [
      counted(diagnostics.length, 'mistake'),
      first ? `${shortPath(first.file)}:${first.line}:${first.column}: ${first.message}` : '',
    ],
  ];
  const head = `${paint('bold', name, 'stdout')}${tags && ` (${tags})`}${description && `  ${description.split('\n', 1)[0]}`}`;
  return `${head}\n${indent(columns(rows.filter(([, value]) => value)))}`.trimEnd();
}

export async function list(invocation: Invocation): Promise<number> {
  const { project } = invocation;
  const config = await project.config();
  const views: WorkflowView[] = [];
  for (const [name, file] of project.workflows())
    views.push(describeWorkflow(config, name, file, await survey(project, file)));
  if (invocation.flag('json')) printJson(views);
  else print(views.map(blockOf).join('\n\n'));
  return EXIT.succeeded;
}
