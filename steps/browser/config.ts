import {
  defineSection,
  duration,
  filePath,
  flag,
  integer,
  mapping,
  number,
  object,
  type ProjectContext,
  parseDuration,
  text,
} from '../../engine/contract/index.ts';

/** The throwaway context that a run gets unless it names a profile. */
export const THROWAWAY = 'default';
/** Lower case only, since a name is also a folder's, and some file systems ignore case. */
export const PROFILE_NAME = '^[a-z0-9][a-z0-9_-]{0,63}$';

const LONGEST_TIMEOUT_MS = 7 * 86_400_000;

const screenshots = object(
  {
    dir: filePath('Where screenshots go.', { default: '{state}/screenshots' }),
    max_age_days: number('Older screenshots are deleted. 0 turns this rule off.', { minimum: 0, default: 7 }),
    max_count: integer('Only this many are kept, the newest. 0 turns this rule off.', { minimum: 0, default: 200 }),
  },
  {},
  { description: 'Where screenshots go, and how long they stay.', default: {} },
);

const viewport = object(
  {
    width: integer('In CSS pixels.', { minimum: 100, maximum: 8000, default: 1280 }),
    height: integer('In CSS pixels.', { minimum: 100, maximum: 8000, default: 720 }),
  },
  {},
  { description: 'The size of a page.', default: {} },
);

const snapshot = object(
  {
    max_chars: integer('The longest text of one snapshot.', { minimum: 500, default: 20_000 }),
    max_elements: integer('The most controls in one list of elements.', { minimum: 1, default: 200 }),
  },
  {},
  { description: 'How much of a page one step gives.', default: {} },
);

const profiles = mapping(
  'Profiles that keep their logins between runs, by a name in lower case.',
  object({}, { headless: flag('Replaces browser.headless for this profile.') }),
  { default: {}, propertyNames: { pattern: PROFILE_NAME } },
);

export const browserSection = defineSection(
  'browser',
  object(
    {
      channel: {
        description: 'Which installed browser to use.',
        enum: ['auto', 'chrome', 'msedge', 'chromium'],
        default: 'auto',
      },
      headless: flag('With false, the browser has a window.', { default: true }),
      viewport,
      timeout: duration('How long a step waits for a page or an element.', { default: '30s' }),
      settle: duration('The longest wait for the requests that an action started.', { default: '1s' }),
      screencast_quality: integer('The JPEG quality of the live view.', { minimum: 1, maximum: 100, default: 60 }),
      snapshot,
      profiles,
      screenshots,
    },
    { executable: text('A browser of the Chromium family, as a path or a name on the PATH. It wins over channel.') },
    { description: 'Settings for the browser.', default: {} },
  ),
);

/** In milliseconds, and never 0, which Playwright takes for no limit. */
export function timeoutOf(context: ProjectContext, given = context.config(browserSection).timeout): number {
  return Math.min(Math.max(parseDuration(given) ?? 0, 1), LONGEST_TIMEOUT_MS);
}

export const settleOf = (context: ProjectContext): number => timeoutOf(context, context.config(browserSection).settle);
