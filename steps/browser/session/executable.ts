import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import which from 'which';
import {
  type Finding,
  messageOf,
  type ProjectContext,
  permanentError,
  type StepError,
} from '../../../engine/contract/index.ts';
import { browserSection } from '../config.ts';

const BROWSERS = {
  chrome: { linux: ['google-chrome', 'google-chrome-stable'], mac: 'Google Chrome', windows: 'Google/Chrome' },
  msedge: { linux: ['microsoft-edge', 'microsoft-edge-stable'], mac: 'Microsoft Edge', windows: 'Microsoft/Edge' },
  chromium: { linux: ['chromium', 'chromium-browser'], mac: 'Chromium', windows: 'Chromium' },
};
type Channel = keyof typeof BROWSERS;

function placesOf(channel: Channel): string[] {
  const { linux, mac, windows } = BROWSERS[channel];
  if (process.platform === 'darwin')
    return ['/', homedir()].map((root) => join(root, 'Applications', `${mac}.app`, 'Contents/MacOS', mac));
  if (process.platform !== 'win32') return linux;
  const file = channel === 'msedge' ? 'msedge.exe' : 'chrome.exe';
  return ['LOCALAPPDATA', 'PROGRAMFILES', 'PROGRAMFILES(X86)']
    .flatMap((name) => process.env[name] ?? [])
    .map((root) => join(root, windows, 'Application', file));
}

const locate = (name: string): string | null => which.sync(name, { nothrow: true });
const missing = (message: string): StepError => permanentError('no_browser', message);

export async function findExecutable(context: ProjectContext): Promise<string> {
  const { executable, channel } = context.config(browserSection);
  if (executable !== undefined) {
    const found = locate(/[\\/]/.test(executable) ? resolve(context.projectDir, executable) : executable);
    if (found) return found;
    throw missing(
      `browser.executable is "${executable}", which is no program here. Correct it, or remove it to use an installed Edge, Chrome or Chromium.`,
    );
  }
  const all: Channel[] =
    process.platform === 'win32' ? ['msedge', 'chrome', 'chromium'] : ['chrome', 'msedge', 'chromium'];
  const channels = channel === 'auto' ? all : [channel];
  const found =
    channels.flatMap(placesOf).map(locate).find(Boolean) ??
    (channels.includes('chromium') && locate((await import('playwright-core')).chromium.executablePath()));
  if (found) return found;
  throw missing(
    `Found no ${channels.map((one) => BROWSERS[one].mac).join(' or ')}. Install one, or run "npx playwright-core install chromium", or set browser.executable in tidegate.yml.`,
  );
}

export async function doctor(context: ProjectContext): Promise<Finding[]> {
  try {
    return [{ subject: 'browser', status: 'ok', message: await findExecutable(context) }];
  } catch (error) {
    const { executable, channel } = context.config(browserSection);
    const isChosen = executable !== undefined || channel !== 'auto';
    return [{ subject: 'browser', status: isChosen ? 'problem' : 'note', message: messageOf(error) }];
  }
}
