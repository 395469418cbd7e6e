// The one vocabulary. Each forge's folder fills it in, and keeps that forge's quirks to itself.
import type { Kind } from './address.ts';
import type { Comment, Issue, PullRequest, RepoRecord } from './records.ts';

export type Permission = 'admin' | 'write' | 'read' | 'none';
type Sort = 'best-match' | 'stars' | 'updated';

export interface Filter {
  state: 'open' | 'closed' | 'all';
  /** Stops at those that last changed before this time. */
  since?: string;
  /** Hints that save requests. The caller still checks them. */
  labels?: readonly string[];
  head?: string;
}

export interface LabelEvent {
  id: number;
  label: string;
  added: boolean;
  actor: string;
  at: string;
}

export interface FileChange {
  path: string;
  oldPath: string;
  status: 'added' | 'modified' | 'removed';
  /** Its hunks. Empty for a rename or a change of mode, and absent if the forge withholds them. */
  patch?: string;
}

export interface Changes {
  files: FileChange[];
  /** Whether the pull request has files that the forge does not list. */
  isCut: boolean;
  mergeBase(): Promise<string>;
}

/** A comment on a line of the new file. `oldLine` is there if the line did not change. */
export interface Inline {
  path: string;
  oldPath: string;
  line: number;
  oldLine?: number;
  body: string;
}

/** Something that our own account wrote on a pull request. */
export interface Note {
  body: string;
  url: string;
  at: string;
  path?: string;
  /** The id of the unpublished review that it is part of. */
  draft?: number;
}

export interface TreeFile {
  path: string;
  size: number;
  /** Git's id for its content. */
  id: string;
}

export interface CodeClient {
  repo(): Promise<RepoRecord>;
  /** The commit that a ref names, or with an empty ref the default branch. */
  commit(ref: string): Promise<string | undefined>;
  /** The file's first bytes: at least `cap` of them, if it has that many. */
  bytes(path: string, commit: string, cap: number): Promise<Buffer | undefined>;
  /** Whole files in one request, which needs a login. Any of them may be missing from the answer. */
  several?(paths: readonly string[], commit: string): Promise<Map<string, Buffer>>;
  readmePath(commit: string): Promise<string | undefined>;
  /** The files below a folder, with their paths from the root. */
  tree(commit: string, folder: string): AsyncIterable<TreeFile>;
  branches(): AsyncIterable<{ name: string; commit: string }>;
  search(
    query: string,
    sort: Sort,
    page: number,
    size: number,
  ): Promise<{ repos: RepoRecord[]; total: number; incomplete: boolean }>;
}

export interface TrackerClient {
  /** The login that our token acts as. */
  login(): Promise<string>;
  permission(login: string): Promise<Permission>;
  /** Whether `@name` means one person. GitLab writes a group in the same way. */
  isPerson(name: string): Promise<boolean>;
  issues(filter: Filter): AsyncIterable<Issue>;
  issue(number: number): Promise<Issue>;
  comments(kind: Kind, number: number): Promise<Comment[]>;
  addComment(kind: Kind, number: number, body: string): Promise<Comment>;
  editComment(kind: Kind, number: number, id: number, body: string): Promise<Comment>;
  /** Oldest first. */
  labelEvents(issue: number): Promise<LabelEvent[]>;
  relabel(kind: Kind, number: number, add: string[], remove: string[]): Promise<void>;
}

/** A forge takes a review either whole, or a thread at a time. */
export type Reviewing =
  | {
      by: 'review';
      submit(number: number, commit: string, body: string, comments: Inline[]): Promise<string>;
      discard(number: number, draft: number): Promise<void>;
    }
  | { by: 'thread'; start(pr: PullRequest, comment: Inline): Promise<string> };

export interface PullClient {
  prs(filter: Filter): AsyncIterable<PullRequest>;
  pr(number: number): Promise<PullRequest>;
  openPr(request: { head: string; base: string; title: string; body: string; draft: boolean }): Promise<PullRequest>;
  /** Undefined until the forge has the diff of this head. With `only`, the list may end once it has those. */
  changes(pr: PullRequest, only?: readonly string[]): Promise<Changes | undefined>;
  notes(number: number, login: string): Promise<Note[]>;
  reviewing: Reviewing;
}

export type Client = CodeClient & TrackerClient & PullClient;
