import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Every bundled chunk lies directly in `dist`, so this holds wherever the bundler puts this module. */
export const DIST_DIR = dirname(fileURLToPath(import.meta.url));
export const PACKAGE_DIR = dirname(DIST_DIR);

/** Loads one of the build's entries, which no module imports. */
export function loadEntry<T>(name: string): T {
  return createRequire(import.meta.url)(`./${name}.cjs`);
}

declare const __BUILD__: { version: string; id: string };

/** The package's version, and a hash of the sources that it was built from. */
export function build(): { version: string; id: string } {
  return __BUILD__;
}
