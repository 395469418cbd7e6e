import type { Family } from '../../engine/contract/index.ts';
import { MANUAL, webAiSection } from './config.ts';
import { SITE } from './site-schema.ts';
import { ask, probe, scan } from './steps.ts';

const flag = (description: string) => ({ type: 'boolean', description }) as const;
const json = flag('Print JSON.');

export default {
  description: "Web chats, in a person's own signed-in browser profile and with their consent.",
  steps: [ask, probe, scan],
  config: [webAiSection],
  exposes: { web_ai: 'web_ai' },
  schemas: { site: { ...SITE, required: [] } },
  formats: {
    'chat-site': async (name, context) =>
      (await (await import('./sites.ts')).automatedSite(name, context))?.name ?? MANUAL,
  },
  commands: [
    {
      name: 'consent',
      usage: '[SITE]',
      description: 'Read the risks of automating a chat site, and accept them.',
      options: { show: flag('Say what has been accepted.'), revoke: flag('Take the consent back.'), json },
      run: async (...given) => (await import('./commands.ts')).consent(...given),
    },
    {
      name: 'probe',
      usage: '[SITE]',
      description: 'Say whether a chat site is ready for a message.',
      options: { 'sign-in': flag('Open a window in which to sign in or clear a challenge.'), json },
      run: async (...given) => (await import('./commands.ts')).probe(...given),
    },
  ],
  panels: [
    {
      name: 'chat-sites',
      title: 'Chat sites',
      description: 'The web chats that workflows may automate. Signing in opens a window on the machine of the server.',
      items: async (context) => (await import('./panel.ts')).items(context),
      act: async (request, context) => (await import('./panel.ts')).act(request, context),
    },
  ],
} satisfies Family;
