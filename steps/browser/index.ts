import type { Family } from '../../engine/contract/index.ts';
import { browserSection } from './config.ts';

export default {
  description: 'A real browser.',
  steps: [],
  config: [browserSection],
  exposes: { screenshots: 'browser.screenshots' },
} satisfies Family;
