import { useEffect, useState } from 'preact/hooks';

/** A value that several parts of the page share. */
export function shared<T>(value: T) {
  const listeners = new Set<(value: T) => void>();
  return {
    get: (): T => value,
    set(next: T): void {
      value = next;
      for (const listener of listeners) listener(next);
    },
    use(): T {
      const [, show] = useState(value);
      useEffect(() => {
        listeners.add(show);
        show(value);
        return () => void listeners.delete(show);
      }, []);
      return value;
    },
  };
}

/** A shared text that outlasts a reload. A frame may be denied storage, and then it lasts as long as the page. */
export function remembered(name: string) {
  const key = `tidegate.${name}`;
  const stored = <T>(use: (storage: Storage) => T): T | null => {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  };
  const state = shared(stored((storage) => storage.getItem(key)));
  addEventListener('storage', (event) => event.key === key && state.set(event.newValue));
  return {
    ...state,
    set(value: string | null): void {
      stored((storage) => (value === null ? storage.removeItem(key) : storage.setItem(key, value)));
      state.set(value);
    },
  };
}

/** A hidden tab holds no connection: a browser allows only six to one server. */
export const visible = shared(!document.hidden);
document.addEventListener('visibilitychange', () => visible.set(!document.hidden));
