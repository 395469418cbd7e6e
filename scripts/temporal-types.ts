// Temporal's packages are optional and large, so they are not in node_modules. This links them for the type checker.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '../test/support/project.ts';
import { temporalPackages } from '../test/support/temporal.ts';

const link = join(ROOT, '.cache', 'temporal', 'node_modules');
const packages = await temporalPackages();
mkdirSync(dirname(link), { recursive: true });
rmSync(link, { force: true });
symlinkSync(packages, link, 'junction');
