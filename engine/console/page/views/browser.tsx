import { useRef, useState } from 'preact/hooks';
import { count } from '../format.ts';
import { useApi } from '../hooks.ts';
import { Await, Card, Empty, Form, Heading, Notice, Time } from '../parts/basics.tsx';
import { Icon } from '../parts/icon.tsx';
import { type Cast, Screen, Thumbnail, useCast } from '../parts/screen.tsx';
import { Takeover } from '../parts/takeover.tsx';
import { address, setQuery } from '../router.ts';
import { remembered } from '../state.ts';
import type { LivePage, LiveStatus } from '../types.ts';

const marker = remembered('marker');

function AddressBar({ url, send, disabled }: { url: string; send: Cast['send']; disabled: boolean }) {
  const [typed, setTyped] = useState<string>();
  const go = (): void => {
    send({ type: 'navigate', url: typed ?? url });
    setTyped(undefined);
  };
  return (
    <Form layout="row tight address" onSubmit={go}>
      {(['back', 'reload'] as const).map((type) => (
        <button
          key={type}
          type="button"
          class="quiet"
          aria-label={type === 'back' ? 'Back' : 'Reload'}
          disabled={disabled}
          onClick={() => send({ type })}
        >
          <Icon name={type} />
        </button>
      ))}
      <input
        aria-label="Address"
        readOnly={disabled}
        spellcheck={false}
        value={typed ?? url}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onBlur={() => setTyped(undefined)}
      />
    </Form>
  );
}

function PageDialog({ dialog, send }: { dialog: NonNullable<LivePage['dialog']>; send: Cast['send'] }) {
  const [text, setText] = useState<string>();
  return (
    <Form layout="item stack close" onSubmit={() => send({ type: 'dialog', accept: true, text })}>
      <p class="message">The page asks: {dialog.message}</p>
      <div class="row tight">
        {dialog.type === 'prompt' && (
          <input aria-label="Answer" onInput={(event) => setText(event.currentTarget.value)} />
        )}
        <button type="submit" class="primary">
          OK
        </button>
        <button type="button" onClick={() => send({ type: 'dialog', accept: false })}>
          Dismiss
        </button>
      </div>
    </Form>
  );
}

function Viewer({ page, id }: { page: LivePage; id: string }) {
  const cast = useCast(id);
  const [isTaken, setTaken] = useState(false);
  const toggle = useRef<HTMLButtonElement>(null);
  const isMarked = marker.use() !== 'off';
  const { frame, send } = cast;
  const click = id === page.id ? page.lastClick : frame?.lastClick;
  const leave = (): void => {
    setTaken(false);
    toggle.current?.focus();
  };
  return (
    <section class={isTaken ? 'card viewer taken' : 'card viewer'} aria-label="Live page">
      <div class="tabs">
        {page.tabs.map((tab) => (
          <button key={tab.id} type="button" aria-pressed={tab.id === id} onClick={() => setQuery({ page: tab.id })}>
            {tab.title || tab.url}
          </button>
        ))}
      </div>
      <div class="row toolbar">
        <AddressBar url={page.tabs.find((tab) => tab.id === id)?.url ?? ''} send={send} disabled={!isTaken} />
        <label class="row tight nowrap">
          <input type="checkbox" checked={isMarked} onChange={() => marker.set(isMarked ? 'off' : null)} /> Last click
        </label>
        <button ref={toggle} type="button" class={isTaken ? '' : 'primary'} onClick={() => setTaken(!isTaken)}>
          {isTaken ? 'Hand back' : 'Take over'}
        </button>
      </div>
      {page.dialog && id === page.id && <PageDialog dialog={page.dialog} send={send} />}
      <Screen cast={cast}>
        {isMarked && frame && click && (
          <span
            class="click"
            style={{ left: `${(100 * click.x) / frame.width}%`, top: `${(100 * click.y) / frame.height}%` }}
          />
        )}
        <Notice>{cast.error}</Notice>
        {isTaken && <Takeover cast={cast} onLeave={leave} />}
      </Screen>
      <p class="item about">
        {isTaken
          ? 'Your mouse and keyboard act on the page, and its run goes on. Shift+Escape hands it back.'
          : `Opened by ${page.owner}, in the profile ${page.profile}.`}
      </p>
    </section>
  );
}

function Visits({ visits }: Pick<LiveStatus, 'visits'>) {
  return (
    <>
      {Object.entries(visits)
        .filter(([, all]) => all.length > 0)
        .map(([profile, all]) => (
          <Card
            key={profile}
            title={`Visits in ${profile}`}
            aside={<span class="about">{count(all.length, 'visit')}</span>}
            flush
          >
            <ol class="visits">
              {all.map(({ url, at }) => (
                <li key={`${at} ${url}`} class="item spread">
                  <span title={url}>{url}</span>
                  <Time at={at} />
                </li>
              ))}
            </ol>
          </Card>
        ))}
    </>
  );
}

export function Browser() {
  const loaded = useApi<LiveStatus>('/api/live', { everyMs: 1000 });
  const { page: id, owner, nav } = Object.fromEntries(address.use().searchParams);
  const { pages = [], visits = {} } = loaded.data ?? {};
  const isWanted = (page: LivePage): boolean =>
    id ? page.tabs.some((tab) => tab.id === id) : !owner || page.owner === owner;
  const shown = pages.find(isWanted);
  const others = pages.filter((page) => page !== shown);
  const absent =
    id || owner ? 'That page is not open.' : 'No page is open. One appears here while a run uses the browser.';
  const viewer = (
    <Await loaded={loaded}>
      {() =>
        shown ? (
          <Viewer key={id ?? shown.id} page={shown} id={id ?? shown.id} />
        ) : (
          <div class="card">
            <Empty>{absent}</Empty>
          </div>
        )
      }
    </Await>
  );
  if (nav === '0') return viewer;
  return (
    <>
      <Heading title="Live browser" about="Watch the pages that runs have open, or take one over." />
      {viewer}
      <div class="gallery">
        {others.map((page) => (
          <Thumbnail key={page.id} page={page} />
        ))}
      </div>
      <Visits visits={visits} />
    </>
  );
}
