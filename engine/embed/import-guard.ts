import { realpathSync } from 'node:fs';
import { registerHooks } from 'node:module';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { DIST_DIR } from '../system/package.ts';
import type { Agreement } from './agreement.ts';
import type { WorkspaceProject } from './project.ts';

const pathOf = (url = ''): string => (url.startsWith('file:') ? fileURLToPath(url) : '');

/** Lets a workspace's steps load only what was agreed to, also later and under a name that they compute. */
export class ImportGuard {
  /** By `steps` folder, and by each module that a step from there has led to. */
  readonly #agreements = new Map<string, Agreement>();

  constructor() {
    registerHooks({
      resolve: (specifier, context, next) => {
        const resolved = next(specifier, context);
        const agreement =
          this.#agreements.get(pathOf(context.parentURL)) ?? this.#agreements.get(dirname(pathOf(specifier)));
        const file = agreement && pathOf(resolved.url);
        if (file && !file.startsWith(DIST_DIR + sep)) this.#admit(agreement, file);
        return resolved;
      },
    });
  }

  watch({ projectDir, agreement }: WorkspaceProject): void {
    this.#agreements.set(join(projectDir, 'steps'), agreement);
  }

  #admit(agreement: Agreement, file: string): void {
    if (!agreement.coversModule(realpathSync.native(file)))
      throw new Error(
        `Nobody has agreed to ${file} as it is now. If no step imports it by a name that is written out, add such an import. The next command then asks about it.`,
      );
    this.#agreements.set(file, agreement);
  }
}
