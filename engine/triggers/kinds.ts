import type { TriggerInfo } from '../contract/family.ts';
import { anything, duration, list, mapping, object, text } from '../contract/schema.ts';

const cron = {
  name: 'cron',
  description: 'Runs on a schedule.',
  value: text('Five fields, or six with seconds first, such as "0 * * * *".'),
  options: {
    timezone: text("A zone such as Europe/Berlin. The default is the machine's."),
    catch_up: {
      description: 'What to run of the times that passed while nothing was serving.',
      enum: ['latest', 'all', 'none'],
      default: 'latest',
    },
  },
  event: object({ scheduled_at: text('The time that this run stands for.') }),
} as const satisfies TriggerInfo;

const webhook = {
  name: 'webhook',
  description: 'Runs on POST /hooks/WORKFLOW.',
  value: object({ secret: text('${{ secrets.NAME }}. Senders give it as a bearer token, or sign the body with it.') }),
  event: object({
    body: anything('The JSON or the form, or else the text.'),
    headers: mapping('The headers, in lower case, without those that authenticate.', text('A value.')),
    query: mapping('The query parameters. The values of a repeated one are joined by commas.', text('A value.')),
  }),
} as const satisfies TriggerInfo;

const files = {
  name: 'files',
  description: 'Runs when a file has been fully written.',
  value: list(
    "Globs, relative to the project folder or starting with ~. Case is ignored in a file's name. One that starts with ! leaves files out.",
    text('A glob.', { minLength: 1 }),
    { minItems: 1 },
  ),
  options: {
    settle: duration('A file counts as fully written once it has not changed for this long.', { default: '2s' }),
  },
  event: object({
    path: text('The file, relative to the project folder, with forward slashes.'),
    change: { description: 'Whether the file is new.', enum: ['added', 'changed'] },
  }),
} as const satisfies TriggerInfo;

const mcp = {
  name: 'mcp',
  description: 'Lets a model call the workflow.',
  value: object({}, { hide: list('Inputs that a model can neither see nor set.', text('An input.')) }),
} as const satisfies TriggerInfo;

const command = {
  name: 'command',
  description: 'Gives the workflow a slash command of its own in DSH.',
  value: text('A name in lower case, without the slash.', { pattern: '^[a-z][a-z0-9_-]*$' }),
} as const satisfies TriggerInfo;

export const ENGINE_TRIGGERS: readonly TriggerInfo[] = [cron, webhook, files, mcp, command];
