import type { ProjectContext } from './context.ts';

/** A place in the viewport, in CSS pixels. */
export type Point = { x: number; y: number };

export interface LiveTab {
  /** What `watch` and `input` take. It is never used for another page. */
  id: string;
  url: string;
  title: string;
}

/** The tab that an owner is working in. Its `id` changes when the owner goes to another tab. */
export interface LivePage extends LiveTab {
  /** The id of the run that has the page, or the name of a command. */
  owner: string;
  profile: string;
  /** All the owner's tabs in this profile, this one included. */
  tabs: LiveTab[];
  lastClick?: Point;
  /** A question of the page's that blocks all other input. */
  dialog?: { type: string; message: string };
}

export interface Visit {
  url: string;
  /** An ISO time. */
  at: string;
}

export interface LiveStatus {
  /** The pages that are open in this process. */
  pages: LivePage[];
  /** By profile, the last 50 of any process, newest first. */
  visits: Record<string, Visit[]>;
}

export interface LiveFrame {
  jpeg: Uint8Array;
  /** The size of the viewport, which input refers to. The image may be smaller. */
  width: number;
  height: number;
  lastClick?: Point;
}

export interface LiveWatcher {
  frame(frame: LiveFrame): void;
  /** The page has closed, and no more frames will come. */
  end(): void;
}

export type LiveInput =
  | ({
      type: 'mouse';
      action: 'click' | 'move' | 'down' | 'up';
      button?: 'left' | 'middle' | 'right';
      count?: number;
    } & Point)
  | ({ type: 'wheel'; dx: number; dy: number } & Point)
  /** `key` is a `KeyboardEvent.key`, or for `press` a chord such as `Control+A`. */
  | { type: 'key'; action: 'press' | 'down' | 'up'; key: string }
  /** Pasted or composed text. */
  | { type: 'text'; text: string }
  | { type: 'navigate'; url: string }
  | { type: 'reload' }
  | { type: 'back' }
  | { type: 'dialog'; accept: boolean; text?: string };

/** A family's pages, for a person to watch and operate. No call starts a program, and texts have their secrets masked. */
export interface Live {
  status(context: ProjectContext): Promise<LiveStatus>;
  /** Sends the last frame at once, then each new one. Gives the function that stops. An unknown page is a `Refusal`. */
  watch(page: string, watcher: LiveWatcher, context: ProjectContext): Promise<() => void>;
  /** Takes a `LiveInput` as it came from outside, and applies it in call order. What it cannot do is a `Refusal`. */
  input(page: string, input: unknown, context: ProjectContext): Promise<void>;
}
