import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  codeOf,
  type ProjectContext,
  type SpawnOptions,
  type StepContext,
  StepError,
} from '../../engine/contract/index.ts';
import { untrustedEnv } from '../../engine/contract/untrusted.ts';
import { agentSection } from './config.ts';
import { endpointOf, KEY_NAME } from './endpoint.ts';

/** What a back end needs to start an agent. */
export interface AgentLaunch {
  command: string[];
  cwd: string;
  env: SpawnOptions['env'];
  signal: AbortSignal;
}

export async function programOf(context: ProjectContext): Promise<{ command: string[]; isAcp: boolean }> {
  const { command, acp } = context.config(agentSection);
  if (command && acp)
    throw new StepError('invalid_config', 'Give only one of agent.command and agent.acp in tidegate.yml.', {
      permanent: true,
    });
  return {
    command: await context.reveal(acp ?? command ?? ['dsh', '--profile', 'headless']),
    isAcp: acp !== undefined,
  };
}

/** DSH's program, or a file of its package. Any agent may lie in a folder that is named dsh. */
const DSH = /(^|[\\/])dsh(\.\w+|@[\w.-]+)?$|@deepseek-ai[\\/]dsh[\\/]/;

/**
 * The key travels with its address, but only DSH is known to heed that: opencode would send another endpoint's key to
 * DeepSeek. An agent may have a login of its own.
 */
async function modelVariables(context: StepContext): Promise<Record<string, string>> {
  try {
    const { url, key, isChosen } = await endpointOf(context);
    if (isChosen && !(await programOf(context)).command.some((word) => DSH.test(word))) return {};
    return key ? { [KEY_NAME]: key, DEEPSEEK_BASE_URL: url } : {};
  } catch (error) {
    if (codeOf(error) === 'missing_secret') return {};
    throw error;
  }
}

/** What git needs to see the files as the user does, and to commit in their name. */
const SHARED_SETTINGS =
  '^(user\\.(name|email)$|core\\.(autocrlf|eol|excludesfile|attributesfile|longpaths)$|safe\\.|filter\\.)';

/** The user's own file may hold a login, and is read again when we push. So the agent gets a copy of a part of it. */
async function ownGitConfig(context: StepContext): Promise<string> {
  const file = join(context.runDir(), `gitconfig-${context.key.slice(0, 8)}`);
  const git = (...args: string[]) => context.exec(['git', 'config', ...args], { quiet: true });
  await writeFile(file, '');
  // An agent can work where there is no git.
  const listed = await git('--global', '--includes', '--null', '--get-regexp', SHARED_SETTINGS).catch(() => undefined);
  for (const [, key = '', value = 'true'] of listed?.stdout.matchAll(/([^\n\0]+)(?:\n([^\0]*))?\0/g) ?? [])
    await git('--file', file, '--add', '--', key, value);
  return file;
}

/** Where agents keep their own settings and login, and which endpoint they ask. */
const AGENT_SETTINGS = ['DSH_\\w+', '\\w+_BASE_URL', 'XDG_(CONFIG|DATA|CACHE)_HOME', 'CODEX_HOME', 'CLAUDE_CONFIG_DIR'];

/** A host's agent has a model of its own. */
export async function agentEnvironment(context: StepContext): Promise<SpawnOptions['env']> {
  return {
    ...untrustedEnv(context, AGENT_SETTINGS),
    GIT_CONFIG_GLOBAL: await ownGitConfig(context),
    ...(!context.services.agent && (await modelVariables(context))),
    ...(await context.reveal(context.config(agentSection).env)),
  };
}

export function agentFailure(what: string, output: string, context: StepContext): StepError {
  const end = context.mask(output.trim()).slice(-2000);
  return new StepError('agent_failed', `The agent ${what}${end ? `:\n${end}` : '.'}`);
}
