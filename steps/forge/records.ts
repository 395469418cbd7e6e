// What the steps and the trigger say about things on a forge, whichever forge it is.
import { flag, type Infer, integer, list, object, text } from '../../engine/contract/index.ts';
import { FORGE_TYPES } from './config.ts';

export const words = (description: string) => text(description, { default: '' });
export const names = (description: string) => list(description, text('A name.'), { default: [] });
export const yes = (description: string) => flag(description, { default: false });
export const count = (description: string) => integer(description, { default: 0 });
export const forgeType = { description: 'The kind of forge.', enum: FORGE_TYPES, default: 'github' } as const;

export const repoFields = {
  url: words('Its web address.'),
  name: words('owner/name'),
  description: words('Its description.'),
  clone_url: words('Where git reaches it over HTTP.'),
  default_branch: words('Its default branch.'),
  stars: count('Its stars.'),
  language: words('Its main language, if the forge tells.'),
  topics: names('Its topics.'),
  license: words("Its licence's identifier, if the forge has recognised one."),
  last_activity: words('When it was last pushed to.'),
  size_kb: count('Its size in kilobytes, if the forge tells.'),
  archived: yes('Whether it is archived.'),
  fork: yes('Whether it is a fork.'),
  private: yes('Whether it is private.'),
};

const itemFields = {
  url: words('Its web address.'),
  repo: words('owner/name'),
  number: count('Its number.'),
  title: words('Its title.'),
  body: words('Its description.'),
  author: words("Its author's login."),
  labels: names('Its labels.'),
  created_at: words('When it was opened.'),
  updated_at: words('When it last changed.'),
};

export const issueFields = {
  ...itemFields,
  state: { description: 'Its state.', enum: ['open', 'closed'], default: 'open' },
} as const;

export const prFields = {
  ...itemFields,
  state: { description: 'Its state.', enum: ['open', 'closed', 'merged'], default: 'open' },
  draft: yes('Whether it is a draft.'),
  head: words('Its newest commit.'),
  head_branch: words('The branch that it comes from.'),
  base_branch: words('The branch that it would merge into.'),
  fork: yes('Whether it comes from another repository.'),
} as const;

export const commentFields = {
  id: count("The forge's id for it."),
  url: words('Its web address.'),
  author: words("Its author's login."),
  body: words('Its text.'),
  created_at: words('When it was written.'),
};

export const repoRecord = object(repoFields);
export const issueRecord = object(issueFields);
export const prRecord = object(prFields);
const commentRecord = object(commentFields);

export type RepoRecord = Infer<typeof repoRecord>;
export type Issue = Infer<typeof issueRecord>;
export type PullRequest = Infer<typeof prRecord>;
export type Comment = Infer<typeof commentRecord>;
