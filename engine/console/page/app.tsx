import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { messageOf } from '../../values/errors.ts';
import { followEvents, online, session, signOut } from './api.ts';
import { words } from './format.ts';
import { useAction } from './hooks.ts';
import { Empty, Notice } from './parts/basics.tsx';
import { Icon, type IconName } from './parts/icon.tsx';
import { address } from './router.ts';
import { visible } from './state.ts';
import { chosenTheme, isEmbedded, showTheme } from './theme.ts';
import { Browser } from './views/browser.tsx';
import { Deliveries, Runs } from './views/lists.tsx';
import { Overview } from './views/overview.tsx';
import { RunView } from './views/run.tsx';
import { Settings } from './views/settings.tsx';
import { SignIn } from './views/sign-in.tsx';
import { Workflow, Workflows } from './views/workflows.tsx';

const SECTIONS = ['overview', 'workflows', 'runs', 'deliveries', 'browser', 'settings'] as const satisfies IconName[];
const THEMES = ['system', 'light', 'dark'] as const;

function View({ section, name }: { section: string; name?: string }) {
  const [error] = useErrorBoundary();
  if (error) return <Notice>This view could not be drawn: {messageOf(error)}</Notice>;
  if (section === 'workflows') return name ? <Workflow name={decodeURIComponent(name)} /> : <Workflows />;
  if (section === 'runs') return name ? <RunView id={name} /> : <Runs />;
  if (section === 'deliveries') return <Deliveries />;
  if (section === 'browser') return <Browser />;
  if (section === 'settings') return <Settings />;
  return section === 'overview' ? <Overview /> : <Empty>There is no such view.</Empty>;
}

function Account() {
  const chosen = chosenTheme.use();
  const theme = THEMES.find((one) => one === chosen) ?? 'system';
  const { run } = useAction();
  const cycle = (): void => {
    const next = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length] ?? null;
    chosenTheme.set(next);
    showTheme(next);
  };
  return (
    <div class="account">
      <button type="button" onClick={cycle} title={`Theme: ${theme}`}>
        <Icon name={theme} />
        <span>Theme: {theme}</span>
      </button>
      <button type="button" onClick={() => run(signOut)} title="Sign out">
        <Icon name="leave" />
        <span>Sign out</span>
      </button>
    </div>
  );
}

function Navigation({ section }: { section: string }) {
  return (
    <nav class="navigation" aria-label="Main">
      <div class="brand">
        <img src="/console/icon.svg" alt="" width="26" height="26" />
        <span>Tidegate</span>
      </div>
      {SECTIONS.map((name) => (
        <a
          key={name}
          href={name === 'overview' ? '/' : `/${name}`}
          title={words(name)}
          aria-current={name === section ? 'page' : undefined}
        >
          <Icon name={name} />
          <span>{words(name)}</span>
        </a>
      ))}
      {!isEmbedded && <Account />}
    </nav>
  );
}

export function App({ refusal }: { refusal?: string }) {
  const [key, isVisible, isOnline, { pathname, searchParams }] = [
    session.use(),
    visible.use(),
    online.use(),
    address.use(),
  ];
  const [, first, name] = pathname.split('/');
  const section = first || 'overview';
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    const ended = new AbortController();
    if (key && isVisible) void followEvents(ended.signal);
    return () => ended.abort();
  }, [key, isVisible]);
  useEffect(() => {
    document.title = `${name || words(section)} · Tidegate`;
    scrollTo(0, 0);
    // A frame must not take the keyboard from the page around it.
    if (document.hasFocus()) main.current?.focus({ preventScroll: true });
  }, [pathname]);
  if (!key) return <SignIn refusal={refusal} />;
  return (
    <div class="shell">
      {searchParams.get('nav') !== '0' && <Navigation section={section} />}
      <main ref={main} tabIndex={-1}>
        {!isOnline && <Notice tone="warn">The server cannot be reached. This page catches up when it is back.</Notice>}
        <View key={pathname} section={section} name={name} />
      </main>
    </div>
  );
}
