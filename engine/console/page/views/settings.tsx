import { useState } from 'preact/hooks';
import { canonical, type Json, valueAt } from '../../../values/json.ts';
import { announce, send } from '../api.ts';
import { count, fileName } from '../format.ts';
import { useAction, useApi } from '../hooks.ts';
import { Await, Badge, Card, Form, Heading, Notice } from '../parts/basics.tsx';
import { changed, Field, partsOf } from '../parts/fields.tsx';
import { Icon } from '../parts/icon.tsx';
import { shared } from '../state.ts';
import type { Change, ConfigView, Schema } from '../types.ts';
import { Panels } from './panels.tsx';
import { Secrets } from './secrets.tsx';

/** Changes outlast a visit to another view, and keep their version, so that no edit of the file is lost unseen. */
const unsaved = shared<{ base: ConfigView; changes: Change[] } | undefined>(undefined);
addEventListener('beforeunload', (event) => unsaved.get() && event.preventDefault());

/** Typing in one field is one change. Removals stay apart, since each shifts the items of a list. */
function withChange(changes: readonly Change[], change: Change): Change[] {
  const last = changes.at(-1);
  const isSame =
    last?.value !== undefined && change.value !== undefined && canonical(last.path) === canonical(change.path);
  return [...(isSame ? changes.slice(0, -1) : changes), change];
}

function Section(props: { name: string; schema: Schema; value: Json | undefined; onChange(change: Change): void }) {
  const { name, schema, value } = props;
  const Parts = partsOf(schema);
  return (
    <details onInvalidCapture={(event) => (event.currentTarget.open = true)}>
      <summary>
        <Icon name="fold" />
        <strong>{name}</strong>
        <small>{schema.description}</small>
        {value !== undefined && value !== null && <Badge tone="accent">Set</Badge>}
      </summary>
      <div class="stack padded">{Parts ? <Parts {...props} path={[name]} /> : <Field {...props} path={[name]} />}</div>
    </details>
  );
}

function ConfigForm({ latest }: { latest: ConfigView }) {
  const [draft, setDraft] = [unsaved.use(), unsaved.set];
  const [saved, setSaved] = useState<{ over: ConfigView; config: ConfigView }>();
  const [discards, setDiscards] = useState(0);
  const action = useAction();
  const { base, changes } = draft ?? { base: saved?.over === latest ? saved.config : latest, changes: [] };
  const values = changes.reduce<Json | undefined>(changed, base.values);
  const save = async (): Promise<void> => {
    setSaved({ over: latest, config: await send('PUT', '/api/config', { revision: base.revision, changes }) });
    setDraft(undefined);
    announce('reload');
  };
  const discard = async (): Promise<void> => {
    setDraft(undefined);
    setSaved(undefined);
    setDiscards(discards + 1);
    announce('reload');
  };
  const onChange = (change: Change): void => setDraft({ base, changes: withChange(changes, change) });
  return (
    <Form onSubmit={() => draft && action.run(save)}>
      <Notice>{base.problems.join('\n')}</Notice>
      <Card
        key={discards}
        title={fileName(base.file)}
        aside={<span class="about">An empty field takes its default</span>}
        flush
      >
        {Object.entries(base.schema.properties ?? {}).map(([name, schema]) => (
          <Section key={name} name={name} schema={schema} value={valueAt(values, [name])} onChange={onChange} />
        ))}
      </Card>
      <Notice tone="ok">{saved && !draft && `Saved to ${base.file}.`}</Notice>
      {draft && (
        <div class="card padded stack close save">
          <Notice>{action.error}</Notice>
          <div class="row">
            <button type="submit" class="primary" disabled={action.busy}>
              Save
            </button>
            <button type="button" onClick={() => action.run(discard)}>
              Discard
            </button>
            <span class="about">{count(changes.length, 'unsaved change')}</span>
          </div>
        </div>
      )}
    </Form>
  );
}

export function Settings() {
  const config = useApi<ConfigView>('/api/config', { on: ['reload'] });
  return (
    <>
      <Heading title="Settings" about="Changes go to the project's files, and comments there are kept." />
      <div class="columns">
        <div class="stack">
          <Await loaded={config}>{(latest) => <ConfigForm latest={latest} />}</Await>
        </div>
        <div class="stack">
          <Secrets />
          <Panels />
        </div>
      </div>
    </>
  );
}
