import type { TriggerInfo } from '../contract/family.ts';
import type { Schema } from '../contract/schema.ts';
import type { StepInfo } from '../contract/step.ts';
import { stepNotes } from '../project/reference.ts';
import { META_SCHEMA } from '../schema/meta.ts';
import { rebase } from '../schema/navigate.ts';
import { mapValues } from '../values/json.ts';
import { CONTROL_ACTIONS, MODIFIERS, triggerSchema, WORKFLOW } from './language.ts';

const ref = (name: string): Schema => ({ $ref: `#/definitions/${name}` });
const PROMPT_FILE: Schema = {
  type: 'object',
  properties: { file: { description: 'A file, relative to this one.', type: 'string' } },
  required: ['file'],
  additionalProperties: false,
};

/** The same schema, where an expression may stand for any value. */
function withExpressions({ role, description, default: fallback, ...schema }: Schema): Schema {
  const notes = { description, default: fallback };
  if (role === 'schema') return { ...notes, allOf: [ref('schema')] };
  if (role === 'prompt') return { ...notes, anyOf: [{ type: 'string' }, PROMPT_FILE] };
  const { properties, items, additionalProperties: rest, anyOf } = schema;
  const literal: Schema = {
    ...schema,
    properties: properties && mapValues(properties, withExpressions),
    items: items && withExpressions(items),
    additionalProperties: typeof rest === 'object' ? withExpressions(rest) : rest,
    anyOf: anyOf?.map(withExpressions),
  };
  const takesAnyText =
    Object.keys(schema).every((key) => key === 'type') && [schema.type ?? 'string'].flat().includes('string');
  return takesAnyText ? { ...notes, ...literal } : { ...notes, anyOf: [literal, ref('expression')] };
}

function actionSchema(info: StepInfo): Schema {
  const short = info.input.properties?.[info.shorthand ?? ''];
  const shortForm = short && (short.type ? withExpressions(short) : { not: { type: 'object' } });
  const forms = [withExpressions(info.input), shortForm, info.input.required?.length ? undefined : { type: 'null' }];
  return { description: stepNotes(info), anyOf: forms.filter((form) => form !== undefined) };
}

export function published(title: string, schema: Schema): Schema {
  return { $schema: 'http://json-schema.org/draft-07/schema#', title: `Tidegate ${title}`, ...schema };
}

/** One JSON Schema for a whole workflow file, from which editors take completion and hover text. */
export function workflowEditorSchema(steps: readonly StepInfo[], triggers: readonly TriggerInfo[]): Schema {
  const stepList = (schema: Schema): Schema => ({ ...schema, items: ref('step') });
  const actions = {
    ...Object.fromEntries(steps.map((info) => [info.name, actionSchema(info)])),
    ...CONTROL_ACTIONS,
    steps: stepList(CONTROL_ACTIONS.steps),
    parallel: stepList(CONTROL_ACTIONS.parallel),
    call: {
      description: CONTROL_ACTIONS.call.description,
      anyOf: [withExpressions(CONTROL_ACTIONS.call), { type: 'string' }],
    },
  };
  const top = WORKFLOW.properties;
  const optional = (schema: Schema): Schema => ({ ...schema, type: [String(schema.type), 'null'] });
  return published('workflow', {
    ...WORKFLOW,
    properties: {
      ...mapValues<Schema, Schema>(top, withExpressions),
      inputs: optional({ ...top.inputs, additionalProperties: ref('schema') }),
      triggers: optional({
        ...top.triggers,
        items: { anyOf: triggers.map((kind) => withExpressions(triggerSchema(kind))) },
      }),
      steps: stepList(top.steps),
      finally: optional(stepList(top.finally)),
    },
    definitions: {
      expression: { description: 'A CEL expression in ${{ }}.', type: 'string', pattern: '\\$\\{\\{' },
      schema: rebase(META_SCHEMA, '/definitions/schema'),
      step: {
        type: 'object',
        properties: { ...mapValues<Schema, Schema>(MODIFIERS, withExpressions), ...actions },
        additionalProperties: false,
        oneOf: Object.keys(actions).map((name) => ({ required: [name] })),
      },
    },
  });
}
