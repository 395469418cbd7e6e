import { filePath, flag, integer, list, object, text } from '../../engine/contract/index.ts';

export const dir = filePath('The repository. The default is the project folder.', { default: '.' });
export const worktreeDir = filePath('A folder that git.worktree made in this run.');
const newDir = filePath('The folder. The default is a new one in run.dir.');
const paths = list('Only these files or folders.', text('A path or a git pathspec.'), { default: [] });
const path = text("The file, from the repository's root.");

export const change = {
  description: 'What happened to it.',
  enum: ['added', 'modified', 'deleted', 'untracked', 'conflicted'],
  default: 'modified',
} as const;

export const cloneInput = object(
  {
    repo: text('A URL, owner/name, or a path that starts with . or /.'),
    depth: integer('How many commits to fetch; 0 for all.', { default: 1, minimum: 0 }),
  },
  { dir: newDir, ref: text('A branch, a tag, a full ref or a full commit hash. The default is the default branch.') },
);

export const cloneOutput = object({
  dir: text('The folder, as an absolute path.'),
  commit: text('The commit that is checked out.'),
  branch: text('Its branch, or empty for a tag or a commit.', { default: '' }),
});

export const worktreeInput = object(
  {
    checkout: filePath('A local checkout. Its origin is what is fetched. The default is the project folder.', {
      default: '.',
    }),
    branch: text('The branch to work on. If the remote has it, the work builds on that, with the base merged in.'),
  },
  {
    base: text("The branch to start from. The default is the remote's default branch."),
    repo: text("A repository's URL. The step fails unless that is the checkout's origin."),
    dir: newDir,
  },
);

export const worktreeOutput = object({
  dir: text('The folder, as an absolute path.'),
  branch: text('The branch.'),
  base: text('The branch that it starts from.'),
  start: text('The commit that is checked out.'),
  existed: flag('Whether the remote had the branch already.', { default: false }),
});

export const statusOutput = object({
  branch: text('The current branch, or empty if there is none.', { default: '' }),
  commit: text('The current commit, or empty before the first.', { default: '' }),
  origin: text('The URL of origin without any login, or empty.', { default: '' }),
  clean: flag('Whether there is nothing to commit.', { default: true }),
  files: list('The files that differ from the commit.', object({ path, status: change }), { default: [] }),
});

export const diffInput = object(
  { dir, from: text('The old side: a commit, a branch or a tag.', { default: 'HEAD' }), paths },
  { to: text('The new side. The default is the files as they are now, untracked ones included.') },
);

export const diffOutput = object({
  files: list(
    'The changed files. A rename is a deletion and an addition.',
    object({
      path,
      status: change,
      additions: integer('Lines added.', { default: 0 }),
      deletions: integer('Lines removed.', { default: 0 }),
      binary: flag('Whether git takes it for binary.', { default: false }),
    }),
    { default: [] },
  ),
  patch: text('The unified diff.', { default: '' }),
  credentials: list(
    'What the credential scanner finds in the added lines, binary files included, and in the names of new files.',
    object({ kind: text('What it looks like.'), path, line: integer('Its line on the new side, or 0 for the name.') }),
    { default: [] },
  ),
});

export const logInput = object(
  {
    dir,
    to: text('The newest commit.', { default: 'HEAD' }),
    max: integer('At most this many.', { default: 20, minimum: 1 }),
    paths,
  },
  { from: text('Leaves out this commit and its ancestors.') },
);

export const logOutput = object({
  commits: list(
    'Newest first.',
    object({
      commit: text('Its hash.'),
      author: text("The author's name.", { default: '' }),
      email: text("The author's address.", { default: '' }),
      date: text('When it was written, in UTC.', { default: '' }),
      subject: text('The first paragraph of the message.'),
      body: text('The rest.', { default: '' }),
    }),
    { default: [] },
  ),
});

export const commitInput = object(
  { dir, message: text('The message, which is kept as it is.', { pattern: '\\S' }), paths },
  { parent: text('In a worktree: makes one commit on top of this one, in place of any made since.') },
);

export const commitOutput = object({
  commit: text('The current commit.'),
  changed: flag('False if there was nothing to commit.', { default: true }),
});

export const pushInput = object(
  {
    dir,
    commit: text('What to push.', { default: 'HEAD' }),
    remote: text("A remote's name, a URL or owner/name.", { default: 'origin' }),
    scan: flag('Pushes nothing if a commit that no remote has yet adds a credential.', { default: true }),
  },
  { branch: text('The branch on the remote. The default is the name of the current one.') },
);

export const pushOutput = object({ branch: text('The branch.'), commit: text('The commit that it now holds.') });

export const restoreInput = object({
  dir: worktreeDir,
  commit: text('The commit to go back to.', { default: 'HEAD' }),
  ignored: flag('Also deletes the files that git ignores.', { default: false }),
});
