import { defineSection, object, text } from '../../engine/contract/index.ts';

/** The site at which a person does the copying and pasting. */
export const MANUAL = 'manual';

export const webAiSection = defineSection(
  'web_ai',
  object(
    { site: text('The chat site to ask: chatgpt, arena, manual, or one of your own.', { default: 'chatgpt' }) },
    {},
    { description: 'Settings for web chats.', default: {} },
  ),
);
