import { useEffect, useRef } from 'preact/hooks';
import type { LiveInput, Point } from '../types.ts';
import type { Cast } from './screen.tsx';

const BUTTONS = ['left', 'middle', 'right'] as const;
const MOVE_MS = 40;
const UNSENT_KEYS = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|Dead|Process|Unidentified)$/;

/** The chord for a key, or nothing where the text arrives by itself: a paste, a composition or a character made with Alt. */
function chordOf(event: KeyboardEvent): string | undefined {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
  const isCharacter = [...key].length === 1;
  const isCommand = ctrlKey || metaKey;
  const isText =
    isCharacter && (altKey || event.getModifierState('AltGraph') || (isCommand && key.toLowerCase() === 'v'));
  if (event.isComposing || UNSENT_KEYS.test(key) || isText) return undefined;
  const modifiers = [isCommand && 'ControlOrMeta', altKey && 'Alt', shiftKey && (isCommand || !isCharacter) && 'Shift'];
  return [...modifiers.filter(Boolean), key].join('+');
}

/** A clear text area over the picture. It takes the pointer, and gets pasted and composed text as no canvas can. */
export function Takeover({ cast: { frame, send }, onLeave }: { cast: Cast; onLeave(): void }) {
  const area = useRef<HTMLTextAreaElement>(null);
  const movedAt = useRef(0);
  useEffect(() => area.current?.focus({ preventScroll: true }), []);
  const pointOf = ({ clientX, clientY }: MouseEvent): Point => {
    const { left, top, width, height } = area.current?.getBoundingClientRect() ?? new DOMRect(0, 0, 1, 1);
    return {
      x: ((clientX - left) / width) * (frame?.width ?? 0),
      y: ((clientY - top) / height) * (frame?.height ?? 0),
    };
  };
  const mouse = (action: (LiveInput & { type: 'mouse' })['action']) => (event: MouseEvent) => {
    if (!frame || (action === 'move' && event.timeStamp - movedAt.current < MOVE_MS)) return;
    movedAt.current = event.timeStamp;
    const count = Math.max(1, Math.min(3, event.detail));
    send({ type: 'mouse', action, ...pointOf(event), button: BUTTONS[event.button], count });
  };
  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    send({ type: 'wheel', ...pointOf(event), dx: event.deltaX, dy: event.deltaY });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const key = chordOf(event);
    if (!key) return;
    event.preventDefault();
    if (key === 'Shift+Escape') onLeave();
    else send({ type: 'key', action: 'press', key });
  };
  const onText = (event: Event): void => {
    if (!area.current?.value || (event instanceof InputEvent && event.isComposing)) return;
    send({ type: 'text', text: area.current.value });
    area.current.value = '';
  };
  useEffect(() => {
    const element = area.current;
    element?.addEventListener('compositionend', onText);
    return () => element?.removeEventListener('compositionend', onText);
  });
  return (
    <textarea
      ref={area}
      class="takeover"
      aria-label="Input for the live page. Shift+Escape hands it back."
      autocapitalize="off"
      spellcheck={false}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onMouseDown={mouse('down')}
      onMouseUp={mouse('up')}
      onMouseMove={mouse('move')}
      onContextMenu={(event) => event.preventDefault()}
      onWheel={onWheel}
      onKeyDown={onKeyDown}
      onInput={onText}
    />
  );
}
