import { isObject } from '../../values/json.ts';
import { navigate } from './router.ts';
import { remembered } from './state.ts';

const root = document.documentElement;
export const isEmbedded = window.parent !== window;
export const chosenTheme = remembered('theme');

/** Anything but `light` and `dark` follows the system. */
export function showTheme(theme: unknown): void {
  root.dataset.theme = theme === 'light' || theme === 'dark' ? theme : 'system';
}

function showVariables(variables: Record<string, unknown>): void {
  for (const name of [...root.style]) root.style.removeProperty(name);
  for (const [name, value] of Object.entries(variables))
    if (name.startsWith('--tg-') && typeof value === 'string') root.style.setProperty(name, value);
}

/** The policy's `frame-ancestors` has already decided who the parent may be. */
export function listenToParent(): void {
  addEventListener('message', ({ source, data }) => {
    if (source !== window.parent || !isObject(data as unknown)) return;
    if (data.type === 'tidegate:open' && typeof data.path === 'string') navigate(data.path, { replace: true });
    if (data.type !== 'tidegate:theme') return;
    showTheme(data.theme);
    showVariables(data.variables ?? {});
  });
  window.parent.postMessage({ type: 'tidegate:ready' }, '*');
}
