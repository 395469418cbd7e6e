import type { ComponentChildren } from 'preact';
import { useId, useState } from 'preact/hooks';
import { asSchema } from '../../../schema/navigate.ts';
import { isObject, type Json, type JsonObject, member, type Pointer } from '../../../values/json.ts';
import type { Change, Schema } from '../types.ts';
import { Control } from './controls.tsx';
import { Icon } from './icon.tsx';

interface Props {
  schema: Schema;
  value: Json | undefined;
  path?: Pointer;
  onChange(change: Change): void;
}

type Named = Required<Props> & { name: string; required?: boolean; onRemove?(): void };

/** A copy with one change made. */
export function changed(root: Json | undefined, { path: [key, ...path], value }: Change): Json | undefined {
  if (key === undefined) return value;
  if (typeof key === 'number') {
    const list = Array.isArray(root) ? root : [];
    const item = changed(list[key], { path, value });
    return item === undefined ? list.toSpliced(key, 1) : list.toSpliced(key, 1, item);
  }
  const fields = isObject(root) ? root : {};
  return { ...fields, [key]: changed(member(fields, key), { path, value }) };
}

/** The values of a form that is sent whole. */
export function useValues() {
  const [value, setValue] = useState<Json | undefined>({});
  return { value, onChange: (change: Change) => setValue((former) => changed(former, change)) };
}

function Remove({ name, onRemove }: Pick<Named, 'name' | 'onRemove'>) {
  return onRemove ? (
    <button type="button" class="quiet" aria-label={`Remove ${name}`} title="Remove" onClick={onRemove}>
      <Icon name="close" />
    </button>
  ) : null;
}

function Group({ name, schema, onRemove, children }: Named & { children: ComponentChildren }) {
  return (
    <fieldset class="stack">
      <legend>
        {name} <Remove name={name} onRemove={onRemove} />
      </legend>
      {schema.description && <p class="about">{schema.description}</p>}
      {children}
    </fieldset>
  );
}

function Items({ schema, value, path, name, onChange }: Named) {
  const items = Array.isArray(value) ? value : [];
  return (
    <>
      {items.map((item, index) => (
        <Field
          key={`${index}/${items.length}`}
          name={`${name} ${index + 1}`}
          schema={schema.items ?? {}}
          value={item}
          path={[...path, index]}
          onChange={onChange}
          onRemove={() => onChange({ path: [...path, index] })}
        />
      ))}
      <button type="button" onClick={() => onChange({ path: [...path, items.length], value: {} })}>
        Add to {name}
      </button>
    </>
  );
}

function Entries({ schema, value, path, name, onChange }: Named) {
  const [draft, setDraft] = useState('');
  // An entry stays while its value is empty, so that it can be typed.
  const [kept, setKept] = useState<string[]>([]);
  const inner = asSchema(schema.additionalProperties);
  const entries: JsonObject = isObject(value) ? value : {};
  const keys = [...new Set([...Object.keys(entries).filter((key) => entries[key] !== undefined), ...kept])];
  const add = (event: Event): void => {
    event.preventDefault();
    if (draft.trim() !== '') setKept([...keys, draft.trim()]);
    setDraft('');
  };
  const edit = (change: Change): void => {
    setKept(keys);
    onChange(change);
  };
  const remove = (key: string): void => {
    setKept(keys.filter((one) => one !== key));
    onChange({ path: [...path, key] });
  };
  return (
    <>
      {[...new Set([...kept, ...keys])].map((key) => (
        <Field
          key={key}
          name={key}
          schema={inner}
          value={member(entries, key)}
          path={[...path, key]}
          onChange={edit}
          onRemove={() => remove(key)}
        />
      ))}
      <div class="row tight">
        <input
          aria-label={`Name of a new entry in ${name}`}
          placeholder="Name of a new entry"
          value={draft}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && add(event)}
        />
        <button type="button" onClick={add}>
          Add
        </button>
      </div>
    </>
  );
}

/** What draws the inside of a value that has parts. */
export function partsOf(schema: Schema) {
  if (schema.properties) return Fields;
  if (schema.items?.properties) return Items;
  return isObject(schema.additionalProperties) ? Entries : undefined;
}

export function Field(props: Named) {
  const { name, schema, value, path, required = false, onChange, onRemove } = props;
  const id = useId();
  const Parts = partsOf(schema);
  if (Parts)
    return (
      <Group {...props}>
        <Parts {...props} />
      </Group>
    );
  return (
    <div class="field">
      <div>
        <label for={id}>{name}</label> {required && <span class="about">required</span>}
        <p class="about" id={`${id}-about`}>
          {onRemove ? '' : schema.description}
        </p>
      </div>
      <div class="row tight">
        <Control {...{ id, schema, value, required }} onChange={(next) => onChange({ path, value: next })} />
        <Remove name={name} onRemove={onRemove} />
      </div>
    </div>
  );
}

/** A form's fields, made from the JSON Schema of a mapping. An optional mapping asks for nothing until it is begun. */
export function Fields({ schema, value, path = [], required, onChange }: Props & { required?: boolean }) {
  const given: JsonObject = isObject(value) ? value : {};
  const filled = Object.keys(given).filter((name) => given[name] !== undefined);
  const isBegun = required || path.length === 0 || filled.length > 0 || typeof path.at(-1) === 'number';
  const edit = (change: Change): void => {
    const isLast =
      change.value === undefined && change.path.length === path.length + 1 && filled.join() === change.path.at(-1);
    // What is left would lack its required keys.
    onChange(isLast && typeof path.at(-1) === 'string' && schema.required?.length ? { path } : change);
  };
  return (
    <>
      {Object.entries(schema.properties ?? {}).map(([name, one]) => (
        <Field
          key={name}
          name={name}
          schema={one}
          value={member(given, name)}
          path={[...path, name]}
          required={isBegun && schema.required?.includes(name) && one.default === undefined}
          onChange={edit}
        />
      ))}
    </>
  );
}
