import type { BrowserType, LaunchOptions } from 'playwright-core';
import { messageOf, type ProjectContext, StepError } from '../../../engine/contract/index.ts';
import { REF_ENGINE } from '../page/refs.ts';
import { findExecutable } from './executable.ts';
import { NOWHERE } from './proxy.ts';

/** Chromium reads only the last such list, so ours has to repeat Playwright's. A test compares them. */
const OFF_IN_PLAYWRIGHT = `AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
  DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
  NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch SuppressFullscreenFromUnfocusedView
  TcpPortRandomizationWin ThirdPartyStoragePartitioning msEdgeUpdateLaunchServicesPreferredVersion
  msForceBrowserSignIn`.split(/\s+/);
/** A new frame for each document of one site, and a renderer for the address bar, cost a third of a navigation. */
const OFF_FOR_SPEED = ['RenderDocument', 'WebUIOmniboxPopup', 'WebUIOmniboxAimPopup'];

const FLAGS = [
  `--disable-features=${[...OFF_IN_PLAYWRIGHT, ...OFF_FOR_SPEED].join(',')}`,
  // UDP would go round the proxy. Full Chromium and its headless shell spell the switch differently.
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--disable-quic',
  // An error page would load its URL again in the middle of a later step.
  '--disable-auto-reload',
  // Chromium calls these services of its vendor even with background networking off.
  ...['gaia-url', 'component-updater=url-source', 'autofill-server-url', 'gcm-checkin-url'].map(
    (flag) => `--${flag}=http://${NOWHERE}/`,
  ),
];

function explain(error: unknown, executable: string): StepError {
  const text = messageOf(error);
  if (/ProcessSingleton|profile appears to be in use/i.test(text))
    return new StepError('profile_busy', 'Another browser has this profile open. Close that browser.');
  const cause = /X ?server|\$DISPLAY/i.test(text)
    ? 'There is no display for its window. Run it on a desktop. If nobody has to sign in, set headless: true or use xvfb-run.'
    : /sandboxing failed|No usable sandbox/i.test(text)
      ? "Its sandbox cannot run here. Allow unprivileged user namespaces, or install your system's own package of the browser."
      : text.slice(0, 2000);
  return new StepError('launch_failed', `${executable} did not start. ${cause}`);
}

/** Starts a browser on a pipe, so that it ends when this process does, however that happens. */
export async function launch<T>(
  context: ProjectContext,
  { headless, proxy }: { headless: boolean; proxy: string },
  start: (chromium: BrowserType, options: LaunchOptions) => Promise<T>,
): Promise<T> {
  const executablePath = await findExecutable(context);
  const { chromium, selectors } = await import('playwright-core');
  // It refuses when an earlier launch has done this.
  await selectors.register('ref', REF_ENGINE, { contentScript: true }).catch(() => {});
  return start(chromium, {
    executablePath,
    headless,
    args: FLAGS,
    proxy: { server: proxy },
    env: context.childEnv(),
    // Chromium refuses to start its sandbox as root.
    chromiumSandbox: process.getuid?.() !== 0,
    // The engine decides what a signal means: `finally` may still need the page.
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  }).catch((error) => {
    throw explain(error, executablePath);
  });
}
