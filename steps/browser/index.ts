import type { Family } from '../../engine/contract/index.ts';
import { browserSection } from './config.ts';
import { click, download, evaluate, form, keyboard, mouse, select, type, upload } from './steps/acting.ts';
import { back, close, cookies, dialog, open, profiles, reload, status, tabs } from './steps/browsing.ts';
import { elements, extract, screenshot, snapshot, wait } from './steps/reading.ts';

const view = async () => (await import('./live.ts')).live;

export default {
  description: 'A real browser.',
  steps: [
    ...[open, back, reload, snapshot, elements, extract, wait, screenshot],
    ...[click, type, select, keyboard, mouse, form, evaluate, upload, download],
    ...[tabs, dialog, cookies, profiles, status, close],
  ],
  config: [browserSection],
  exposes: { screenshots: 'browser.screenshots' },
  live: {
    status: async (context) => (await view()).status(context),
    watch: async (page, watcher, context) => (await view()).watch(page, watcher, context),
    input: async (page, input, context) => (await view()).input(page, input, context),
  },
  doctor: async (context) => (await import('./session/executable.ts')).doctor(context),
} satisfies Family;
