import type { Infer, StepContext } from '../../../engine/contract/index.ts';
import type { Inline, Note, Reviewing } from '../client.ts';
import { connectTarget, writerOf } from '../connect.ts';
import { ensure, type Write } from '../ensure.ts';
import { hasStatus, unless } from '../errors.ts';
import { digest, isMarked, withoutMarkers } from '../markers.ts';
import type { reviewOutput } from '../review-steps.ts';
import { type Arguments, type Draft, draftFor, inlineText, newFindings, type Placed, summaryText } from './draft.ts';
import { type History, historyOf } from './history.ts';

type Output = Infer<typeof reviewOutput>;
type Posted = Pick<Output, 'url' | 'inline'>;

interface Posting {
  draft: Draft;
  findings: Placed[];
  write: Write;
  context: StepContext;
}

const NOTHING: Output = { posted: false, url: '', findings: 0, inline: 0 };

const keyOf = (args: Arguments, context: StepContext): string =>
  digest(args.key ?? `${context.run.workflow} ${context.path}`);

async function inlineOf(finding: Placed, { draft, context }: Posting): Promise<Inline[]> {
  return finding.anchor ? [{ ...finding.anchor, body: await inlineText(draft, finding, context) }] : [];
}

async function asComment(loose: Placed[], { draft, findings, write, context }: Posting): Promise<Posted> {
  const body = await summaryText(draft, loose, context);
  const { url } = await write(() => draft.repo.client.addComment('pr', draft.pr.number, body));
  return { url, inline: findings.length - loose.length };
}

/** The summary goes last, since its marker says that the review is complete. One refused line stops no other. */
async function byThread(
  { start }: Extract<Reviewing, { by: 'thread' }>,
  history: History,
  posting: Posting,
): Promise<Posted> {
  const { draft, findings, write } = posting;
  const loose: Placed[] = [];
  for (const finding of findings) {
    if (history.findings.some(({ id }) => id === finding.id)) continue;
    const [inline] = await inlineOf(finding, posting);
    const starting = inline && write(() => start(draft.pr, inline));
    if (!starting || !(await unless([400, 409, 422], starting))) loose.push(finding);
  }
  return asComment(loose, posting);
}

async function asWhole(
  { submit, discard }: Extract<Reviewing, { by: 'review' }>,
  notes: Note[],
  posting: Posting,
): Promise<Posted> {
  const { draft, findings, write, context } = posting;
  const { number } = draft.pr;
  // An unpublished review makes GitHub refuse ours, and Gitea publish it with ours. A person's is left alone.
  const unpublished = notes.filter((note) => note.draft !== undefined);
  const leftover = unpublished[0]?.draft;
  if (leftover !== undefined) {
    const written = unpublished.filter(({ body }) => body.trim() !== '');
    if (written.length === 0 || !written.every(({ body }) => isMarked(body))) return asComment(findings, posting);
    await write(() => discard(number, leftover));
  }
  const inline = (await Promise.all(findings.map((finding) => inlineOf(finding, posting)))).flat();
  const send = async (comments: Inline[]): Promise<Posted> => {
    const body = await summaryText(
      draft,
      comments.length > 0 ? findings.filter(({ anchor }) => !anchor) : findings,
      context,
    );
    return { url: await write(() => submit(number, draft.commit, body, comments)), inline: comments.length };
  };
  // A 422 stores nothing, and does not say which line it means. Without any, it means the commit, as after a force-push.
  for (const comments of inline.length > 0 ? [inline, []] : [[]]) {
    try {
      return await send(comments);
    } catch (error) {
      if (!hasStatus(error, 422)) throw error;
      context.log(error.message);
    }
  }
  return asComment(findings, posting);
}

function alreadyPosted({ reviews, findings }: History, commit: string): Output | undefined {
  const review = reviews.find((one) => one.commit === commit);
  const its = findings.filter((one) => one.commit === commit);
  return (
    review && {
      posted: true,
      url: review.note.url,
      findings: its.length,
      inline: its.filter(({ note }) => note.path).length,
    }
  );
}

export async function postReview(args: Arguments, context: StepContext): Promise<Output> {
  if (args.findings.length === 0 && !args.summary.trim()) return NOTHING;
  const target = await connectTarget(args.pr, context, 'pr');
  const { client, number } = target;
  const me = await writerOf(target);
  // A push between a crash and the resume must not turn this into the review of another commit.
  const pin = context.runMemo(`forge.review ${context.key}`);
  const pinned = pin.get();
  const draft = await draftFor(
    { ...args, commit: typeof pinned === 'string' ? pinned : args.commit },
    target,
    keyOf(args, context),
    context,
  );
  if (!args.commit) await pin.set(draft.commit);
  return ensure(context, async (write) => {
    const notes = await client.notes(number, me);
    const history = historyOf(notes, draft.key);
    const earlier = alreadyPosted(history, draft.commit);
    if (earlier) return earlier;
    const findings = newFindings(draft, history);
    if (findings.length === 0 && !args.summary.trim()) return NOTHING;
    const posting = { draft, findings, write, context };
    const { reviewing } = client;
    const posted = await (reviewing.by === 'thread'
      ? byThread(reviewing, history, posting)
      : asWhole(reviewing, notes, posting));
    return { posted: true, findings: findings.length, ...posted };
  });
}

export async function previewReview(args: Arguments, context: StepContext): Promise<string> {
  const target = await connectTarget(args.pr, context, 'pr');
  const draft = await draftFor(args, target, keyOf(args, context), context);
  const me = await target.me();
  const history = historyOf(me ? await target.client.notes(target.number, me) : [], draft.key);
  const findings = newFindings(draft, history);
  if (alreadyPosted(history, draft.commit)) return 'Nothing, since this commit has its review.';
  if (findings.length === 0 && !args.summary.trim()) return 'Nothing, since there is no new finding.';
  const summary = await summaryText(
    draft,
    findings.filter(({ anchor }) => !anchor),
    context,
  );
  const inline = findings
    .filter(({ anchor }) => anchor)
    .map(async (one) => `${one.path}:${one.line}\n${await inlineText(draft, one, context)}`);
  return [`A review of ${draft.pr.url}:`, summary, ...(await Promise.all(inline))].map(withoutMarkers).join('\n\n');
}
