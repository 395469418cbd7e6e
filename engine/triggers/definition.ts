import type { TriggerDefinition } from '../contract/family.ts';
import { loadFamily } from '../project/catalog.ts';

/** Loads the code of a kind of trigger that a step family brings. */
export async function loadTrigger(family: string, kind: string): Promise<TriggerDefinition> {
  const definition = (await loadFamily(family)).triggers?.find(({ name }) => name === kind);
  if (!definition) throw new Error(`The catalog lists the trigger ${kind}, but its family lacks it.`);
  return definition;
}
