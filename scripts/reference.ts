import type { Schema } from '../engine/contract/schema.ts';
import type { Catalog } from '../engine/project/catalog.ts';
import { fieldRows, stepNotes } from '../engine/project/reference.ts';

const NOTICE = '<!-- Generated from the definitions by "npm run generate". -->';

function table(heading: string, schema: Schema, isInput: boolean): string[] {
  const cell = (text: string): string => text.replace(/[|*<]/g, '\\$&');
  const rows = fieldRows(schema, isInput).map(
    ({ name, type, description }) => `| \`${name}\` | ${cell(type)} | ${cell(description)} |`,
  );
  return rows.length > 0 ? [[`| ${heading} | Type | Meaning |`, '|---|---|---|', ...rows].join('\n')] : [];
}

export function familyPage(catalog: Catalog, family: string): string {
  const steps = Object.values(catalog.steps).filter((step) => step.family === family);
  const sections = steps.flatMap((step) => [
    `## ${step.name}`,
    stepNotes(step),
    ...table('Argument', step.input, true),
    ...table('Output', step.output, false),
  ]);
  return `${[NOTICE, `# Steps: ${family}`, catalog.families[family]?.description, ...sections].join('\n\n')}\n`;
}

export function configPage(catalog: Catalog): string {
  const intro =
    'Every key of `tidegate.yml` is optional. A text may hold `${{ secrets.NAME }}`, except where expressions can read it.';
  return `${[NOTICE, '# Config', intro, ...table('Key', catalog.config, true)].join('\n\n')}\n`;
}

export function eventsPage(catalog: Catalog): string {
  const sections = Object.values(catalog.triggers).flatMap(({ name, description, value, options, event }) => [
    `## ${name}`,
    description,
    ...table('Key', { properties: { [name]: value, ...options } }, true),
    ...table('Event', event ?? {}, false),
  ]);
  return `${[NOTICE, '# Triggers and their events', ...sections].join('\n\n')}\n`;
}
