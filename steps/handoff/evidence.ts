import { existsSync, realpathSync } from 'node:fs';
import { posix } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Infer, permanentError, repos, type StepContext } from '../../engine/contract/index.ts';
import type { Excerpt, Packet } from './contracts.ts';
import { git, matcherOf, projectFiles, readSource, tidyPath } from './project-files.ts';
import { joined, passagesOf, rank, termsOf } from './ranking.ts';
import { approximateTokens, renderExcerpt } from './request.ts';
import type { evidenceInput, evidenceOutput } from './schemas.ts';

async function repositoryOf(context: StepContext): Promise<Packet['repository']> {
  const [branch, commit, status] = await Promise.all([
    git(['branch', '--show-current'], context),
    git(['rev-parse', '--short', 'HEAD'], context),
    git(['status', '--porcelain', '.'], context),
  ]);
  const uncommitted_files = status?.split('\n').filter(Boolean).length ?? 0;
  return { branch: branch?.trim() ?? '', commit: commit?.trim() ?? '', uncommitted_files };
}

function configuredRepo(context: StepContext): string {
  const isProject = (path: string): boolean => existsSync(path) && realpathSync.native(path) === context.projectDir;
  return Object.entries(context.config(repos)).find(([, { path, test }]) => test !== '' && isProject(path))?.[0] ?? '';
}

function chosenFiles(all: readonly string[], globs: readonly string[]): string[] {
  return globs.map(tidyPath).flatMap((pattern) => {
    const matches = matcherOf([pattern, `${pattern}/**`]);
    const files = all.filter((file) => file === pattern || matches(file));
    if (files.length > 0) return files;
    throw permanentError(
      'not_found',
      `No file of the project matches "${pattern}". Ignored and excluded files do not count.`,
    );
  });
}

function mentionedIn(question: string): (file: string) => boolean {
  const words = new Set(question.split(/[^\p{L}\p{N}_./\\-]+/u).map((word) => tidyPath(word.replace(/\.+$/, ''))));
  return (file) => file.includes('.') && (words.has(file) || words.has(posix.basename(file)));
}

function within(budget: number, passages: readonly Excerpt[]): Excerpt[] {
  let left = budget;
  return passages.filter((passage) => {
    const cost = approximateTokens(renderExcerpt(passage));
    if (cost > left) return false;
    left -= cost;
    return true;
  });
}

/** Chooses excerpts by plain search, so that no model sees the project before a person has reviewed what leaves. */
export async function gather(
  args: Infer<typeof evidenceInput>,
  context: StepContext,
): Promise<Infer<typeof evidenceOutput>> {
  const isExcluded = matcherOf(args.exclude);
  const allowed = (await projectFiles(context)).filter((file) => !isExcluded(file));
  const isChosen = args.files.length > 0;
  const hashes = new Map<string, string>();
  const byFile: Excerpt[][] = [];
  for (const file of isChosen ? new Set(chosenFiles(allowed, args.files)) : allowed) {
    const source = readSource(file, context);
    if (source) hashes.set(file, source.sha256);
    byFile.push(passagesOf(file, source?.text ?? ''));
    if (byFile.length % 100 === 0) await nextTurn(undefined, { signal: context.signal });
  }
  const passages = byFile.flat();
  const ranked = rank(passages, termsOf(args.question));
  const isMentioned = mentionedIn(args.question);
  const isNamed = ({ file }: Excerpt): boolean => isChosen || isMentioned(file);
  const related = [...new Set([...ranked.filter(isNamed), ...passages.filter(isNamed), ...ranked])];
  if (related.length === 0) context.log('No file has the words of the question, so the start of each one is taken.');
  const wanted = related.length > 0 ? related : passages.filter(({ first_line }) => first_line === 1);
  const taken = within(args.max_tokens, wanted);
  if (taken.length === 0)
    throw permanentError(
      'no_evidence',
      `The project has no text file, or none that fits in ${args.max_tokens} tokens. Excluded files and those that git ignores do not count.`,
    );
  const excerpts = joined(taken);
  return {
    excerpts,
    hashes: Object.fromEntries(excerpts.map(({ file }) => [file, hashes.get(file) ?? ''])),
    left_out: wanted.length - taken.length,
    repository: await repositoryOf(context),
    repo: configuredRepo(context),
  };
}
