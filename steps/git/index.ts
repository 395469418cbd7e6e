import { defineStep, type Family, object } from '../../engine/contract/index.ts';
import * as schemas from './schemas.ts';

const clone = defineStep({
  name: 'git.clone',
  description: 'Makes a shallow clone, or updates the one that is there. It keeps local edits and commits, or fails.',
  input: schemas.cloneInput,
  output: schemas.cloneOutput,
  effect: 'ensure',
  shorthand: 'repo',
  run: async (args, context) => (await import('./clone.ts')).clone(args, context),
});

const worktree = defineStep({
  name: 'git.worktree',
  description: "Makes a separate working copy on a branch, fresh from a checkout's origin. The checkout is only read.",
  input: schemas.worktreeInput,
  output: schemas.worktreeOutput,
  effect: 'ensure',
  shorthand: 'branch',
  run: async (args, context) => (await import('./worktree.ts')).worktree(args, context),
  preview: ({ checkout, branch }) => `Would make a worktree of ${checkout} on ${branch}`,
});

const status = defineStep({
  name: 'git.status',
  description: 'Gives the branch, the commit and the changed files.',
  input: object({ dir: schemas.dir }),
  output: schemas.statusOutput,
  effect: 'read',
  shorthand: 'dir',
  run: async ({ dir }, context) => (await import('./read.ts')).status(dir, context),
});

const diff = defineStep({
  name: 'git.diff',
  description: 'Compares a commit with another or with the files, and scans the added lines for credentials.',
  input: schemas.diffInput,
  output: schemas.diffOutput,
  effect: 'read',
  shorthand: 'dir',
  run: async (args, context) => (await import('./diff.ts')).diff(args, context),
});

const log = defineStep({
  name: 'git.log',
  description: 'Lists commits.',
  input: schemas.logInput,
  output: schemas.logOutput,
  effect: 'read',
  shorthand: 'dir',
  run: async (args, context) => (await import('./read.ts')).log(args, context),
});

const commit = defineStep({
  name: 'git.commit',
  description: 'Commits every change, new files included. No hook runs.',
  input: schemas.commitInput,
  output: schemas.commitOutput,
  effect: 'ensure',
  shorthand: 'message',
  run: async (args, context) => (await import('./write.ts')).commit(args, context),
  preview: ({ dir, message }) => `Would commit in ${dir}:\n${message.trimEnd()}`,
});

const push = defineStep({
  name: 'git.push',
  description: "Pushes one commit to one branch with the forge's credential. It never forces, and no hook runs.",
  input: schemas.pushInput,
  output: schemas.pushOutput,
  effect: 'ensure',
  shorthand: 'branch',
  run: async (args, context) => (await import('./write.ts')).push(args, context),
});

const restore = defineStep({
  name: 'git.restore',
  description: "Throws away a worktree's changes and untracked files.",
  input: schemas.restoreInput,
  output: object({}),
  effect: 'ensure',
  shorthand: 'dir',
  run: async (args, context) => (await import('./worktree.ts')).restore(args, context),
});

const remove = defineStep({
  name: 'git.remove',
  description: 'Deletes a worktree.',
  input: object({ dir: schemas.worktreeDir }),
  output: object({}),
  effect: 'ensure',
  shorthand: 'dir',
  run: async ({ dir }, context) => (await import('./worktree.ts')).removeWorktree(dir, context),
});

export default {
  description: 'The real git, with credentials kept out of arguments, URLs and config files.',
  steps: [clone, worktree, status, diff, log, commit, push, restore, remove],
  doctor: async (context) => (await import('./doctor.ts')).doctor(context),
} satisfies Family;
