import { remembered, shared } from './state.ts';

export const session = remembered('session');
export const online = shared(true);
/** Fires the server's `run`, `delivery` and `reload`; `run ID` for one run; and `refresh` when anything may be new. */
export const news = new EventTarget();

const RECONNECT_MS = 1500;

export const announce = (kind: string): boolean => news.dispatchEvent(new Event(kind));

export async function request(path: string, init: RequestInit = {}, key = session.get()): Promise<Response> {
  const response = await fetch(path, { ...init, headers: { authorization: `Bearer ${key}` } }).catch(() => {
    throw new Error('The server cannot be reached.');
  });
  if (response.ok) return response;
  if (response.status === 401 && key === session.get()) session.set(null);
  const body = await response.json().catch(() => undefined);
  throw new Error(body?.error?.message ?? `The server answered ${response.status}.`);
}

export const get = async <T>(path: string): Promise<T> => (await request(path)).json();

export async function send<T>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  return (await request(path, { method, body: JSON.stringify(body), signal })).json();
}

/** One page of a list, and the path of the next. */
export async function getPage<T>(path: string): Promise<{ items: T[]; next?: string }> {
  const response = await request(path);
  return { items: await response.json(), next: /<(.*)>/.exec(response.headers.get('link') ?? '')?.[1] };
}

export async function signIn(token: string): Promise<void> {
  const response = await request('/api/session', { method: 'POST' }, token);
  session.set((await response.json()).key);
}

export async function signOut(): Promise<void> {
  await send('DELETE', '/api/session');
  session.set(null);
}

async function readEvents(signal: AbortSignal): Promise<void> {
  const { body } = await request('/api/events', { signal });
  online.set(true);
  announce('refresh');
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
    const events = (rest + chunk.value).split('\n\n');
    rest = events.pop() ?? '';
    for (const event of events) {
      const [, kind, data = ''] = /^event: (\w+)\ndata: (.*)/s.exec(event) ?? [];
      if (kind) announce(kind);
      if (kind === 'run') announce(`run ${JSON.parse(data).run}`);
    }
  }
}

/** `EventSource` cannot send a header, so the stream is read by hand. */
export async function followEvents(signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await readEvents(signal).catch(() => {});
    if (!signal.aborted) online.set(false);
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
