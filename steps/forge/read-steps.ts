import { defineStep, flag, integer, list, mapping, object, scalar, text } from '../../engine/contract/index.ts';
import {
  commentFields,
  count,
  forgeType,
  issueFields,
  issueRecord,
  names,
  prRecord,
  repoFields,
  repoRecord,
  words,
  yes,
} from './records.ts';

export const repoArgument = text('Its URL, a git remote, or owner/name.');
export const target = (what: string) =>
  ({
    description: `${what}: its URL, owner/repo#12, or its number in the project's origin.`,
    type: ['string', 'integer'],
  }) as const;

const code = () => import('./code.ts');
const tracker = () => import('./tracker.ts');

const ref = words('A branch, tag or commit. The default is the default branch.');
const commit = words('The commit that was read. It is empty if the repository has none.');
const maxBytes = integer('Reads at most this much.', { default: 100_000, minimum: 1, maximum: 10_000_000 });
const limit = (most: number) => integer('Gives at most this many.', { default: most, minimum: 1 });
const state = { description: 'Which ones to list.', enum: ['open', 'closed', 'all'], default: 'open' } as const;

const content = object({
  found: flag('False if there is no such file.', { default: true }),
  path: words('Its path.'),
  text: words('Its text. That of a binary file is empty.'),
  truncated: yes('Whether max_bytes cut it short.'),
  binary: yes('Whether it is no text.'),
  commit,
  url: words('A link to it at that commit.'),
});

export const repo = defineStep({
  name: 'forge.repo',
  description: 'Reads a repository, and the newest commit of its default branch.',
  input: object({ repo: repoArgument }),
  output: object({ ...repoFields, commit, forge: forgeType }),
  effect: 'read',
  shorthand: 'repo',
  run: async (args, context) => (await code()).readRepo(args.repo, context),
});

export const searchInput = object(
  {
    query: text('Words to find. On GitHub it may hold qualifiers, such as language:go or stars:>100.'),
    qualifiers: mapping(
      'GitHub qualifiers by name. Values are quoted for you, and empty ones left out.',
      scalar('A value.'),
      { default: {} },
    ),
    sort: { description: 'The order.', enum: ['best-match', 'stars', 'updated'], default: 'best-match' },
    limit: integer('Gives at most this many.', { default: 10, minimum: 1, maximum: 1000 }),
  },
  {
    forge: text(
      'The URL or type of the forge to search. The default is the first GitHub under "forges", or github.com.',
    ),
  },
);

export const search = defineStep({
  name: 'forge.search',
  description: "Searches for repositories, within the forge's limit on searches.",
  input: searchInput,
  output: object({
    repos: list('What was found.', repoRecord, { default: [] }),
    total: count('How many match in all.'),
    incomplete: yes('Whether the forge gave up before it had looked everywhere.'),
  }),
  effect: 'read',
  shorthand: 'query',
  run: async (args, context) => (await import('./search.ts')).search(args, context),
});

export const readme = defineStep({
  name: 'forge.readme',
  description: "Reads a repository's README.",
  input: object({ repo: repoArgument, ref, max_bytes: maxBytes }),
  output: content,
  effect: 'read',
  shorthand: 'repo',
  run: async (args, context) => (await code()).readFile(args, context),
});

export const file = defineStep({
  name: 'forge.file',
  description: 'Reads a file of a repository.',
  input: object({
    repo: repoArgument,
    path: text('Its path from the root.', { minLength: 1 }),
    ref,
    max_bytes: maxBytes,
  }),
  output: content,
  effect: 'read',
  run: async (args, context) => (await code()).readFile(args, context),
});

export const tree = defineStep({
  name: 'forge.tree',
  description: 'Lists the files of a repository.',
  input: object({ repo: repoArgument, ref, path: words('Lists only this folder.'), limit: limit(5000) }),
  output: object({
    files: list(
      'The files, those nearest the root first.',
      object({ path: text('Its path from the root.'), size: count('Its bytes. GitLab gives 0.') }),
      { default: [] },
    ),
    truncated: yes('Whether there are more.'),
    commit,
  }),
  effect: 'read',
  shorthand: 'repo',
  run: async (args, context) => (await code()).readTree(args, context),
});

export const issues = defineStep({
  name: 'forge.issues',
  description: 'Lists issues, without pull requests.',
  input: object({
    repo: repoArgument,
    state,
    labels: names('Lists only those with all of these labels.'),
    limit: limit(1000),
  }),
  output: object({
    issues: list('The issues.', issueRecord, { default: [] }),
    truncated: yes('Whether there are more.'),
  }),
  effect: 'read',
  shorthand: 'repo',
  run: async (args, context) => (await tracker()).listIssues(args, context),
});

export const issue = defineStep({
  name: 'forge.issue',
  description: 'Reads an issue and its comments.',
  input: object({ issue: target('The issue') }),
  output: object({
    ...issueFields,
    comments: list(
      'Its comments, oldest first.',
      object({ ...commentFields, own: yes('Whether Tidegate wrote it.') }),
      { default: [] },
    ),
  }),
  effect: 'read',
  shorthand: 'issue',
  run: async (args, context) => (await tracker()).readIssue(args.issue, context),
});

export const prs = defineStep({
  name: 'forge.prs',
  description: 'Lists pull requests, the most recently changed first.',
  input: object(
    { repo: repoArgument, state, limit: limit(1000) },
    { head: text('Lists only those from this branch of the repository itself.') },
  ),
  output: object({
    prs: list('The pull requests.', prRecord, { default: [] }),
    truncated: yes('Whether there are more.'),
  }),
  effect: 'read',
  shorthand: 'repo',
  run: async (args, context) => (await tracker()).listPrs(args, context),
});

export const pr = defineStep({
  name: 'forge.pr',
  description: 'Reads a pull request.',
  input: object({ pr: target('The pull request') }),
  output: prRecord,
  effect: 'read',
  shorthand: 'pr',
  run: async (args, context) => (await tracker()).readPr(args.pr, context),
});

export const permission = defineStep({
  name: 'forge.permission',
  description: 'Finds out what a user may do in a repository.',
  input: object({ repo: repoArgument, user: text('The login.', { minLength: 1 }) }),
  output: object({
    permission: { description: 'Their role.', enum: ['admin', 'write', 'read', 'none'], default: 'none' },
    can_write: yes('Whether they may push.'),
  }),
  effect: 'read',
  run: async (args, context) => (await tracker()).readPermission(args, context),
});

export const visible = defineStep({
  name: 'forge.visible',
  description:
    "Gives what a forge's page shows of Markdown at first sight, so that a model reads what a person has read.",
  input: object({ text: text('Markdown, such as the body of an issue.') }),
  output: object({
    text: words(
      'The same, without comments, tags, the addresses of links, folded parts, images and invisible letters.',
    ),
  }),
  effect: 'pure',
  offline: true,
  shorthand: 'text',
  run: async (args) => ({ text: (await import('./visible.ts')).visibleText(args.text) }),
});
