// Runs the parts that are named, or all but the soak. Each is a process of its own, so that none warms up another.
import { spawnSync } from 'node:child_process';
import { cpus, totalmem } from 'node:os';
import { fileURLToPath } from 'node:url';

const named = process.argv.slice(2);
const memory = Math.round(totalmem() / 2 ** 30);
console.log(
  `Node ${process.versions.node} on ${process.platform}, ${cpus().length} cores of ${cpus()[0]?.model}, ${memory} GB`,
);

for (const part of named.length > 0
  ? named
  : ['cli', 'server', 'browser', 'scale', 'forge', 'interfaces', 'temporal']) {
  const script = fileURLToPath(new URL(`${part}.ts`, import.meta.url));
  if (spawnSync(process.execPath, ['--import', 'tsx', script], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
