import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratch, type TestProject } from './project.ts';

/** Gives the project's processes a clock that starts at `time`, and the function that moves it. */
export function withClock(project: TestProject, time: string): (time: string) => void {
  const file = join(scratch(), 'offset');
  const set = (to: string) => writeFileSync(file, String(Date.parse(to) - Date.now()));
  set(time);
  Object.assign(project.env, {
    TEST_CLOCK: file,
    NODE_OPTIONS: `--import=${new URL('./clock.mjs', import.meta.url).href}`,
  });
  return set;
}
