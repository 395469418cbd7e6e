import { useState } from 'preact/hooks';
import { optionsOf, typesOf } from '../../../schema/navigate.ts';
import { type Json, parseExact } from '../../../values/json.ts';
import { isPassword } from '../../../values/passwords.ts';
import type { Schema } from '../types.ts';

export interface ControlProps {
  id: string;
  schema: Schema;
  value: Json | undefined;
  required: boolean;
  /** Undefined leaves the value out, so that its default applies. */
  onChange(value: Json | undefined): void;
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));
const common = ({ id, required }: ControlProps) => ({ id, required, 'aria-describedby': `${id}-about` });

function Choice(props: ControlProps & { choices: readonly unknown[] }) {
  const { schema, value, choices, required, onChange } = props;
  const unset =
    schema.default === undefined ? (required ? 'Choose…' : 'Not set') : `Default (${textOf(schema.default)})`;
  const at = choices.indexOf(value);
  return (
    <select
      {...common(props)}
      value={at < 0 ? '' : at}
      onChange={({ currentTarget }) => onChange(choices[currentTarget.selectedIndex - 1] as Json | undefined)}
    >
      <option value="">{unset}</option>
      {choices.map((choice, index) => (
        <option key={index} value={index}>
          {textOf(choice)}
        </option>
      ))}
    </select>
  );
}

interface Notation {
  show(value: unknown): string;
  /** Throws if the text is not in this notation. */
  read(text: string): Json;
  hint: string;
  rows: number;
}

const TEXT: Notation = { show: textOf, read: (text) => text, hint: '', rows: 1 };
const JSON_TEXT: Notation = { show: (value) => JSON.stringify(value) ?? '', read: parseExact, hint: 'JSON', rows: 2 };
const NUMBER: Notation = {
  ...TEXT,
  hint: 'A number',
  // A number too long to be exact stays text, which the server refuses by name.
  read: (text) => (Math.abs(+text) <= Number.MAX_SAFE_INTEGER ? +text : parseExact(Number.isFinite(+text) ? text : '')),
};
const LINES: Notation = {
  show: (value) => (Array.isArray(value) ? value.map(textOf).join('\n') : textOf(value)),
  read: (text) => text.split('\n').flatMap((line) => line.trim() || []),
  hint: 'One on each line',
  rows: 2,
};

/** JSON where the text is that, and else the text itself. A text that would be misread is shown in quotes. */
const ANY: Notation = {
  ...TEXT,
  show: (value) => (typeof value === 'string' && ANY.read(value) === value ? value : JSON_TEXT.show(value)),
  read(text) {
    try {
      return parseExact(text);
    } catch {
      return text;
    }
  },
};

function notationOf(schema: Schema): Notation {
  const types = typesOf(schema);
  if (types.includes('string')) return TEXT;
  if (types.includes('number') || types.includes('integer')) return NUMBER;
  if (types.includes('array')) return schema.items && notationOf(schema.items) === TEXT ? LINES : JSON_TEXT;
  return types.includes('object') || optionsOf(schema)?.every(({ type }) => type === 'object') ? JSON_TEXT : ANY;
}

/** It keeps the text as typed, since reading and showing it again would drop a half-typed line or number. */
function Typed(props: ControlProps) {
  const { schema, value, onChange } = props;
  const notation = notationOf(schema);
  const [typed, setTyped] = useState({ text: notation.show(value), value });
  const text = typed.value === value ? typed.text : notation.show(value);
  const onInput = ({ currentTarget: field }: { currentTarget: HTMLTextAreaElement }): void => {
    let read = value;
    try {
      read = field.value.trim() === '' ? undefined : notation.read(field.value);
      field.setCustomValidity('');
      onChange(read);
    } catch {
      field.setCustomValidity(`${notation.hint} is needed here.`);
    }
    setTyped({ text: field.value, value: read });
  };
  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || notation.rows > 1) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  };
  const placeholder = notation.show(schema.default) || notation.hint;
  const rows = Math.min(12, Math.max(notation.rows, (text || placeholder).split('\n').length));
  return <textarea {...common(props)} {...{ rows, placeholder, onInput, onKeyDown }} value={text} spellcheck={false} />;
}

function Password(props: ControlProps) {
  const onInput = ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
    props.onChange(currentTarget.value || undefined);
  return <input {...common(props)} type="password" autocomplete="off" value={textOf(props.value)} onInput={onInput} />;
}

export function Control(props: ControlProps) {
  if (isPassword(props.schema)) return <Password {...props} />;
  const choices = props.schema.enum ?? (props.schema.type === 'boolean' ? [true, false] : undefined);
  return choices ? <Choice {...props} choices={choices} /> : <Typed {...props} />;
}
