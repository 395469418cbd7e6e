// What a model may not give a step as its arguments.

import { existsSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { StepInfo } from '../contract/step.ts';
import { schemaAt } from '../schema/navigate.ts';
import { isPlainlyIn, listIfPresent } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';
import { type JsonObject, mapStrings } from '../values/json.ts';
import { WITHHELD_ARGUMENT } from './tool-specs.ts';

/** The host's sandbox does not reach this process, so a path stays in the workspace and out of its hidden files. */
function refuseOutside(dir: string, path: string): void {
  let existing = resolve(dir, path);
  while (!existsSync(existing)) existing = dirname(existing);
  if (![resolve(dir, path), realpathSync.native(existing)].every((file) => isPlainlyIn(dir, file)))
    throw new Refusal('forbidden', `${path} is hidden, or outside the workspace. Give a plain path in ${dir}.`);
}

export function refuseUnfit(step: StepInfo, args: JsonObject, dir: string): void {
  if (WITHHELD_ARGUMENT in args) throw new Refusal('forbidden', 'Browser profiles are for workflows only.');
  mapStrings(args, (text, at) => {
    if ([at, at.slice(0, -1)].some((place) => schemaAt(step.input, place).role === 'path')) refuseOutside(dir, text);
    return text;
  });
  // Git would run, outside the sandbox, whatever the config of a repository that is already there tells it to.
  if (step.name === 'git.clone' && typeof args.dir === 'string' && listIfPresent(resolve(dir, args.dir)).length > 0)
    throw new Refusal('conflict', `${args.dir} is not empty. Give a new folder.`);
}
