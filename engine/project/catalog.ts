import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CommandInfo, Family, TriggerInfo } from '../contract/family.ts';
import type { PanelInfo } from '../contract/panel.ts';
import type { Schema } from '../contract/schema.ts';
import type { StepInfo } from '../contract/step.ts';
import { DIST_DIR, loadEntry } from '../system/package.ts';

/** What the build found in the step families. The engine reads this, and loads a family's code only to use it. */
export interface Catalog {
  families: Record<string, { description: string; live?: boolean }>;
  steps: Record<string, StepInfo & { family: string }>;
  triggers: Record<string, TriggerInfo & { family?: string; hooks?: string[] }>;
  commands: Record<string, CommandInfo & { family: string }>;
  panels: Record<string, PanelInfo & { family: string }>;
  /** Input format to family. */
  formats: Record<string, string>;
  config: Schema;
  exposes: Record<string, string>;
  secrets: string[];
}

export function readCatalog(): Catalog {
  return JSON.parse(readFileSync(join(DIST_DIR, 'catalog.json'), 'utf8'));
}

export async function loadFamily(name: string): Promise<Family> {
  return loadEntry<{ default: Family }>(`family-${name}`).default;
}
