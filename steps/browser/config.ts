import { defineSection, filePath, integer, number, object } from '../../engine/contract/index.ts';

const screenshots = object(
  {
    dir: filePath('Where screenshots go.', { default: '{state}/screenshots' }),
    max_age_days: number('Older screenshots are deleted. 0 turns this rule off.', { minimum: 0, default: 7 }),
    max_count: integer('Only this many are kept, the newest. 0 turns this rule off.', { minimum: 0, default: 200 }),
  },
  {},
  { description: 'Where screenshots go, and how long they stay.', default: {} },
);

export const browserSection = defineSection(
  'browser',
  object({ screenshots }, {}, { description: 'Settings for the browser.', default: {} }),
);
