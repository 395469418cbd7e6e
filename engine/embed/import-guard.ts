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
  /** Each check imports every step again, and Node answers from memory. */
  readonly #steps = new Set<string>();

  constructor() {
    registerHooks({
      resolve: (specifier, context, next) => {
        const resolved = next(specifier, context);
        const ofStep = this.#agreements.get(dirname(pathOf(specifier)));
        const agreement = ofStep ?? this.#agreements.get(pathOf(context.parentURL));
        const file = agreement && !this.#steps.has(resolved.url) && pathOf(resolved.url);
        if (file && !file.startsWith(DIST_DIR + sep)) this.#admit(agreement, file);
        if (ofStep) this.#steps.add(resolved.url);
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
        `Nobody has agreed to ${file} as it and its imports are now. The next command asks, provided that an import has its name written out.`,
      );
    this.#agreements.set(file, agreement);
  }
}
