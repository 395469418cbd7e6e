import { type Infer, object } from '../../../engine/contract/index.ts';
import { commentFields, forgeType, issueFields, prFields, words, yes } from '../records.ts';

export const EVENT_TYPES = [
  ...(['pr.opened', 'pr.reopened', 'pr.updated', 'pr.ready', 'pr.merged', 'pr.closed'] as const),
  ...(['issue.opened', 'issue.labeled', 'comment.created', 'push'] as const),
] as const;

/** Every part is always there, with empty fields where it does not apply, so that expressions need no guards. */
export const eventSchema = object({
  type: { description: 'What happened.', enum: EVENT_TYPES },
  forge: forgeType,
  repo: words('owner/name'),
  repo_url: words("The repository's web address."),
  sender: object(
    {
      login: words('Their login.'),
      can_write: yes('Whether they may push to the repository.'),
      bot: yes('Whether they are a bot.'),
    },
    {},
    { description: 'Who did it.', default: {} },
  ),
  pr: object(prFields, {}, { description: 'The pull request. Its number is 0 if there is none.', default: {} }),
  issue: object(issueFields, {}, { description: 'The issue. Its number is 0 if there is none.', default: {} }),
  label: words('The label that was added.'),
  edited: yes(
    "Whether the issue's title or text may have changed since the label was added. Only a poll leaves that open.",
  ),
  comment: object(commentFields, {}, { description: 'The comment.', default: {} }),
  push: object(
    { branch: words('The branch.'), commit: words('Its newest commit.') },
    {},
    { description: 'The push.', default: {} },
  ),
});

export type ForgeEvent = Infer<typeof eventSchema>;
export type EventType = ForgeEvent['type'];

/** What a webhook or a poll has seen, before it is checked and completed. */
export type Sighting = Pick<ForgeEvent, 'type'> &
  Partial<Pick<ForgeEvent, 'pr' | 'issue' | 'label' | 'edited' | 'comment' | 'push'>> & {
    sender: string;
    /** The pull request that a comment is on, where the webhook gives only its number. */
    onPr?: number;
  };
