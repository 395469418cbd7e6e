import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { getPage } from '../api.ts';
import { useAction, useLoad } from '../hooks.ts';
import { withQuery } from '../router.ts';
import { Await, Notice } from './basics.tsx';
import { Icon } from './icon.tsx';
import { download } from './value.tsx';

type Line = { seq: number; path: string; stream: string; text: string };

const KEPT_LINES = 500;
const KEPT_CHARACTERS = 200_000;
const COLOURS = new RegExp(`${String.fromCharCode(27)}\\[[\\d;?]*[A-Za-z]`, 'g');

async function* pagesOf(run: string, step: string | undefined, after: number): AsyncGenerator<Line[]> {
  let path: string | undefined = withQuery(`/api/runs/${run}/logs`, { step, after, limit: 1000 });
  while (path) {
    const page: { items: Line[]; next?: string } = await getPage(path);
    yield page.items;
    path = page.next;
  }
}

const textOf = ({ text, stream }: Line): string => (stream === 'log' && !text.endsWith('\n') ? `${text}\n` : text);

/** Gives a function that reads on, and keeps only the end of the log. */
function tail(run: string, step: string | undefined) {
  let lines: Line[] = [];
  let [after, isCut] = [0, false];
  // The API also finds steps of this name elsewhere in the run, and later attempts.
  const isOwn = ({ path }: Line): boolean => step === undefined || `${path}/`.startsWith(`${step}/`);
  return async () => {
    for await (const page of pagesOf(run, step, after)) {
      after = page.at(-1)?.seq ?? after;
      const all = [...lines, ...page.filter(isOwn)];
      let room = KEPT_CHARACTERS;
      lines = [];
      for (const line of all.slice(-KEPT_LINES).reverse()) {
        if (room > 0) lines.unshift({ ...line, text: line.text.slice(-room) });
        room -= line.text.length;
      }
      isCut ||= room < 0 || lines.length < all.length;
    }
    return { lines, isCut };
  };
}

export function Logs({ run, step, isLive }: { run: string; step?: string; isLive: boolean }) {
  const loaded = useLoad(
    `${run} ${step}`,
    useMemo(() => tail(run, step), [run, step]),
    { everyMs: isLive ? 800 : undefined },
  );
  const saving = useAction();
  const box = useRef<HTMLPreElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [loaded.data]);
  const onScroll = ({
    currentTarget: { scrollHeight, scrollTop, clientHeight },
  }: {
    currentTarget: HTMLElement;
  }): void => {
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < 20;
  };
  const save = async (): Promise<void> => {
    const parts: string[] = [];
    for await (const page of pagesOf(run, step, 0)) parts.push(page.map(textOf).join(''));
    download(`${run}.log`, new Blob(parts));
  };
  return (
    <Await loaded={loaded}>
      {({ lines, isCut }) => (
        <>
          {lines.length === 0 ? (
            <span class="dim">None</span>
          ) : (
            <pre ref={box} class="log" onScroll={onScroll}>
              {lines.map((line, at) => (
                <span key={line.seq} class={line.stream}>
                  {line.path !== (lines[at - 1]?.path ?? step) && <b>{line.path}</b>}
                  {textOf(line).replace(COLOURS, '')}
                </span>
              ))}
            </pre>
          )}
          {isCut && (
            <button type="button" disabled={saving.busy} onClick={() => saving.run(save)}>
              <Icon name="download" /> This is the end. Download the whole log
            </button>
          )}
          <Notice>{saving.error}</Notice>
        </>
      )}
    </Await>
  );
}
