import { defineStep, duration, flag, integer, list, object, text } from '../../engine/contract/index.ts';

const site = text('chatgpt, arena, manual or a site of your own. The default is web_ai.site in the config.');
const model = text('The name that the page shows for its model, if any. Nothing verifies it.', { default: '' });
const overridden = text('Who let a hit of the scan through, or empty.', { default: '' });

export const askInput = object(
  {
    prompt: text('The message.', { role: 'prompt', pattern: '\\S' }),
    timeout: duration('How long to wait for a finished answer.', { default: '20m' }),
  },
  {
    site,
    end_marker: text(
      'The last line that your prompt asks for. Without it, a site that does not show when an answer is finished gets one more sentence that asks for one.',
      { pattern: '^[A-Za-z][A-Za-z0-9-]{7,}$' },
    ),
  },
);

export const askOutput = object({
  text: text('The answer as Markdown; of several, the first.'),
  answers: list(
    'Every finished answer.',
    object({ label: text('Its caption on the page, or empty.', { default: '' }), text: text('Its Markdown.') }),
    { default: [] },
  ),
  url: text('The conversation.', { default: '' }),
  model,
  sent_sha256: text('The hash of the text that was sent.', { default: '' }),
  overridden_by: overridden,
});

export const ask = defineStep({
  name: 'web-ai.ask',
  description: 'Sends one message to a web chat in a new conversation, once, and waits for the whole answer.',
  input: askInput,
  output: askOutput,
  effect: 'ensure',
  shorthand: 'prompt',
  run: async (args, context) => (await import('./run.ts')).ask(args, context),
  preview: async (args, context) => (await import('./run.ts')).previewAsk(args, context),
});

export const probeInput = object(
  { check: flag('Fails the step unless the site is ready.', { default: false }) },
  { site },
);

export const probe = defineStep({
  name: 'web-ai.probe',
  description: 'Opens a chat site and says whether a message could be sent. It sends none.',
  input: probeInput,
  output: object({
    site: text('Its name.', { default: '' }),
    state: {
      description: 'How the site stands.',
      enum: ['ready', 'needs_login', 'challenge', 'rate_limited', 'outage', 'selector_failed'],
    },
    message: text('What was found, and what to do.', { default: '' }),
    layout: text('The layout that matched.', { default: '' }),
    model,
  }),
  effect: 'read',
  shorthand: 'site',
  run: async (args, context) => (await import('./run.ts')).probe(args, context),
});

export const scan = defineStep({
  name: 'web-ai.scan',
  description: 'Scans a prompt for credentials. On a hit it waits for a person, who alone can let web-ai.ask send it.',
  input: object({
    text: text('The prompt, exactly as web-ai.ask will get it.'),
    name: text('What the question to the person calls it, such as its file.', { default: 'the prompt' }),
  }),
  output: object({
    hits: list('What was found.', object({ kind: text('What it looks like.'), line: integer('Its line.') }), {
      default: [],
    }),
    overridden_by: overridden,
  }),
  effect: 'read',
  shorthand: 'text',
  run: async (args, context) => (await import('./screen.ts')).screen(args.text, args.name, context),
});
