import { type Document, isCollection, isScalar, isSeq, parseDocument, type Tags, visit } from 'yaml';
import { Refusal } from '../../values/errors.ts';
import { groupBy } from '../../values/group.ts';
import { canonical, formatPointer, type Json, type Pointer } from '../../values/json.ts';

/** Without a value, the entry is removed. */
export type Change = { path: Pointer; value?: Json };

/** Makes sure that everything on the way to a path is a collection that is written out in that place. */
function openWay(document: Document, path: Pointer): void {
  for (const [depth, key] of path.entries()) {
    const at = path.slice(0, depth);
    const node = document.getIn(at, true);
    const length = isSeq(node) ? node.items.length : 0;
    if (typeof key === 'number' ? key < 0 || key > length : isSeq(node))
      throw new Refusal('invalid', `The list "${formatPointer(at)}" has no position ${key}.`);
    if (isCollection(node)) continue;
    if (node && !(isScalar(node) && node.value === null))
      throw new Refusal('invalid', `"${formatPointer(at)}" is an alias or a single value. Change it in the file.`);
    const made = document.createNode(typeof key === 'number' ? [] : {});
    if (isScalar(node)) made.commentBefore = [node.commentBefore, node.comment].filter(Boolean).join('\n') || null;
    if (depth === 0) document.contents = made;
    else document.setIn(at, made);
  }
}

/** The comments of a removed entry go to the end of its collection, since they may be about more than that entry. */
function remove(document: Document, path: Pointer): void {
  const holder = document.getIn(path.slice(0, -1), true);
  if (!isCollection(holder)) return;
  const node = document.getIn(path, true);
  const key = isSeq(holder) ? undefined : holder.items.find((pair) => String(pair.key) === path.at(-1))?.key;
  const notes = [key, node].flatMap((one) => (isScalar(one) ? [one.commentBefore, one.comment] : []));
  holder.comment = [...notes, holder.comment].filter(Boolean).join('\n') || null;
  holder.delete(path.at(-1));
}

function set(document: Document, path: Pointer, value: Json): void {
  openWay(document, path);
  const former = document.getIn(path, true);
  const made = document.createNode(value);
  if (isSeq(former) && isSeq(made)) {
    // Items that stay keep their nodes, and so their comments.
    const unused = groupBy(former.items, (item) => canonical(item));
    former.items = made.items.map((item) => unused.get(canonical(item))?.shift() ?? item);
    return;
  }
  if (isScalar(former) || isCollection(former)) {
    const { comment, commentBefore, anchor } = former;
    Object.assign(made, { comment, commentBefore, anchor });
  }
  document.setIn(path, made);
}

const dataOf = (text: string): string => canonical(parseDocument(text, { merge: true }).toJS());

/** The library spaces every line its own way. Lines that differ from the author's only by that get their spacing back. */
function respaced(edited: string, original: string): string {
  const squeezed = (line: string): string => line.replace(/(?<=\S)[ \t]+/g, '');
  const authors = new Map(original.split(/\r?\n/).map((line) => [squeezed(line), line]));
  const restored = edited
    .split('\n')
    .map((line) => authors.get(squeezed(line)) ?? line)
    .join('\n');
  return dataOf(restored) === dataOf(edited) ? restored : edited;
}

/** The library would write each number anew from its value, which rounds a long id and drops a leading zero. */
const numbersAsWritten = (tags: Tags): Tags =>
  tags.map((tag) => {
    if (typeof tag === 'string' || tag.collection || !/:(int|float)$/.test(tag.tag)) return tag;
    return { ...tag, stringify: (node, ...rest) => node.source ?? tag.stringify?.(node, ...rest) ?? '' };
  });

/** Applies changes to a YAML text, and keeps its comments, indentation and line ends. */
export function editYaml(text: string, changes: readonly Change[]): string {
  const document = parseDocument(text.replaceAll('\r\n', '\n'), { merge: true, customTags: numbersAsWritten });
  if (document.errors.length > 0)
    throw new Refusal('invalid', 'The file is not valid YAML. Mend it in an editor first.');
  for (const { path, value } of changes) {
    if (value === undefined) remove(document, path);
    else set(document, path, value);
  }
  visit(document, {
    Alias(_key, alias) {
      if (!alias.resolve(document))
        throw new Refusal('invalid', `The alias *${alias.source} needs what this removes. Change it in the file.`);
    },
  });
  const indent = /^( +)[^\s#]/m.exec(text)?.[1]?.length ?? 2;
  const written = document.toString({
    lineWidth: 0,
    indent,
    indentSeq: !/^- /m.test(text),
    flowCollectionPadding: false,
  });
  const edited = respaced(written, text);
  return text.includes('\r\n') ? edited.replaceAll('\n', '\r\n') : edited;
}
