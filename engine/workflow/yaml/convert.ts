import { type Alias, isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { OPEN } from '../../expression/split.ts';
import { isObject, type Json, type JsonObject } from '../../values/json.ts';
import { LIMITS, megabytes } from '../../values/limits.ts';
import { suggest } from '../../values/suggest.ts';
import type { Source } from './source.ts';
import { quoteAdvice } from './syntax.ts';

/** A YAML value with the place where it was written. An alias is the very node that it names. */
export interface Located {
  value: Json;
  start: number;
  end: number;
  /** Its size in characters and its depth, with aliases expanded. */
  size: number;
  depth: number;
  members?: Map<string | number, { keyStart: number; node: Located }>;
}

/** Each level of steps takes a list and a mapping, and arguments nest below the last. */
const MAX_DEPTH = 4 * LIMITS.nesting;

export class PastLimit extends Error {}

interface Conversion {
  source: Source;
  anchors: Map<string, Located>;
  broken: Set<number>;
}

function trap({ source, broken }: Conversion, offset: number, code: string, message: string): void {
  if (!broken.has(source.lineOf(offset))) source.report(offset, code, message);
  broken.add(source.lineOf(offset));
}

function checkScalar(state: Conversion, node: Scalar.Parsed): void {
  const { source } = state;
  const [start, end] = node.range;
  if (node.type !== 'PLAIN') return;
  // "Fixes #12" and "Fixes #${{ n }}" lose their end to a comment, and nothing else would show it.
  const comment = node.comment === undefined ? undefined : /^ +#(\S.*)/.exec(source.text.slice(end, end + 500))?.[1];
  if (comment !== undefined && (/^\d/.test(comment) || comment.includes(OPEN))) {
    const from = start === end ? source.text.indexOf('#', end) : start;
    trap(
      state,
      from,
      'needs_quotes',
      `YAML takes " #" for the start of a comment and drops the rest. ${quoteAdvice(source, from)}`,
    );
  }
  if (
    typeof node.value === 'string' &&
    /^(“.*”|‘.*’)$/.test(node.value) &&
    source.text[start - 2] === ':' &&
    !node.value.includes(' ')
  ) {
    trap(state, start, 'needs_quotes', 'Curly quotes would become part of the value. Use straight quotes.');
  }
  if (typeof node.value !== 'number') return;
  const isExact = Number.isFinite(node.value) && Math.abs(node.value) <= Number.MAX_SAFE_INTEGER;
  if (!isExact || /^[-+]?0\d/.test(node.source)) {
    trap(
      state,
      start,
      'needs_quotes',
      `YAML reads ${node.source} as the number ${node.value}. Quote this: '${node.source}'`,
    );
  }
}

function follow(state: Conversion, alias: Alias.Parsed): Located {
  const [start, end] = alias.range;
  const target = state.anchors.get(alias.source);
  if (target) return target;
  const advice = /^\w/.test(alias.source) ? suggest(alias.source, state.anchors.keys()) : '';
  const message = `A leading * names an anchor, and there is no earlier "&${alias.source}".${advice} ${quoteAdvice(state.source, start)}`;
  trap(state, start, 'needs_quotes', message);
  return { value: '', start, end, size: 0, depth: 0 };
}

function mappingMembers(state: Conversion, node: YAMLMap.Parsed, depth: number): NonNullable<Located['members']> {
  const members: Located['members'] = new Map();
  const own = new Set<string>();
  for (const pair of node.items) {
    const keyStart = pair.key?.range[0] ?? node.range[0];
    const isPlain = isScalar(pair.key) && pair.key.type === 'PLAIN';
    const key = isScalar(pair.key) && isPlain ? pair.key.source : convert(state, pair.key, depth, keyStart).value;
    const value = convert(state, pair.value, depth, keyStart);
    if (key === '<<' && isPlain) {
      const merged = Array.isArray(value.value)
        ? [...(value.members?.values() ?? [])].map((item) => item.node)
        : [value];
      if (!merged.every((one) => isObject(one.value)))
        trap(state, keyStart, 'yaml_syntax', '<< takes a mapping, or a list of them.');
      for (const [name, found] of merged.flatMap((one) => [...(one.members ?? [])]))
        if (!members.has(name)) members.set(name, found);
    } else if (typeof key !== 'string') {
      trap(state, keyStart, 'yaml_syntax', 'A key must be text. If this is an expression, write it as ${{ ... }}.');
    } else {
      if (own.has(key))
        state.source.report(
          keyStart,
          'duplicate_key',
          `"${key}" is given twice. Remove one, or start a new step with "- ".`,
        );
      own.add(key);
      members.set(key, { keyStart, node: value });
    }
  }
  return members;
}

function collection(start: number, end: number, members: NonNullable<Located['members']>, isList: boolean): Located {
  let [size, depth] = [2, 0];
  for (const [key, { node }] of members) {
    size += node.size + (isList ? 1 : String(key).length + 1);
    depth = Math.max(depth, node.depth + 1);
  }
  const entries = [...members].map(([key, { node }]) => [key, node.value] as const);
  const value: Json[] | JsonObject = isList ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  return { value, start, end, size, depth, members };
}

function refuse(state: Conversion, offset: number, message: string): never {
  state.source.report(offset, 'limit', message);
  throw new PastLimit();
}

function convert(state: Conversion, node: ParsedNode | null, depth: number, near: number): Located {
  if (!node) return { value: null, start: near, end: near, size: 1, depth: 0 };
  if (isAlias(node)) return follow(state, node);
  const [start, end] = node.range;
  const tooDeep = `The file is nested too deeply. Steps nest at most ${LIMITS.nesting} deep, and values ${MAX_DEPTH}.`;
  if (depth > MAX_DEPTH) refuse(state, start, tooDeep);
  if (node.tag) {
    const at = Math.max(0, near + state.source.text.slice(near, start).indexOf('!'));
    trap(
      state,
      at,
      'needs_quotes',
      `YAML reads a leading ! as a tag and drops it; tags are not allowed. ${quoteAdvice(state.source, at)}`,
    );
  }
  let located: Located;
  if (isMap(node)) located = collection(start, end, mappingMembers(state, node, depth + 1), false);
  else if (isSeq(node)) {
    const items = node.items.map((item, at) => convert(state, item, depth + 1, node.items[at - 1]?.range[1] ?? start));
    located = collection(
      start,
      end,
      new Map(items.map((item, at) => [at, { keyStart: item.start, node: item }])),
      true,
    );
  } else {
    checkScalar(state, node);
    located = { value: node.tag ? node.source : (node.value as Json), start, end, size: node.source.length, depth: 0 };
  }
  if (located.depth > MAX_DEPTH) refuse(state, start, tooDeep);
  if (located.size > LIMITS.fileBytes) {
    refuse(state, start, `With its aliases expanded the file is past the limit of ${megabytes(LIMITS.fileBytes)}.`);
  }
  if (node.anchor) state.anchors.set(node.anchor, located);
  return located;
}

/** Resolves aliases and merges, and reports what YAML would silently read differently than it was meant. */
export function convertDocument(source: Source, root: ParsedNode | null, broken: Set<number>): Located {
  return convert({ source, anchors: new Map(), broken }, root, 0, 0);
}
