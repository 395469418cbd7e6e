const RING = 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18';

const PATHS = {
  overview: 'M4 4h7v9H4zM15 4h5v5h-5zM15 13h5v7h-5zM4 17h7v3H4z',
  workflows: 'M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4',
  runs: `${RING}M10 8.5v7l5.5-3.5z`,
  deliveries: 'M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5',
  browser: 'M3 5h18v14H3zM3 9.5h18M6 7.3h.1',
  settings: 'M4 7h9M17 7h3M4 17h3M11 17h9M13 4.5h4v5h-4zM7 14.5h4v5H7z',
  system: `${RING}M12 3v18M12 8h5M12 12h8M12 16h5`,
  light:
    'M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8M12 2v2M12 20v2M2 12h2M20 12h2M5 5l1.5 1.5M17.5 17.5L19 19M5 19l1.5-1.5M17.5 6.5L19 5',
  dark: 'M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5',
  leave: 'M10 4H5v16h5M10 12h10M16 8l4 4-4 4',
  plug: 'M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4',
  back: 'M19 12H5M11 6l-6 6 6 6',
  reload: 'M20 12a8 8 0 1 1-2.5-5.8L20 9M20 4v5h-5',
  close: 'M6 6l12 12M18 6L6 18',
  fold: 'M9 6l6 6-6 6',
  play: 'M7 5v14l12-7z',
  download: 'M12 4v11M7 11l5 5 5-5M5 20h14',
  succeeded: `${RING}M8 12.5l3 3 5-6`,
  failed: `${RING}M9 9l6 6M15 9l-6 6`,
  running: 'M12 3a9 9 0 1 1-9 9',
  waiting: `${RING}M10 9v6M14 9v6`,
  queued: `${RING}M12 7v5l3 2`,
  cancelled: `${RING}M6 6l12 12`,
  skipped: `${RING}M8 12h8`,
  pending: RING,
};

export type IconName = keyof typeof PATHS;

export const isIcon = (name: string): name is IconName => Object.hasOwn(PATHS, name);

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
