// Preloaded into a process under test. Its clock runs on from the real one by the milliseconds in the file TEST_CLOCK.
import { readFileSync } from 'node:fs';

const RealDate = Date;
let offset = 0;
function now() {
  // The file is empty for a moment while a test rewrites it.
  offset = Number(readFileSync(process.env.TEST_CLOCK, 'utf8') || offset);
  return RealDate.now() + offset;
}

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args) => (args.length > 0 ? new target(...args) : new target(now())),
  get: (target, key) => (key === 'now' ? now : target[key]),
});
