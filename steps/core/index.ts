import type { Family } from '../../engine/contract/index.ts';
import { exec, shell } from './command.ts';
import { listFiles, prune, read, write } from './files.ts';
import { http } from './http.ts';
import { approval, log, set, sleep, stateGet, stateSet } from './values.ts';

export default {
  description: 'Values, commands, HTTP, files, state and waits.',
  steps: [set, shell, exec, http, read, write, listFiles, prune, stateGet, stateSet, log, sleep, approval],
} satisfies Family;
