import { type ReactElement, useEffect, useRef, useState } from 'react';
import { messageOf } from '../../engine/values/errors.ts';
import { request } from './api.ts';

/** The engine may have been restarted on another port. */
const LOOK_MS = 3000;

const ALIASES = {
  bg: 'bg-base',
  surface: 'bg-layer-1',
  border: 'border-l2',
  text: 'label-primary',
  muted: 'label-secondary',
  accent: 'button-primary-fill',
  'on-accent': 'label-primary-foreground',
  ok: 'state-success-primary',
  warn: 'state-warn-primary',
  error: 'state-error-primary',
};

const themeName = (): string => (document.body.hasAttribute('data-ds-dark-theme') ? 'dark' : 'light');

function themeMessage(): object {
  const style = getComputedStyle(document.body);
  const colours = Object.entries(ALIASES).map(([name, alias]) => [
    `--tg-${name}`,
    style.getPropertyValue(`--dsw-alias-${alias}`).trim(),
  ]);
  const variables = { ...Object.fromEntries(colours.filter(([, value]) => value)), '--tg-font': style.fontFamily };
  return { type: 'tidegate:theme', theme: themeName(), variables };
}

function useServer(session: string | undefined): { url?: string; token?: string; problem?: string } {
  const [server, setServer] = useState({});
  useEffect(() => {
    let isShown = true;
    const look = (): Promise<unknown> =>
      request('console', session)
        .catch((error) => ({ problem: messageOf(error) }))
        .then((found) => isShown && setServer(found));
    void look();
    const timer = setInterval(look, LOOK_MS);
    return () => {
      isShown = false;
      clearInterval(timer);
    };
  }, [session]);
  return server;
}

/** With `isUsers`, it is in the console of the user's own folder, where webhooks and MCP clients start their runs. */
export type View = { path: string; isUsers?: boolean };

function Frame({ url, token, view }: { url: string; token: string; view: View }): ReactElement {
  const frame = useRef<HTMLIFrameElement>(null);
  const [src] = useState(
    () =>
      `${url}${view.path}${view.path.includes('?') ? '&' : '?'}${new URLSearchParams({ theme: themeName(), token })}`,
  );
  const [loads, setLoads] = useState(0);
  const opened = useRef(view);
  useEffect(() => {
    const onMessage = ({ source, data }: MessageEvent): void => {
      if (source === frame.current?.contentWindow && data?.type === 'tidegate:ready') setLoads((count) => count + 1);
    };
    addEventListener('message', onMessage);
    return () => removeEventListener('message', onMessage);
  }, []);
  useEffect(() => {
    if (loads === 0) return undefined;
    const send = (message: object): void => frame.current?.contentWindow?.postMessage(message, url);
    const observer = new MutationObserver(() => send(themeMessage()));
    observer.observe(document.body, { attributes: true });
    send(themeMessage());
    if (view !== opened.current) send({ type: 'tidegate:open', path: view.path });
    opened.current = view;
    return () => observer.disconnect();
  }, [loads, view, url]);
  return <iframe ref={frame} title="Tidegate console" src={src} allow="clipboard-write" />;
}

/** The console of a session's workspace, in DSH's colours. */
export function Console({ session, view }: { session?: string; view: View }): ReactElement {
  const { url, token, problem } = useServer(session);
  return url && token ? <Frame key={url} url={url} token={token} view={view} /> : <pre>{problem ?? 'Starting…'}</pre>;
}
