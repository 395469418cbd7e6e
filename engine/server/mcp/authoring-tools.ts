import { flag, list, object, type Schema, text } from '../../contract/schema.ts';
import type { StepInfo } from '../../contract/step.ts';
import { Sources } from '../../project/cache.ts';
import type { Project } from '../../project/project.ts';
import { effectName, fieldRows, stepNotes } from '../../project/reference.ts';
import { Refusal } from '../../values/errors.ts';
import type { JsonObject } from '../../values/json.ts';
import { suggest } from '../../values/suggest.ts';
import { CONTROL_ACTIONS, MODIFIERS, WORKFLOW } from '../../workflow/language.ts';
import { SHAPES } from '../api/schemas.ts';
import type { Service } from '../service.ts';
import { patienceOf } from './follow.ts';
import type { Tool } from './tool.ts';

const SHORTEST_CHECK_MS = 10_000;

const PRIMER = `A workflow is a YAML file in workflows/. A step has one action key, and any modifiers. \${{ ... }} is CEL over
inputs, steps, run and config. Guard an output that may be absent with .? or has(). Never put an expression in a shell
script: pass it in env. A secret is \${{ secrets.NAME }}.

description: Count the lines of a file.
inputs:
  path: { type: string }
triggers:
  - mcp: {}
steps:
  - id: file
    file.read:
      path: \${{ inputs.path }}
outputs:
  lines: \${{ size(lines(steps.file.text)) }}`;

function table(title: string, schema: Schema, isInput: boolean): string {
  const rows = fieldRows(schema, isInput).map(({ name, type, description }) => `- ${name} (${type}): ${description}`);
  return [`${title}:`, ...rows].join('\n');
}

function overview(project: Project, steps: readonly StepInfo[]): string {
  const triggers = Object.values(project.catalog.triggers).map(({ name, description }) => `- ${name}: ${description}`);
  return [
    PRIMER,
    table('Top-level keys', WORKFLOW, true),
    table('Modifiers', { properties: MODIFIERS }, true),
    table('Control actions', { properties: CONTROL_ACTIONS }, true),
    ['Triggers:', ...triggers].join('\n'),
    ['Steps:', ...steps.map((info) => `- ${info.name} (${effectName(info)}): ${info.description}`)].join('\n'),
  ].join('\n\n');
}

async function describe(project: Project, name: string | undefined): Promise<string> {
  const own = await (await import('../../workflow/check/user-steps.ts')).findUserSteps(project, new Sources());
  const all = [...Object.values(project.catalog.steps), ...[...own.steps.values()].map(({ info }) => info)];
  if (!name) return overview(project, all);
  const steps = all
    .filter((info) => info.name === name || info.name.startsWith(`${name}.`))
    .map((info) => [
      `# ${info.name}`,
      stepNotes(info),
      table('Arguments', info.input, true),
      table('Output', info.output, false),
    ]);
  const triggers = Object.values(project.catalog.triggers)
    .filter((kind) => kind.name === name)
    .map((kind) => [
      `# The trigger ${name}`,
      kind.description,
      table('Keys', { properties: { [name]: kind.value, ...kind.options } }, true),
      table('event', kind.event ?? {}, false),
    ]);
  if (steps.length + triggers.length > 0) return [...steps, ...triggers].map((part) => part.join('\n')).join('\n\n');
  const names = all.map((info) => info.name);
  throw new Refusal('not_found', `There is no step or trigger "${name}".${suggest(name, names)}`);
}

function checkTool(service: Service): Tool {
  const { runtime } = service;
  let turn: Promise<unknown> = Promise.resolve();
  return {
    name: 'tidegate_check',
    description: 'Checks the YAML text of a workflow and gives every mistake in it. It saves nothing and runs nothing.',
    input: object({
      yaml: text('The whole workflow.'),
      name: text('It is checked as if it were workflows/NAME.yml.', { pattern: '^\\w[\\w-]{0,63}$', default: 'draft' }),
    }),
    output: object({
      valid: flag('It has no mistakes.'),
      diagnostics: list('The mistakes.', SHAPES.Workflow.properties.diagnostics.items),
    }),
    effect: 'pure',
    async call(args, { signal }) {
      const { checkInThread } = await import('./check-thread.ts');
      const { projectDir, homeDir, workflowDirs, stepDirs } = runtime.project;
      const [name, yaml] = [String(args.name ?? 'draft'), String(args.yaml)];
      const ms = Math.max(SHORTEST_CHECK_MS, patienceOf(service) / 2);
      // Each check is a thread with a heap of its own, so they take turns.
      const checking = turn.then(() =>
        checkInThread({ projectDir, homeDir, workflowDirs, stepDirs, config: runtime.config, name, yaml }, ms, signal),
      );
      turn = checking.catch(() => {});
      const diagnostics = await checking;
      const result = JSON.stringify({ valid: diagnostics.length === 0, diagnostics });
      return { structured: runtime.secrets.parseMasked(result) as JsonObject };
    },
  };
}

export function authoringTools(service: Service): Tool[] {
  return [
    checkTool(service),
    {
      name: 'tidegate_describe',
      description:
        'Explains how to write a workflow, and lists the steps. With a name, it gives the arguments and the output of a step.',
      input: object({}, { name: text('A step such as http, a family such as forge, or a trigger such as cron.') }),
      effect: 'pure',
      call: async ({ name }) => ({ text: await describe(service.runtime.project, name?.toString()) }),
    },
  ];
}
