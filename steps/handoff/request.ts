import { fenced, isObject, type Json, type Schema } from '../../engine/contract/index.ts';
import { type Excerpt, PACKET, type Packet, RESULT } from './contracts.ts';

/** A CJK character is about one token, and four of any other are. */
export function approximateTokens(text: string): number {
  const others = text.replace(/[\u3040-\u9fff\uac00-\ud7af\uf900-\ufaff]/g, '').length;
  return text.length - others + Math.ceil(others / 4);
}

function typeOf(schema: Schema): string {
  if (schema.type !== 'array') return String(schema.type);
  const bounds = [schema.minItems && `at least ${schema.minItems}`, schema.maxItems && `at most ${schema.maxItems}`];
  return [`array of ${typeOf(schema.items ?? {})}s`, ...bounds.filter(Boolean)].join(', ');
}

function fieldLines({ properties = {}, required = [] }: Schema, indent = ''): string[] {
  return Object.entries(properties).flatMap(([name, field]) => [
    `${indent}- "${name}" (${typeOf(field)}${required.includes(name) ? '' : ', optional'}): ${field.description}`,
    ...fieldLines(field.items ?? field, `${indent}  `),
  ]);
}

export const renderExcerpt = ({ file, first_line, last_line, text }: Excerpt): string =>
  `### ${file}, lines ${first_line}-${last_line}\n\n${fenced(text)}`;

function renderValue(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map((item) => `- ${item}`).join('\n') || 'None.';
  if (!isObject(value)) return String(value);
  return renderValue(Object.entries(value).flatMap(([key, item]) => (item === '' ? [] : `${key}: ${item}`)));
}

export const endMarkerOf = ({ packet_id }: Packet): string => `END-OF-RESULT-${packet_id}`;

/** The whole message for the chat. It starts with the id, by which its conversation can be told from any other. */
export function renderRequest(packet: Packet, instructions: string): string {
  const bodies: Record<string, Json> = { ...packet, evidence: packet.evidence.map(renderExcerpt).join('\n\n') };
  const sections = Object.entries(PACKET.properties).map(
    ([name, { description }]: [string, Schema]) => `## ${name}\n\n(${description})\n\n${renderValue(bodies[name])}`,
  );
  return [
    `packet_id: ${packet.packet_id}`,
    instructions.trim(),
    '# Context Packet',
    ...sections,
    '# Reasoning Result',
    'Answer with exactly one JSON object, in a fenced code block. It has these keys and no others:',
    fieldLines(RESULT).join('\n'),
    `After the code block, end your answer with this line: ${endMarkerOf(packet)}`,
  ].join('\n\n');
}
