import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Every bundled chunk lies directly in `dist`, so this holds wherever the bundler puts this module. */
export const DIST_DIR = dirname(fileURLToPath(import.meta.url));
export const PACKAGE_DIR = dirname(DIST_DIR);

declare const __BUILD__: { version: string; id: string };

/** The package's version, and a hash of the sources that it was built from. */
export function build(): { version: string; id: string } {
  return __BUILD__;
}
