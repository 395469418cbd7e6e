import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { brief, type Infer, type StepContext } from '../../engine/contract/index.ts';
import type { Citation, Proposal } from './contracts.ts';
import { matcherOf, projectFiles, readSource, tidyPath } from './project-files.ts';
import type { adoptInput, adoptOutput } from './schemas.ts';

type Input = Infer<typeof adoptInput>;
type Output = Infer<typeof adoptOutput>;
type Accepted = Output['accepted'][number];
type Anchor = Accepted['local_evidence'][number];
type Verdict = { kind: 'rejected' | 'deferred'; reason: string } | { kind: 'accepted'; anchors: Anchor[] };

const NAME = /[\p{L}\p{N}_$]+/gu;
/** Windows drops the dots and spaces at the end of a name. */
const NO_NAME = /^(\.git)?[. ]*$/i;
/** A shorter quote, such as a brace, would be found in any file. */
const SHORTEST_QUOTE = 5;

/** The line at which a quote starts. White space does not count, since a chat reflows it. */
function lineOf(quote: string, text: string): number | undefined {
  const lines = text.split('\n').map((line) => line.replace(/\s/g, ''));
  let left = lines.join('').indexOf(quote.replace(/\s/g, ''));
  if (left < 0) return undefined;
  return (
    1 +
    lines.findIndex((line) => {
      left -= line.length;
      return left < 0;
    })
  );
}

/** `Cart.total()` is there if both of its names are. */
function hasSymbol(symbol: string, text: string): boolean {
  const present = new Set(text.match(NAME));
  return symbol.match(NAME)?.every((name) => present.has(name)) ?? false;
}

/** The anchor, or why the project contradicts the citation. Only a listed file is opened, whatever the answer names. */
function reopen(citation: Citation, files: ReadonlySet<string>, context: StepContext): Anchor | string {
  const { symbol, quote } = citation;
  const file = tidyPath(citation.file);
  const source = files.has(file) ? readSource(file, context) : undefined;
  if (!source) return `${brief(file, 200)} is no source file of the project.`;
  if (!hasSymbol(symbol, source.text)) return `${file} has no symbol ${brief(symbol)}.`;
  if (quote.replace(/\s/g, '').length < SHORTEST_QUOTE)
    return `The quote ${brief(quote)} is too short to prove anything.`;
  const line = lineOf(quote, source.text);
  return line ? { file, symbol, line, sha256: source.sha256 } : `${file} does not contain ${brief(quote)}.`;
}

function creationProblem(file: string, { projectDir }: StepContext): string | undefined {
  const parts = file.split('/');
  if (/[:\p{Cc}]/u.test(file) || parts.some((part) => NO_NAME.test(part)))
    return `${brief(file, 200)} is no path inside the project.`;
  for (let depth = 1; depth <= parts.length; depth++) {
    const found = lstatSync(join(projectDir, ...parts.slice(0, depth).map((part) => part.slice(0, 80))), {
      throwIfNoEntry: false,
    });
    if (!found) return undefined;
    if (!found.isDirectory()) break;
  }
  return `${file} cannot be created: it exists, or a file or a link is in its way.`;
}

function judge(proposal: Proposal, args: Input, files: ReadonlySet<string>, context: StepContext): Verdict {
  const reopened = proposal.cites.map((citation) => reopen(citation, files, context));
  const cited = proposal.cites.map(({ file }) => tidyPath(file));
  const creates = proposal.creates.map(tidyPath);
  const changed = cited.find(
    (file) => Object.hasOwn(args.hashes, file) && args.hashes[file] !== readSource(file, context)?.sha256,
  );
  if (changed) return { kind: 'deferred', reason: `${changed} has changed since the packet was made.` };
  const problem = [...reopened, ...creates.map((file) => creationProblem(file, context))].find(
    (one) => typeof one === 'string',
  );
  if (problem) return { kind: 'rejected', reason: problem };
  const isGuarded = matcherOf([...args.protected, ...args.exclude]);
  const guarded = [...cited, ...creates].find((file) => isGuarded(file));
  if (guarded) return { kind: 'deferred', reason: `${guarded} is protected, so a person has to make this change.` };
  if (proposal.needs_decision) return { kind: 'deferred', reason: 'It needs a decision of yours.' };
  return { kind: 'accepted', anchors: reopened.filter((one) => typeof one !== 'string') };
}

/** Two answers that change the same place are alternatives, and applying both would do the work twice. */
function rivalOf(anchors: readonly Anchor[], label: string, accepted: readonly Accepted[]): Accepted | undefined {
  const isSame = (a: Anchor, b: Anchor): boolean => a.file === b.file && (a.symbol === b.symbol || a.line === b.line);
  return accepted.find(
    (other) => other.answer !== label && other.local_evidence.some((a) => anchors.some((b) => isSame(a, b))),
  );
}

export async function adopt(args: Input, context: StepContext): Promise<Output> {
  const isExcluded = matcherOf(args.exclude);
  const files = new Set((await projectFiles(context)).filter((file) => !isExcluded(file)));
  const output: Output = { accepted: [], rejected: [], deferred: [] };
  const proposals = args.results.flatMap(({ label, result }) => result.proposals.map((one) => ({ label, one })));
  for (const [index, { label, one }] of proposals.entries()) {
    const head = { id: `P${index + 1}`, answer: label, title: one.title, change: one.change };
    const verdict = judge(one, args, files, context);
    if (verdict.kind !== 'accepted') {
      output[verdict.kind].push({ ...head, reason: verdict.reason });
      continue;
    }
    const rival = rivalOf(verdict.anchors, label, output.accepted);
    if (rival) output.deferred.push({ ...head, reason: `${rival.id} of ${rival.answer} changes the same place.` });
    else output.accepted.push({ ...head, local_evidence: verdict.anchors, creates: one.creates.map(tidyPath) });
  }
  return output;
}
