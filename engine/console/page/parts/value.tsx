import { useMemo, useState } from 'preact/hooks';
import { isObject, type Json } from '../../../values/json.ts';
import { count } from '../format.ts';
import { Icon } from './icon.tsx';
import { Markdown, Outside } from './markdown.tsx';

const SHOWN_CHARACTERS = 30_000;
const ONE_LINE = 60;
const SHOWN_FIELDS = 50;
const LOOKS_LIKE_MARKDOWN = /^(#{1,6} |[-*] |\d+\. |> |```|\|.*\|)|\*\*\S|\]\(http|`\S/m;

export function download(name: string, content: BlobPart): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function Block({ name, text }: { name: string; text: string }) {
  return (
    <>
      <pre>{text.slice(0, SHOWN_CHARACTERS)}</pre>
      {text.length > SHOWN_CHARACTERS && (
        <button type="button" onClick={() => download(`${name}.txt`, text)}>
          <Icon name="download" /> Download all {count(text.length, 'character')}
        </button>
      )}
    </>
  );
}

function Prose({ name, text }: { name: string; text: string }) {
  const [isRaw, setRaw] = useState(false);
  return (
    <div class="prose">
      <button type="button" class="quiet" aria-pressed={isRaw} onClick={() => setRaw(!isRaw)}>
        Source
      </button>
      {isRaw ? <Block name={name} text={text} /> : <Markdown text={text} />}
    </div>
  );
}

function jsonOf(value: Json): string {
  const indented = JSON.stringify(value, null, 2);
  return indented.length > ONE_LINE ? indented : indented.replace(/\n */g, ' ');
}

export function Value({ name, value, rich }: { name: string; value: Json | undefined; rich?: boolean }) {
  const text = useMemo(() => (typeof value === 'string' ? value : jsonOf(value ?? null)), [value]);
  const isProse = rich && typeof value === 'string' && !/^std(out|err)$/.test(name) && text.length <= SHOWN_CHARACTERS;
  if (isProse && LOOKS_LIKE_MARKDOWN.test(text)) return <Prose name={name} text={text} />;
  if (text.length > 300 || text.includes('\n')) return <Block name={name} text={text} />;
  if (text === '') return <span class="dim">empty</span>;
  return /^https?:\/\/\S+$/.test(text) ? <Outside href={text}>{text}</Outside> : <span class="literal">{text}</span>;
}

/** A mapping field by field, or any other value whole. With `rich`, texts are drawn as Markdown. */
export function Values({ value, rich }: { value: Json | undefined; rich?: boolean }) {
  const fields = isObject(value) ? Object.entries(value) : [];
  if (isObject(value) && fields.length === 0) return <span class="dim">None</span>;
  if (fields.length === 0 || fields.length > SHOWN_FIELDS) return <Value name="value" value={value} rich={rich} />;
  return (
    <dl class="values">
      {fields.map(([name, one]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Value name={name} value={one} rich={rich} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
