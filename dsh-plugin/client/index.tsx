// The web half: a card for each of our commands, and the panel.
import type { ReactElement } from 'react';
import { request } from './api.ts';
import { CommandCard, type CommandNode } from './card.tsx';
import { cell } from './cell.ts';
import type { View } from './console.tsx';
import { Panel, type Shell } from './panel.tsx';

declare const __STYLE__: string;

/** A workflow can bring a command at any time. */
const SETUP_MS = 3000;

interface Context {
  slots: {
    inject(slot: string, add: () => unknown): unknown;
    register<Props>(
      place: { name: string; id?: string; key?: string },
      component: (props: Props) => ReactElement,
    ): unknown;
  };
  get(name: 'sessions'): { list: Shell['sessions'] } | undefined;
  get(name: 'layout'): { toggleSidebar(): void } | undefined;
  effect(start: () => () => void): unknown;
}

export const inject = ['slots'];

export function apply(ctx: Context): void {
  const view = cell<View | undefined>(undefined);
  const toggleSidebar = (): void => ctx.get('layout')?.toggleSidebar();
  const noSessions = cell({});
  const added = new Set<string>();
  const add = <Props,>(
    name: string,
    place: { id: string } | { key: string },
    component: (props: Props) => ReactElement,
  ): void => {
    if (added.has(JSON.stringify(place))) return;
    added.add(JSON.stringify(place));
    ctx.slots.inject(name, () => ctx.slots.register({ name, ...place }, component));
  };
  const setUp = async (): Promise<void> => {
    const { panel, commands } = await request('setup');
    const show = panel ? (run: string) => view.set({ path: `/runs/${run}` }) : undefined;
    for (const key of commands)
      add('conversation.chat.commandview', { key }, ({ node }: { node: CommandNode }) => (
        <CommandCard node={node} show={show} />
      ));
    if (panel)
      add('shell.overlay', { id: 'tidegate' }, () => (
        <Panel shell={{ view, toggleSidebar, sessions: ctx.get('sessions')?.list ?? noSessions }} />
      ));
  };
  ctx.effect(() => {
    const style = document.head.appendChild(Object.assign(document.createElement('style'), { textContent: __STYLE__ }));
    const look = (): void => void (document.hidden || setUp().catch(() => {}));
    const timer = setInterval(look, SETUP_MS);
    look();
    return () => {
      clearInterval(timer);
      style.remove();
    };
  });
}
