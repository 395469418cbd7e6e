import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { session } from '../api.ts';
import { visible } from '../state.ts';
import type { LiveFrame, LiveInput, LivePage } from '../types.ts';

const RECONNECT_MS = 1500;

type Heading = Omit<LiveFrame, 'jpeg'>;
export type Cast = ReturnType<typeof useCast>;

async function paint(canvas: HTMLCanvasElement, data: ArrayBuffer): Promise<Heading> {
  const start = 4 + new DataView(data).getUint32(0);
  const heading: Heading = JSON.parse(new TextDecoder().decode(data.slice(4, start)));
  // A canvas that CSS shrinks looks jagged, so the picture is scaled while it is decoded.
  const resizeWidth = Math.ceil(Math.min(heading.width, canvas.clientWidth * devicePixelRatio || Infinity));
  const jpeg = new Blob([data.slice(start)], { type: 'image/jpeg' });
  const image = await createImageBitmap(jpeg, { resizeWidth, resizeQuality: 'high' });
  Object.assign(canvas, { width: image.width, height: image.height });
  canvas.getContext('bitmaprenderer')?.transferFromImageBitmap(image);
  return heading;
}

/** Paints the newest frame that it was given, one at a time, and again when the canvas changes size. */
function painter(canvas: HTMLCanvasElement, onPainted: (frame: Heading) => void) {
  let newest: ArrayBuffer | undefined;
  let [isStale, isPainting] = [false, false];
  const show = async (data = newest): Promise<void> => {
    [newest, isStale] = [data, true];
    while (newest && isStale && !isPainting) {
      [isStale, isPainting] = [false, true];
      await paint(canvas, newest)
        .then(onPainted)
        .finally(() => (isPainting = false));
    }
  };
  const observer = new ResizeObserver(() => show());
  observer.observe(canvas);
  return { show, close: () => observer.disconnect() };
}

/** Draws a page's frames on a canvas, for as long as this tab is in sight. */
export function useCast(page: string) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const socket = useRef<WebSocket | undefined>(undefined);
  const [frame, setFrame] = useState<Heading>();
  const [error, setError] = useState<string>();
  const [attempt, setAttempt] = useState(0);
  const isVisible = visible.use();
  useEffect(() => {
    if (!isVisible || !canvas.current) return undefined;
    const url = `${location.origin.replace('http', 'ws')}/api/live/${encodeURIComponent(page)}`;
    const own = Object.assign(new WebSocket(url, ['tidegate', `bearer.${session.get()}`]), {
      binaryType: 'arraybuffer',
    });
    const picture = painter(canvas.current, (painted) => own.readyState === WebSocket.OPEN && setFrame(painted));
    let timer = 0;
    socket.current = own;
    own.onmessage = ({ data }) => (typeof data === 'string' ? setError(JSON.parse(data).error) : picture.show(data));
    own.onclose = () => {
      setFrame(undefined);
      timer = window.setTimeout(() => setAttempt(attempt + 1), RECONNECT_MS);
    };
    return () => {
      clearTimeout(timer);
      picture.close();
      Object.assign(own, { onclose: null, onmessage: null }).close();
    };
  }, [page, isVisible, attempt]);
  const send = (input: LiveInput): void => {
    if (input.type !== 'mouse' || input.action === 'down') setError(undefined);
    if (socket.current?.readyState === WebSocket.OPEN) socket.current.send(JSON.stringify(input));
    else setError('The page is not connected.');
  };
  return { canvas, frame, error, send };
}

export function Screen({ cast, children }: { cast: Cast; children?: ComponentChildren }) {
  return (
    <span class="screen">
      <canvas ref={cast.canvas} width={1280} height={720} role="img" aria-label="The live page" />
      {!cast.frame && <span class="veil">Connecting…</span>}
      {children}
    </span>
  );
}

export function Thumbnail({ page }: { page: LivePage }) {
  return (
    <a class="thumbnail" href={`/browser?page=${encodeURIComponent(page.id)}`} title="Enlarge">
      <Screen cast={useCast(page.id)} />
      <span class="caption">
        <strong>{page.title || 'Untitled'}</strong>
        <small>{page.url}</small>
      </span>
    </a>
  );
}
