import { type Document, parseDocument, type YAMLError } from 'yaml';
import { OPEN, splitTemplate } from '../../expression/split.ts';
import type { Source } from './source.ts';

const ODD_SPACE = /[\u00a0\u2000-\u200b\u202f\u3000]/g;
const REPAIR_ROUNDS = 4;

/** A mistake on one line, and a line of the same length that parses, so that the rest of the file can be checked. */
interface Repair {
  column: number;
  message: string;
  line?: string;
}

function quote(value: string): string {
  return value.includes("'") ? JSON.stringify(value) : `'${value}'`;
}

/** The stand-in for a value that did not parse. Nothing more is reported on its line. */
const standIn = (length: number): string => '_'.repeat(length);

function repairOf(line: string): Repair | undefined {
  const [, lead = '', value = ''] = /^(\s*(?:- +)*(?:[\w.$-]+: +)?)(.*?)\s*$/.exec(line) ?? [];
  if (/^[ -]*\t/.test(line)) {
    return { column: line.indexOf('\t'), message: 'This line is indented with a tab. YAML takes only spaces.' };
  }
  if (/^```\w*$/.test(line.trim()))
    return {
      column: 0,
      message: 'This is the fence of a Markdown code block. Remove it, and the one at the other end.',
    };
  const whole = (reason: string): Repair => ({
    column: lead.length,
    message: `${reason} Quote this: ${quote(value)}`,
    line: lead + standIn(line.length - lead.length),
  });
  if (/^[[{]/.test(value)) {
    const bare = /(?<=[[{,:]\s*)[^[\]{},:'"]*\$\{\{.*?\}\}[^[\]{},]*/g;
    const found = bare.exec(value);
    if (!found || splitTemplate(value).every((part) => typeof part === 'string')) return undefined;
    const message = `Inside [ ] and { }, YAML takes the braces of an expression for its own. Quote this: ${quote(found[0].trim())}`;
    return {
      column: lead.length + found.index + found[0].search(/\S/),
      message,
      line:
        lead + value.replace(bare, (text) => ` ${standIn(text.length - 1)}`) + line.slice(lead.length + value.length),
    };
  }
  if (/^(["']).*\1\s*[^\s#]/.test(value) && lead.includes(':')) return whole('More text follows the closing quote.');
  if (/^["'|>]/.test(value)) return undefined;
  if (/^[*&!@`%]/.test(value)) return whole(`YAML gives a leading ${value[0]} a meaning of its own.`);
  if (/: |:$/.test(value) && (lead.includes(':') || value.includes(OPEN)))
    return whole('YAML reads ": " as the start of a mapping.');
  return undefined;
}

function generalMessage(error: YAMLError): string {
  if (error.code === 'MULTIPLE_DOCS')
    return 'A file holds one YAML document. Remove the second ---, or move the rest to a file of its own.';
  if (error.code === 'RESOURCE_EXHAUSTION') return 'The file is nested too deeply.';
  const isLayout = /INDENT|IMPLICIT_KEY|MISSING_CHAR/.test(error.code);
  return `${error.message.replace(/\.?$/, '.')}${isLayout ? ' Check the indentation, colons and quotes here and on the line above.' : ''}`;
}

/** Text pasted from a web page is often indented with spaces that YAML takes for part of the key. */
function withPlainIndent(source: Source): string {
  let inBlock: number | undefined;
  const lines = source.text.split('\n').map((line) => {
    const indent = line.search(/[^ ]/);
    if (inBlock !== undefined && (indent < 0 || indent > inBlock)) return line;
    const plain = line.replace(/^[\s\u200b-]*(?:[\w.$-]+:\s*)?/, (lead) => lead.replace(ODD_SPACE, ' '));
    inBlock = /[:-] +[|>][-+\d]*\s*(#.*)?$/.test(plain) ? plain.search(/[^ -]/) : undefined;
    return plain;
  });
  return lines.join('\n');
}

/** Reports the errors of one parse. Gives the text with those lines repaired, if every one of them could be. */
function reportErrors(
  source: Source,
  text: string,
  errors: readonly YAMLError[],
  broken: Set<number>,
): string | undefined {
  const lines = text.split('\n');
  let repaired = false;
  for (const error of errors) {
    const number = source.lineOf(error.pos[0]);
    if (broken.has(number)) continue;
    const repair = repairOf(lines[number - 1] ?? '');
    // What follows a broken line is often only an echo of it, so it is judged after the repair.
    if (repaired && !repair?.line) continue;
    broken.add(number);
    if (!repair) source.report(error.pos[0], 'yaml_syntax', generalMessage(error));
    else
      source.report(
        source.lineAt(error.pos[0]).start + repair.column,
        repair.line ? 'needs_quotes' : 'yaml_syntax',
        repair.message,
      );
    if (!repair?.line) return undefined;
    lines[number - 1] = repair.line;
    repaired = true;
  }
  return repaired ? lines.join('\n') : undefined;
}

/** Parses YAML 1.2. The numbers of the lines that did not parse are added to `broken`. */
export function parseSyntax(source: Source, broken: Set<number>): Document.Parsed | undefined {
  let text: string | undefined = source.text.search(ODD_SPACE) < 0 ? source.text : withPlainIndent(source);
  for (let round = 0; text !== undefined && round < REPAIR_ROUNDS; round++) {
    // Duplicate keys are found later: the library's own check is quadratic.
    const document = parseDocument(text, { schema: 'core', merge: false, uniqueKeys: false, prettyErrors: false });
    if (document.errors.length === 0) return document;
    text = reportErrors(source, text, document.errors, broken);
  }
  return undefined;
}

export function quoteAdvice(source: Source, offset: number): string {
  const { start, text } = source.lineAt(offset);
  return `Quote this: ${quote(text.slice(offset - start).trim())}`;
}
