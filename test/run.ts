// Runs each test file in a process of its own. Arguments pick files by a part of their path.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './support/project.ts';

const FILE_TIMEOUT_MS = Number(process.env.TEST_TIMEOUT_S ?? 1200) * 1000;
const filters = process.argv.slice(2);
const files = readdirSync(join(ROOT, 'test'), { recursive: true, encoding: 'utf8' })
  .map((file) => `test/${file.replaceAll('\\', '/')}`)
  .filter((file) => file.endsWith('.test.ts') && (filters.length === 0 || filters.some((part) => file.includes(part))))
  .sort();

const totals = { passed: 0, failed: 0 };
const skipped: string[] = [];

async function runFile(file: string) {
  const start = performance.now();
  const options = { cwd: ROOT, env: { ...process.env, FORCE_COLOR: '0' }, timeout: FILE_TIMEOUT_MS };
  const child = spawn(process.execPath, ['--import', 'tsx', '--import', './test/support/exit.ts', file], {
    ...options,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  // A file that is stuck in a loop never gets to handle SIGTERM.
  setTimeout(() => child.kill('SIGKILL'), FILE_TIMEOUT_MS + 5000).unref();
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const [code] = await once(child, 'exit');
  await Promise.race([once(child, 'close'), new Promise((resolve) => setTimeout(resolve, 200))]);
  const count = (label: string) => Number(new RegExp(`^\\s*${label}:\\s+(\\d+)`, 'm').exec(output)?.[1] ?? 0);
  const skips = [...output.matchAll(/^SKIPPED (.*)/gm)].map(([, reason]) => `${file}: ${reason}`);
  if (count('Skipped') > 0) skips.push(`${file}: ${count('Skipped')} tests are marked as skipped`);
  const isBroken = code !== 0 || (count('Total') === 0 && skips.length === 0);
  totals.passed += count('Passed');
  totals.failed += Math.max(count('Total') - count('Passed'), Number(isBroken));
  skipped.push(...skips);
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  console.log(
    `${isBroken ? 'FAIL' : skips.length > 0 ? 'skip' : 'ok  '}  ${file}  (${count('Passed')} in ${seconds}s)`,
  );
  if (isBroken) console.log(output);
}

const queue = [...files];
const jobs = Number(process.env.TEST_JOBS ?? Math.min(4, availableParallelism()));
await Promise.all(
  Array.from({ length: jobs }, async () => {
    for (let file = queue.shift(); file; file = queue.shift()) await runFile(file);
  }),
);

for (const line of skipped) console.log(`Skipped ${line}`);
if (skipped.length > 0 && process.env.CI) console.log('In CI a skip is a failure.');
console.log(`${totals.passed} passed, ${totals.failed} failed, ${skipped.length} skipped`);
process.exit(totals.failed > 0 || files.length === 0 || (skipped.length > 0 && process.env.CI) ? 1 : 0);
