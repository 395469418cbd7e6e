// The workspace as a repository on a forge.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Schema } from '../../contract/schema.ts';
import { repos } from '../../contract/sections.ts';
import { type Config, sectionOf } from '../../project/settings.ts';
import type { Runtime } from '../../run/runtime.ts';
import type { Service } from '../../server/service.ts';
import { messageOf } from '../../values/errors.ts';
import { isObject, member } from '../../values/json.ts';
import { type Conversation, verbatim } from '../conversation.ts';
import type { ChatQuestion } from '../protocol.ts';
import { performOnce } from '../step-session.ts';

const OFFERED = 15;
const LISTS: Readonly<Record<string, string>> = { issue: 'issues', pr: 'prs' };

/** A file that gives a project's kind away, and that kind's usual way from a fresh checkout to its tests. */
const USUAL_TESTS = [
  ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile && pnpm test'],
  ['yarn.lock', 'yarn install && yarn test'],
  ['package-lock.json', 'npm ci && npm test'],
  ['package.json', 'npm install && npm test'],
  ['Cargo.toml', 'cargo test'],
  ['go.mod', 'go test ./...'],
  ['uv.lock', 'uv run pytest'],
  ['pyproject.toml', 'python -m pytest'],
  ['Makefile', 'make test'],
] as const;

async function originOf({ context }: Runtime): Promise<string | undefined> {
  const result = await context.exec(['git', 'remote', 'get-url', 'origin'], { quiet: true }).catch(() => undefined);
  return result?.exitCode === 0 ? result.stdout.trim() : undefined;
}

/** The open issues or pull requests, for an input that takes one. */
export async function openItems(runtime: Runtime, { format = '' }: Schema): Promise<ChatQuestion | undefined> {
  const list = member(LISTS, format);
  const repo = list && (await originOf(runtime));
  if (!list || !repo) return undefined;
  const noun = format === 'pr' ? 'pull request' : format;
  const question = `Which ${noun}? Choose one, or type its number or its URL.`;
  try {
    const found = (await performOnce(runtime, `forge.${list}`, { repo, limit: OFFERED }))[list];
    const items = Array.isArray(found) ? found.flatMap((item) => (isObject(item) ? [item] : [])) : [];
    if (items.length === 0)
      return { question: `This workspace's repository has no open ${noun}. Type the URL of one.` };
    return {
      question,
      options: items.map(({ number, title }) => ({ label: `#${number}`, description: String(title) })),
    };
  } catch (error) {
    return {
      question: `Which ${noun}? The open ones cannot be listed, so type its URL.`,
      detail: verbatim(messageOf(error)),
    };
  }
}

async function testCommand(talk: Conversation, { store, runtime }: Service, repo: string): Promise<string> {
  const remembered = store.items('test commands');
  const known = remembered.get(repo);
  if (typeof known === 'string') return known;
  const usual = USUAL_TESTS.filter(([file]) => existsSync(join(runtime.project.projectDir, file))).slice(0, 2);
  const command = await talk.ask({
    question: `Which command runs the tests of ${repo}? It runs as you in a fresh checkout, so include what installs the dependencies. It is remembered until ${talk.run} untrust.`,
    options: usual.map(([, label]) => ({ label })),
  });
  remembered.set(repo, command);
  return command;
}

/** The config with the workspace under `repos`, if the issue is one of its own and the config does not allow it yet. */
export async function allowingWorkspace(
  talk: Conversation,
  service: Service,
  issue: string,
): Promise<Config | undefined> {
  const { runtime } = service;
  const origin = await originOf(runtime);
  if (!origin) return undefined;
  const own = await performOnce(runtime, 'forge.repo', { repo: origin }).catch(() => undefined);
  if (!own || !issue.toLowerCase().startsWith(`${String(own.url).toLowerCase()}/`)) return undefined;
  const name = String((await performOnce(runtime, 'forge.issue', { issue })).repo);
  const { values, exposed, secrets } = runtime.config;
  const configured = sectionOf(runtime.config, repos);
  const entry = member(configured, name);
  if (entry?.test.trim()) return undefined;
  const blank = { path: runtime.project.projectDir, setup: '', labels: [], protected: [], approve: false };
  const all = { ...configured, [name]: { ...blank, ...entry, test: await testCommand(talk, service, name) } };
  return { values: { ...values, repos: all }, exposed: { ...exposed, repos: all }, secrets };
}
