import { defineStep, flag, integer, list, object, scalar, text } from '../../../engine/contract/index.ts';
import { pageOutput, dialog as question, tabList, timeout, unjournaled } from './shapes.ts';

const navigation = () => import('../page/navigation.ts');
const housekeeping = () => import('../page/housekeeping.ts');

const check = flag('Fails on status 400 or more.', { default: true });
const loaded = pageOutput({ status: integer('The HTTP status.', { default: 200 }) });

export const openInput = object(
  { url: text('http or https.', { role: 'url' }), check },
  {
    profile: text('Changes to this profile first.'),
    wait_until: {
      description: 'The default is domcontentloaded.',
      enum: ['commit', 'domcontentloaded', 'load', 'networkidle'],
    },
    timeout,
  },
);
export const open = defineStep({
  name: 'browser.open',
  description: 'Opens a URL in the current tab.',
  input: openInput,
  output: loaded,
  effect: 'read',
  shorthand: 'url',
  run: async (args, context) => (await navigation()).open(args, context),
});

export const back = defineStep({
  name: 'browser.back',
  description: 'Goes back one page.',
  input: object({}),
  output: loaded,
  effect: 'read',
  run: async (args, context) => (await navigation()).back(args, context),
});

export const reloadInput = object({ check });
export const reload = defineStep({
  name: 'browser.reload',
  description: 'Loads the page again.',
  input: reloadInput,
  output: loaded,
  effect: 'read',
  run: async (args, context) => (await navigation()).reload(args, context),
});

export const tabsInput = object(
  { action: { description: 'What to do.', enum: ['list', 'new', 'switch', 'close'], default: 'list' } },
  { id: integer('The tab.'), url: text('For new, the URL; otherwise a part of it.', { role: 'url' }), timeout },
);
export const tabs = defineStep({
  name: 'browser.tabs',
  description: "Lists, opens, switches or closes tabs. A switch with no id or url waits for this tab's newest popup.",
  input: tabsInput,
  output: pageOutput({ tabs: tabList }),
  effect: 'read',
  shorthand: 'action',
  run: async (args, context) => (await navigation()).tabs(args, context),
});

export const dialogInput = object(
  { action: { description: 'The answer.', enum: ['accept', 'dismiss'] } },
  { text: scalar('For a prompt.', unjournaled), timeout },
);
export const dialog = defineStep({
  name: 'browser.dialog',
  description: "Answers the page's confirm or prompt.",
  input: dialogInput,
  output: pageOutput({
    type: text('confirm or prompt.', { default: 'confirm' }),
    message: text('What it asked.', { default: '' }),
  }),
  effect: 'once',
  shorthand: 'action',
  run: async (args, context) => (await navigation()).dialog(args, context),
});

const cookie = object({
  name: text('Its name.'),
  value: text('Its value, or [hidden].'),
  domain: text('Its domain.', { default: '' }),
  path: text('Its path.', { default: '/' }),
  expires: text('An ISO time, or empty for a session cookie.', { default: '' }),
  http_only: flag('Scripts cannot read it.', { default: false }),
  secure: flag('It is sent over https only.', { default: false }),
});

export const cookiesInput = object(
  {
    action: { description: 'What to do.', enum: ['list', 'set', 'clear'], default: 'list' },
    show_values: flag('Reveals the values.', { default: false }),
  },
  {
    url: text("The default is the page's.", { role: 'url' }),
    name: text('One cookie.'),
    value: scalar('For set.', unjournaled),
  },
);
export const cookies = defineStep({
  name: 'browser.cookies',
  description: 'Lists, sets or clears the cookies of a URL.',
  input: cookiesInput,
  output: pageOutput({ cookies: list('The cookies afterwards.', cookie, { default: [] }) }),
  effect: { by: 'action', cases: { list: 'read' }, otherwise: 'ensure' },
  shorthand: 'action',
  run: async (args, context) => (await housekeeping()).cookies(args, context),
});

const profile = text('The profile that steps are in.', { default: 'default' });

export const profilesInput = object({}, { use: text('The profile to change to.') });
export const profiles = defineStep({
  name: 'browser.profiles',
  description: 'Lists the profiles, or changes to one. All but "default" keep their logins.',
  input: profilesInput,
  output: object({
    profile,
    profiles: list(
      'All profiles.',
      object({ name: text('Its name.'), used_by: text('Who has it in this process, or empty.') }),
      { default: [] },
    ),
  }),
  effect: 'read',
  shorthand: 'use',
  run: async (args, context) => (await housekeeping()).profiles(args, context),
});

export const statusInput = object({ visits: flag("Adds the profile's last 50 visits.", { default: false }) });
export const status = defineStep({
  name: 'browser.status',
  description: 'Says what is open. It starts no browser.',
  input: statusInput,
  output: object(
    {
      open: flag('Whether a page is open.', { default: false }),
      profile,
      url: text("The page's URL.", { default: '' }),
      tabs: tabList,
      visits: list('Newest first.', object({ url: text('Where.'), at: text('When.') }), { default: [] }),
    },
    { dialog: question },
  ),
  effect: 'read',
  run: async (args, context) => (await housekeeping()).status(args, context),
});

export const close = defineStep({
  name: 'browser.close',
  description: "Closes this run's pages and frees its profile.",
  input: object({}),
  output: object({}),
  effect: 'read',
  run: async (args, context) => (await housekeeping()).close(args, context),
});
