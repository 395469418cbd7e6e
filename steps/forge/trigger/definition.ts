import {
  flag,
  type HookRequest,
  type Infer,
  isObject,
  type Json,
  list,
  object,
  type ProjectContext,
  type TriggerContext,
  type TriggerDefinition,
} from '../../../engine/contract/index.ts';
import { forgesSection } from '../config.ts';
import { type ForgeType, forgesOf, sameName } from '../forges.ts';
import { EVENT_TYPES, eventSchema } from './event.ts';

const events = list('The types of event.', { enum: EVENT_TYPES }, { minItems: 1 });
const settings = object(
  { events },
  {
    bots: flag('With true, what bots do starts runs too.'),
    listed_only: flag('With true, polling starts runs only in the repositories under workflows.NAME.repos.'),
  },
);

function settingsOf(value: Json): Infer<typeof settings> {
  // The workflow's check has held the value against the trigger's schema.
  return (isObject(value) ? value : { events: [value].flat() }) as Infer<typeof settings>;
}

const listens = (value: Json, type: Json | undefined): boolean => settingsOf(value).events.some((one) => one === type);

export const isWanted = (type: string, { subscribers }: TriggerContext): boolean =>
  subscribers.some(({ value }) => listens(value, type));

const hook = (type: ForgeType) => async (request: HookRequest, context: TriggerContext) =>
  (await import('./hook.ts')).receive(type, request, context);

async function isHooked(context: ProjectContext): Promise<boolean> {
  const { webhookSecret } = await import('./authenticate.ts');
  for (const forge of forgesOf(context)) if (await webhookSecret(forge, context).catch(() => undefined)) return true;
  return false;
}

export const forgeTrigger: TriggerDefinition = {
  name: 'forge',
  description: 'Starts a run when something happens on GitHub, GitLab or Gitea, by webhook or by polling.',
  value: { anyOf: [{ description: 'One type of event.', enum: EVENT_TYPES }, events, settings] },
  event: eventSchema,
  listens: (value, event) => listens(value, event.type),
  declines({ workflow, value, repos }, { event, via }) {
    const { bots, listed_only } = settingsOf(value);
    const listed = repos ?? (listed_only && via === 'poll' ? [] : undefined);
    if (listed && !listed.some((name) => sameName(name, String(event.repo))))
      return `${event.repo} is not under workflows.${workflow}.repos.`;
    return !bots && isObject(event.sender) && event.sender.bot ? `${event.sender.login} is a bot.` : undefined;
  },
  async unarmed({ workflow, value, repos }, context) {
    if (await isHooked(context)) return undefined;
    if (!forgesOf(context).some(({ poll }) => poll.length > 0))
      return 'no forge has a webhook secret, and nothing is polled';
    const takesPolled = repos ? repos.length > 0 : !settingsOf(value).listed_only;
    return takesPolled ? undefined : `no repository is under workflows.${workflow}.repos`;
  },
  isHooked,
  hooks: { github: hook('github'), gitlab: hook('gitlab'), gitea: hook('gitea') },
  async watch(context) {
    if (context.config(forgesSection).some(({ poll }) => poll.length > 0))
      await (await import('./poll.ts')).watch(context);
  },
};
