import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../values/errors.ts';
import { get, news } from './api.ts';
import { visible } from './state.ts';

/** However many events come, a view asks no more often than this. */
const QUIET_MS = 300;

export type Loaded<T> = { data?: T; error?: string };

export interface Refresh {
  /** The kinds of news after which to load again. */
  on?: readonly string[];
  everyMs?: number;
  /** Loads again when this changes, and meanwhile keeps what it has. */
  version?: unknown;
}

/** Keeps what `load` gives up to date. Loads never overlap, and nothing loaded for one `key` is shown for another. */
export function useLoad<T>(
  key: string,
  load: () => Promise<T>,
  { on = [], everyMs, version }: Refresh = {},
): Loaded<T> {
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  const latest = useRef({ load, ask() {} });
  latest.current.load = load;
  useEffect(() => {
    const ended = new AbortController();
    const { signal } = ended;
    let [isBusy, isWanted] = [false, false];
    const ask = async (): Promise<void> => {
      isWanted = true;
      if (isBusy) return;
      for (isBusy = true; isWanted && !signal.aborted; await new Promise((resolve) => setTimeout(resolve, QUIET_MS))) {
        isWanted = false;
        const result = await latest.current.load().then(
          (data) => ({ data, error: undefined }),
          (error) => ({ error: messageOf(error) }),
        );
        if (!signal.aborted) setState((former) => ({ ...(former.key === key && former), ...result, key }));
      }
      isBusy = false;
    };
    latest.current.ask = ask;
    for (const kind of ['refresh', ...on]) news.addEventListener(kind, ask, { signal });
    return () => ended.abort();
  }, [key]);
  useEffect(() => {
    latest.current.ask();
    const timer = everyMs && setInterval(() => visible.get() && latest.current.ask(), everyMs);
    return () => clearInterval(timer);
  }, [key, version, everyMs]);
  return state.key === key ? state : {};
}

export const useApi = <T>(path: string, refresh?: Refresh): Loaded<T> => useLoad(path, () => get<T>(path), refresh);

/** Something that a person sets off, with its progress and its failure. */
export function useAction() {
  const [state, setState] = useState<{ busy: boolean; error?: string }>({ busy: false });
  const isBusy = useRef(false);
  const run = async (work: () => Promise<unknown>): Promise<void> => {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ busy: true });
    const error = await work().then(() => undefined, messageOf);
    isBusy.current = false;
    setState({ busy: false, error });
  };
  return { ...state, run };
}

export function useNow(everyMs: number | undefined): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = everyMs && setInterval(() => tick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}
