import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { member } from '../../../values/json.ts';
import { dateTime, fromNow, words } from '../format.ts';
import { type Loaded, useNow } from '../hooks.ts';
import { Icon, isIcon } from './icon.tsx';

type Parent = { children?: ComponentChildren };
export type Tone = 'ok' | 'warn' | 'error' | 'accent' | 'muted';

const TONES: Record<string, Tone> = {
  succeeded: 'ok',
  failed: 'error',
  refused: 'error',
  running: 'accent',
  waiting: 'warn',
  missed: 'warn',
};

export const toneOf = (status: string): Tone => member(TONES, status) ?? 'muted';

export const Badge = ({ tone = 'muted', children }: Parent & { tone?: Tone }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export function Mark({ status }: { status: string }) {
  return (
    <span class={`mark ${toneOf(status)}`} role="img" aria-label={status} title={words(status)}>
      <Icon name={isIcon(status) ? status : 'skipped'} />
    </span>
  );
}

export function Status({ status }: { status: string }) {
  return (
    <Badge tone={toneOf(status)}>
      {isIcon(status) && <Icon name={status} />}
      {words(status)}
    </Badge>
  );
}

export function Notice({ tone = 'error', children }: Parent & { tone?: Tone }) {
  return children ? (
    <div class={`notice ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      {children}
    </div>
  ) : null;
}

export const Empty = ({ children }: Parent) => <p class="empty">{children}</p>;

/** Shows what was loaded, or why there is nothing yet. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (data: T) => ComponentChildren }) {
  if (loaded.data !== undefined) return <>{children(loaded.data)}</>;
  return loaded.error ? <Notice>{loaded.error}</Notice> : <p class="empty loading">Loading…</p>;
}

export function Heading({ title, about, children }: Parent & { title: ComponentChildren; about?: ComponentChildren }) {
  return (
    <header class="heading">
      <div>
        <h1>{title}</h1>
        {about && <p>{about}</p>}
      </div>
      {children && <div class="row">{children}</div>}
    </header>
  );
}

/** With `flush`, the content reaches the card's edges, as a list does. */
export function Card({
  title,
  aside,
  flush,
  children,
}: Parent & { title: string; aside?: ComponentChildren; flush?: boolean }) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {flush ? children : <div class="stack padded">{children}</div>}
    </section>
  );
}

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={dateTime(at)}>
      {fromNow(at, useNow(20_000))}
    </time>
  );
}

export function Facts({ facts }: { facts: Record<string, ComponentChildren> }) {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Dialog({
  title,
  wide,
  onClose,
  children,
}: Parent & { title: string; wide?: boolean; onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>('input, textarea')?.focus();
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      class={wide ? 'card wide' : 'card'}
      aria-labelledby={id}
      onClose={onClose}
      onPointerDown={({ target }) => target === dialog.current && onClose()}
    >
      <header>
        <h2 id={id}>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      <div class="stack padded">{children}</div>
    </dialog>
  );
}

export function Form({ onSubmit, children, layout = 'stack' }: Parent & { onSubmit(): unknown; layout?: string }) {
  const submit = (event: Event): void => {
    event.preventDefault();
    onSubmit();
  };
  return (
    <form class={layout} onSubmit={submit}>
      {children}
    </form>
  );
}
