import { useRef, useState } from 'preact/hooks';
import { announce, send } from '../api.ts';
import { useAction, useApi } from '../hooks.ts';
import { Badge, Card, Dialog, Form, Notice } from '../parts/basics.tsx';
import type { PanelAction, PanelItem, PanelView } from '../types.ts';

const TONES = { ok: 'ok', note: 'muted', problem: 'error' } as const;

function Item({ panel, item }: { panel: string; item: PanelItem }) {
  const action = useAction();
  const [asked, setAsked] = useState<PanelAction>();
  const [message, setMessage] = useState<string>();
  const stop = useRef(new AbortController());
  const act = ({ name, confirm }: PanelAction) =>
    action.run(async () => {
      setAsked(undefined);
      setMessage(undefined);
      stop.current = new AbortController();
      const { signal } = stop.current;
      const body = { item: item.id, action: name, confirmed: confirm };
      const reply = await send<{ message: string }>('POST', `/api/panels/${panel}`, body, signal)
        .catch((error) => (signal.aborted ? { message: 'Stopped.' } : Promise.reject(error)))
        .finally(() => announce('reload'));
      setMessage(reply.message);
    });
  return (
    <li class="item stack close">
      <div class="row">
        <strong>{item.title}</strong>
        <Badge tone={TONES[item.state.status]}>{item.state.label}</Badge>
      </div>
      <p class="message about">{item.text}</p>
      <Notice>{action.error}</Notice>
      <Notice tone="muted">{action.busy ? 'Working…' : message}</Notice>
      <div class="row">
        {item.actions.map((one) => (
          <button
            key={one.name}
            type="button"
            disabled={action.busy}
            onClick={() => (one.confirm ? setAsked(one) : act(one))}
          >
            {one.label}
          </button>
        ))}
        {action.busy && (
          <button type="button" class="danger" onClick={() => stop.current.abort()}>
            Stop
          </button>
        )}
      </div>
      {asked && (
        <Dialog title={item.title} onClose={() => setAsked(undefined)}>
          <Form onSubmit={() => act(asked)}>
            {(asked.confirm ?? '').split(/\n+(?! )/).map((paragraph) => (
              <p key={paragraph}>{paragraph}</p>
            ))}
            <label class="row tight">
              <input type="checkbox" required /> I have read this, and I agree
            </label>
            <button type="submit" class="primary">
              {asked.label}
            </button>
          </Form>
        </Dialog>
      )}
    </li>
  );
}

export function Panels() {
  const { data = [] } = useApi<PanelView[]>('/api/panels', { on: ['reload'] });
  return (
    <>
      {data.map(({ name, title, description, items, problem }) => (
        <Card key={name} title={title} flush>
          <p class="item dim">{description}</p>
          <Notice>{problem}</Notice>
          <ul>
            {items.map((item) => (
              <Item key={item.id} panel={name} item={item} />
            ))}
          </ul>
        </Card>
      ))}
    </>
  );
}
