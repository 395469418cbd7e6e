import { type KeyboardEvent, type ReactElement, type RefObject, useEffect, useRef, useState } from 'react';
import { type Cell, type Observable, useValue } from './cell.ts';
import { Console, type View } from './console.tsx';

/** The panel's share of the window, in percent. */
const [LEAST, USUAL, MOST] = [10, 40, 80];
const KEY_STEPS: Readonly<Record<string, number>> = { ArrowLeft: 2, ArrowRight: -2, Home: -100, End: 100 };
/** With less room than this beside the panel, the session list folds. */
const ROOM_PX = 860;
const STORED = 'tidegate.panel.width';

export interface Shell {
  /** Absent while the panel is closed. */
  view: Cell<View | undefined>;
  sessions: Observable<{ current?: string }>;
  toggleSidebar(): void;
}

const clamped = (percent: number): number => Math.min(MOST, Math.max(LEAST, Math.round(percent * 10) / 10));

/** DSH's frame is the parent of the layer that the panel is in. */
const frameOf = (panel: RefObject<HTMLElement>) => panel.current?.closest('[data-shell-overlay]')?.parentElement;

function useRoom(panel: RefObject<HTMLElement>, width: number, { toggleSidebar }: Shell): void {
  const isWide = innerWidth * (1 - width / 100) < ROOM_PX;
  useEffect(() => {
    const frame = frameOf(panel);
    if (!frame) return undefined;
    Object.assign(frame.style, { paddingRight: `${width}vw`, boxSizing: 'border-box' });
    return () => void frame.style.removeProperty('padding-right');
  }, [panel, width]);
  useEffect(() => {
    const frame = frameOf(panel);
    const isFolded = (): boolean => frame?.hasAttribute('data-sidebar-collapsed') === true;
    const hasFolded = isWide && frame !== undefined && !isFolded();
    if (hasFolded) toggleSidebar();
    return () => {
      if (hasFolded && isFolded()) toggleSidebar();
    };
  }, [panel, isWide, toggleSidebar]);
}

function OpenPanel({ shell, view }: { shell: Shell; view: View }): ReactElement {
  const panel = useRef<HTMLElement>(null);
  const [width, setWidth] = useState(() => clamped(Number(localStorage.getItem(STORED)) || USUAL));
  const session = useValue(shell.sessions).current;
  const shown = view.isUsers ? undefined : session;
  useRoom(panel, width, shell);
  const resize = (percent: number): void => {
    setWidth(clamped(percent));
    localStorage.setItem(STORED, String(clamped(percent)));
  };
  const onKeyDown = ({ key }: KeyboardEvent): void => resize(width + (KEY_STEPS[key] ?? 0));
  return (
    <aside ref={panel} className="tg-panel" aria-label="Tidegate" style={{ width: `${width}vw` }}>
      <hr
        tabIndex={0}
        aria-label="Width of the Tidegate panel"
        aria-orientation="vertical"
        aria-valuemin={LEAST}
        aria-valuemax={MOST}
        aria-valuenow={width}
        onKeyDown={onKeyDown}
        onPointerDown={(event) => {
          event.preventDefault();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={({ currentTarget, pointerId, clientX }) => {
          if (currentTarget.hasPointerCapture(pointerId)) resize(100 * (1 - clientX / innerWidth));
        }}
      />
      <header>
        <select
          aria-label="Project"
          value={view.isUsers ? 'user' : 'workspace'}
          onChange={({ target }) => shell.view.set({ path: '/', isUsers: target.value === 'user' })}
        >
          <option value="workspace">This workspace</option>
          <option value="user">Your Tidegate folder</option>
        </select>
        <button
          type="button"
          onClick={() => shell.view.set({ path: `/browser?owner=${encodeURIComponent(session ?? '')}` })}
        >
          This chat's page
        </button>
        <button type="button" aria-label="Close Tidegate" onClick={() => shell.view.set(undefined)}>
          ✕
        </button>
      </header>
      <Console key={shown} session={shown} view={view} />
    </aside>
  );
}

export function Panel({ shell }: { shell: Shell }): ReactElement {
  const view = useValue(shell.view);
  if (view) return <OpenPanel shell={shell} view={view} />;
  return (
    <button
      type="button"
      className="tg-opener"
      aria-label="Open Tidegate"
      title="Tidegate"
      onClick={() => shell.view.set({ path: '/' })}
    >
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d="M3 9c3-4 6 4 9 0s6 4 9 0M3 15c3-4 6 4 9 0s6 4 9 0" />
      </svg>
    </button>
  );
}
