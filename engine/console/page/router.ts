import { shared } from './state.ts';

export const address = shared(new URL(location.href));
addEventListener('popstate', () => address.set(new URL(location.href)));

export function navigate(to: string, { replace = false } = {}): void {
  const url = new URL(to, location.href);
  if (url.origin !== location.origin) return;
  if (address.get().searchParams.get('nav') === '0') url.searchParams.set('nav', '0');
  history[replace ? 'replaceState' : 'pushState'](null, '', url);
  address.set(url);
}

/** The path with those of the parameters that have a value. */
export function withQuery(path: string, values: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function setQuery(values: Record<string, string | undefined>): void {
  const { pathname, searchParams } = address.get();
  navigate(withQuery(pathname, { ...Object.fromEntries(searchParams), ...values }), { replace: true });
}

export const workflowPath = (name: string): string => `/workflows/${encodeURIComponent(name)}`;

document.addEventListener('click', (event) => {
  const link = event.target instanceof Element ? event.target.closest('a[href^="/"]') : null;
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(link.getAttribute('href') ?? '/');
});
