import type { Family } from '../../engine/contract/index.ts';
import { browserSection } from './config.ts';

const view = async () => (await import('./live.ts')).live;

export default {
  description: 'A real browser.',
  steps: [],
  config: [browserSection],
  exposes: { screenshots: 'browser.screenshots' },
  live: {
    status: async (context) => (await view()).status(context),
    watch: async (page, watcher, context) => (await view()).watch(page, watcher, context),
    input: async (page, input, context) => (await view()).input(page, input, context),
  },
  doctor: async (context) => (await import('./session/executable.ts')).doctor(context),
} satisfies Family;
