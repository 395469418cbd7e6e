import type { Family } from '../../engine/contract/index.ts';
import { serversSection } from './config.ts';
import { call, read, tools } from './steps.ts';

export default {
  description: 'The tools and resources of MCP servers.',
  steps: [call, tools, read],
  config: [serversSection],
} satisfies Family;
