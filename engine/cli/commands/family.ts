import { type Catalog, loadFamily } from '../../project/catalog.ts';
import { Runtime } from '../../run/runtime.ts';
import { EXIT, type Invocation } from '../invocation.ts';

/** A command that a step family brings. */
export function familyCommand({
  family,
  name,
}: Catalog['commands'][string]): (invocation: Invocation) => Promise<number> {
  return async ({ project, words, options }) => {
    const runtime = new Runtime(project, await project.config());
    try {
      const command = (await loadFamily(family)).commands?.find((one) => one.name === name);
      return (await command?.run(words, options, runtime.context)) ?? EXIT.invalid;
    } finally {
      await runtime.close();
    }
  };
}
