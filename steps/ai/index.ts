import type { Family } from '../../engine/contract/index.ts';
import { agentSection, modelSection } from './config.ts';
import { KEY_NAME } from './endpoint.ts';
import { ask } from './steps.ts';

export default {
  description: 'Models and coding agents.',
  steps: [ask],
  config: [modelSection, agentSection],
  secrets: [KEY_NAME],
} satisfies Family;
