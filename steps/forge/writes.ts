// The steps that comment, label and open a pull request.
import { type Infer, type StepContext, StepError } from '../../engine/contract/index.ts';
import { repoUrl, targetUrl } from './address.ts';
import { connectRepo, connectTarget, writerOf } from './connect.ts';
import { ensure } from './ensure.ts';
import { hasStatus } from './errors.ts';
import { sameName } from './forges.ts';
import { take } from './lists.ts';
import { digest, isMarked, marker, withoutMarkers } from './markers.ts';
import { labelOf, noteOwn } from './own.ts';
import type { PullRequest } from './records.ts';
import { resolveRepo, resolveTarget } from './resolve.ts';
import { plainLine, sanitise, sanitiseTitle } from './sanitise.ts';
import { comesFrom } from './tracker.ts';
import type { commentInput, labelInput, openPrInput } from './write-steps.ts';

/** How many closed pull requests to look through, for one that this step opened before a crash. */
const RECENTLY_CLOSED = 50;

export async function comment(args: Infer<typeof commentInput>, context: StepContext) {
  const target = await connectTarget(args.target, context);
  const { client, kind, number } = target;
  const me = await writerOf(target);
  const key = digest(args.key ?? context.key);
  const body = await sanitise(args.body, target, { markers: [marker('comment', key)] }, context);
  const { id, url } = await ensure(context, async (write) => {
    const own = (await client.comments(kind, number)).find(
      (one) => sameName(one.author, me) && isMarked(one.body, 'comment', key),
    );
    if (own?.body.trim() === body.trim()) return own;
    return write(() => (own ? client.editComment(kind, number, own.id, body) : client.addComment(kind, number, body)));
  });
  return { id, url };
}

export async function previewComment(args: Infer<typeof commentInput>, context: StepContext): Promise<string> {
  const target = await resolveTarget(args.target, context);
  return `A comment on ${targetUrl(target)}:\n\n${withoutMarkers(await sanitise(args.body, target, { markers: [] }, context))}`;
}

export async function label(args: Infer<typeof labelInput>, context: StepContext) {
  const target = await connectTarget(args.target, context);
  const { client, kind, number } = target;
  await writerOf(target);
  const wanted = await Promise.all(args.add.map((name) => plainLine(name, context)));
  const has = (labels: readonly string[], name: string): boolean => labels.some((one) => sameName(one, name));
  const compare = async () => {
    const { labels } = await client[kind](number);
    return {
      labels,
      add: wanted.filter((name) => !has(labels, name)),
      remove: labels.filter((name) => has(args.remove, name) && !has(wanted, name)),
    };
  };
  return ensure(context, async (write) => {
    const { labels, add, remove } = await compare();
    if (add.length + remove.length === 0) return { labels };
    if (kind === 'issue' && add.length > 0) {
      const last = (await client.labelEvents(number)).at(-1)?.id ?? 0;
      for (const name of add) await noteOwn(labelOf(targetUrl(target), name), String(last), context);
    }
    await write(() => client.relabel(kind, number, add, remove));
    const after = await compare();
    if (after.add.length + after.remove.length === 0) return { labels: after.labels };
    // GitLab answers 200 to someone who may edit the issue but not its labels.
    throw new StepError(
      'forbidden',
      `${targetUrl(target)} did not take the labels. Check that the token may change them.`,
    );
  });
}

export async function openPr(args: Infer<typeof openPrInput>, context: StepContext) {
  const repo = await connectRepo(args.repo, context);
  const { client } = repo;
  const me = await writerOf(repo);
  const { head, draft } = args;
  const key = digest(context.key);
  const base = args.base || (await client.repo()).default_branch;
  const title = await sanitiseTitle(args.title, repo, context);
  const body = await sanitise(args.body, repo, { markers: [marker('pr', key)] }, context);
  const isThisOne = (pr: PullRequest): boolean => sameName(pr.author, me) && isMarked(pr.body, 'pr', key);
  async function existing(): Promise<PullRequest | undefined> {
    const [open] = await take(client.prs({ state: 'open', head }), undefined, comesFrom(head));
    const [closed] = context.memo.get() ? await take(client.prs({ state: 'closed', head }), RECENTLY_CLOSED) : [[]];
    return open.find((pr) => pr.base_branch === base) ?? closed.find(isThisOne);
  }
  const pr = await ensure(
    context,
    async (write) => (await existing()) ?? write(() => client.openPr({ head, base, title, body, draft })),
  ).catch(async (error: unknown) => {
    // Someone else may have opened it in between.
    const theirs = hasStatus(error, 409, 422) ? await existing() : undefined;
    if (!theirs) throw error;
    return theirs;
  });
  return { url: pr.url, number: pr.number, created: isThisOne(pr) };
}

export async function previewPr(args: Infer<typeof openPrInput>, context: StepContext): Promise<string> {
  const repo = await resolveRepo(args.repo, context);
  const body = withoutMarkers(await sanitise(args.body, repo, { markers: [] }, context));
  return `A pull request from ${args.head} in ${repoUrl(repo)}:\n\n${await sanitiseTitle(args.title, repo, context)}\n\n${body}`;
}
