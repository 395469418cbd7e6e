// Works out where each finding goes, and words the review.
import { canonical, type Infer, type StepContext } from '../../../engine/contract/index.ts';
import { fileUrl } from '../address.ts';
import type { FileChange, Inline } from '../client.ts';
import type { Connection } from '../connect.ts';
import { contentOf } from '../content.ts';
import { LARGEST_FILE } from '../diff/contents.ts';
import { linesOf, rowsOf } from '../diff/rows.ts';
import { snapshot } from '../diff/snapshot.ts';
import { digest } from '../markers.ts';
import type { PullRequest } from '../records.ts';
import type { reviewInput } from '../review-steps.ts';
import { sanitise } from '../sanitise.ts';
import { findingMarker, type History, reviewMarker } from './history.ts';

export type Arguments = Infer<typeof reviewInput>;
type Finding = Arguments['findings'][number];

export interface Placed extends Finding {
  /** The digest of its code, then a dot and its place among the findings on that same line. */
  id: string;
  anchor?: Omit<Inline, 'body'>;
}

export interface Draft {
  args: Arguments;
  repo: Connection;
  pr: PullRequest;
  commit: string;
  key: string;
  findings: Placed[];
}

const codeOf = (id: string): string => id.replace(/\..*/, '');

/** Names a finding by its code and not by its line's number, which the next push may change. */
function fingerprint({ path, line, title }: Finding, lines: readonly string[]): string {
  const code = lines[line - 1]?.trim();
  if (code === undefined) return digest(canonical([path, title]));
  return digest(canonical([path, code, lines.slice(0, line - 1).filter((other) => other.trim() === code).length]));
}

/** Models write a path as a diff shows it, or as a shell would. */
function fileFor(path: string, files: readonly FileChange[]): FileChange | undefined {
  const bare = path
    .trim()
    .replaceAll('\\', '/')
    .replace(/^(\.?\/|[ab]\/)/, '');
  return files.find((file) => file.path === path) ?? files.find((file) => file.path === bare);
}

async function placeIn(
  file: FileChange | undefined,
  findings: Finding[],
  draft: Omit<Draft, 'findings'>,
): Promise<Map<Finding, Placed>> {
  const { repo, commit, pr } = draft;
  const read = async (at: string) => file && (await contentOf(repo, file.path, at, LARGEST_FILE));
  const content = await read(commit);
  // The forge's diff is that of the newest commit, and holds for an older one only where the file is the same.
  const isCurrent =
    commit === pr.head || (content?.truncated === false && content.text === (await read(pr.head))?.text);
  const rows = new Map(
    rowsOf(isCurrent ? (file?.patch ?? '') : '').flatMap((row) => (row.sign === '-' ? [] : [[row.line, row]])),
  );
  const lines = linesOf(content?.text ?? '');
  return new Map(
    findings.map((given) => {
      const finding = { ...given, path: file?.path ?? given.path };
      const row = rows.get(finding.line);
      const anchor = file &&
        row && {
          path: file.path,
          oldPath: file.oldPath,
          line: row.line,
          oldLine: row.sign === ' ' ? row.oldLine : undefined,
        };
      return [given, { ...finding, anchor, id: fingerprint(finding, lines) }];
    }),
  );
}

export async function draftFor(
  args: Arguments,
  repo: Connection & { number: number },
  key: string,
  context: StepContext,
): Promise<Draft> {
  const { pr, changes } = await snapshot(
    repo.client,
    repo.number,
    context,
    args.findings.map(({ path }) => path),
  );
  const draft = { args, repo, pr, key, commit: args.commit ?? pr.head };
  const placed = new Map<Finding, Placed>();
  for (const path of new Set(args.findings.map((finding) => finding.path))) {
    const here = args.findings.filter((finding) => finding.path === path);
    for (const [given, one] of await placeIn(fileFor(path, changes.files), here, draft)) placed.set(given, one);
  }
  const findings: Placed[] = [];
  for (const one of args.findings.flatMap((given) => placed.get(given) ?? [])) {
    const beside = findings.filter(({ id }) => codeOf(id) === one.id);
    if (!beside.some(({ title }) => title === one.title)) findings.push({ ...one, id: `${one.id}.${beside.length}` });
  }
  return { ...draft, findings };
}

/** The findings that no review of another commit has raised, whether or not someone has resolved it since. */
export function newFindings({ findings, commit, args }: Draft, history: History): Placed[] {
  const raised = new Set(history.findings.filter((one) => one.commit !== commit).map(({ id }) => codeOf(id)));
  return findings.filter(({ id }) => !raised.has(codeOf(id))).slice(0, args.limit);
}

function worded({ title, severity, body }: Placed, place = ''): string {
  return `**${title.replace(/\s+/g, ' ').trim()}**${severity ? ` (${severity})` : ''}${place}\n\n${body}`;
}

export function inlineText({ repo, key, commit }: Draft, finding: Placed, context: StepContext): Promise<string> {
  return sanitise(
    worded(finding),
    repo,
    { markers: [findingMarker(key, commit, finding.id)], isStrict: true },
    context,
  );
}

/** `loose` are the findings that do not stand at their line. */
export function summaryText(draft: Draft, loose: readonly Placed[], context: StepContext): Promise<string> {
  const { args, repo, key, commit, pr } = draft;
  const link = ({ path, line }: Placed): string =>
    ` at [\`${path.replace(/[`\s]/g, ' ')}:${line}\`](${fileUrl(repo, commit, path)}#L${line})`;
  const parts = [
    args.summary.trim() || `Reviewed ${commit.slice(0, 10)}.`,
    ...loose.map((one) => worded(one, link(one))),
    args.footer,
  ];
  const markers = [...loose.map(({ id }) => findingMarker(key, commit, id)), reviewMarker(key, commit, pr.base_branch)];
  return sanitise(parts.filter(Boolean), repo, { markers, isStrict: true }, context);
}
