import type { Family } from '../../engine/contract/index.ts';
import { agentSection, modelSection } from './config.ts';
import { KEY_NAME } from './endpoint.ts';
import { agent, ask } from './steps.ts';

export default {
  description: 'Models and coding agents.',
  steps: [ask, agent],
  config: [modelSection, agentSection],
  secrets: [KEY_NAME],
  doctor: async (context) => (await import('./doctor.ts')).doctor(context),
} satisfies Family;
