import { useState } from 'preact/hooks';
import { announce, send } from '../api.ts';
import { useAction, useApi } from '../hooks.ts';
import { Await, Card, Dialog, Form, Mark, Notice } from '../parts/basics.tsx';
import type { SecretView } from '../types.ts';

const SOURCES = { environment: 'Set in the environment', file: 'Set in .env', host: 'Set by the host' };

function SecretForm({ secret, onDone }: { secret: Partial<SecretView>; onDone(): void }) {
  const [name, setName] = useState(secret.name ?? '');
  const [value, setValue] = useState('');
  const action = useAction();
  const store = (method: string, body?: object) =>
    action.run(async () => {
      await send(method, `/api/secrets/${encodeURIComponent(name.trim())}`, body);
      announce('reload');
      onDone();
    });
  // A password field drops line breaks, which a private key needs.
  const onPaste = (event: ClipboardEvent): void => {
    const text = event.clipboardData?.getData('text').trim() ?? '';
    if (!text.includes('\n')) return;
    event.preventDefault();
    setValue(text);
  };
  return (
    <Form onSubmit={() => store('PUT', { value })}>
      {!secret.name && (
        <label class="stack close">
          Name
          <input required spellcheck={false} value={name} onInput={(event) => setName(event.currentTarget.value)} />
        </label>
      )}
      <label class="stack close">
        Value
        <input
          type="password"
          required
          autocomplete="off"
          value={value}
          onPaste={onPaste}
          onInput={(event) => setValue(event.currentTarget.value)}
        />
      </label>
      <p class="about">It goes to .env, which only your account can read, and is never shown again.</p>
      <Notice>{action.error}</Notice>
      <div class="row">
        <button type="submit" class="primary" disabled={action.busy}>
          Save the secret
        </button>
        {secret.source === 'file' && (
          <button type="button" class="danger" disabled={action.busy} onClick={() => store('DELETE')}>
            Remove it
          </button>
        )}
      </div>
    </Form>
  );
}

export function Secrets() {
  const loaded = useApi<SecretView[]>('/api/secrets', { on: ['reload'] });
  const [open, setOpen] = useState<Partial<SecretView>>();
  const close = (): void => setOpen(undefined);
  const add = (
    <button type="button" onClick={() => setOpen({})}>
      Add a secret
    </button>
  );
  const row = (secret: SecretView) => (
    <li key={secret.name} class="item spread">
      <Mark status={secret.set ? 'succeeded' : 'pending'} />
      <div>
        <span class="literal">{secret.name}</span>
        <small>{secret.source ? SOURCES[secret.source] : 'Not set'}</small>
      </div>
      {secret.source !== 'environment' && (
        <button
          type="button"
          aria-label={`${secret.set ? 'Change' : 'Set'} ${secret.name}`}
          onClick={() => setOpen(secret)}
        >
          {secret.set ? 'Change' : 'Set'}
        </button>
      )}
    </li>
  );
  return (
    <Card title="Secrets" aside={add} flush>
      <Await loaded={loaded}>{(secrets) => <ul>{secrets.map(row)}</ul>}</Await>
      {open && (
        <Dialog title={open.name ?? 'New secret'} onClose={close}>
          <SecretForm secret={open} onDone={close} />
        </Dialog>
      )}
    </Card>
  );
}
