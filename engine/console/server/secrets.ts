import { statSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import type { ProjectContext } from '../../contract/context.ts';
import { decodeText } from '../../contract/text.ts';
import { ignoreDotenv } from '../../project/gitignore.ts';
import { parseDotenv } from '../../run/dotenv.ts';
import { jsonBody } from '../../server/http/body.ts';
import { TOKEN_VARIABLE } from '../../server/http/guard.ts';
import type { Exchange } from '../../server/http/route.ts';
import { readIfPresent } from '../../system/files.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import { canonical, member } from '../../values/json.ts';
import { CONSOLE_BODIES } from '../routes.ts';

export type SecretView = { name: string; set: boolean; source: 'environment' | 'file' | 'host' | null };

const QUOTES = ["'", '"', '`'];
const valuesOf = (text: string): Record<string, string> => parseDotenv(Buffer.from(text));

/** A Python virtual environment is often named `.env`. */
const isFolder = (file: string): boolean => statSync(file, { throwIfNoEntry: false })?.isDirectory() === true;

function readText(file: string): string {
  try {
    return decodeText(readIfPresent(file) ?? new Uint8Array());
  } catch (error) {
    throw new Refusal('conflict', `${file} cannot be read as text. ${messageOf(error)}`);
  }
}

/** The text with one entry set or removed. It is parsed again, to prove that this and nothing else has changed. */
function withEntry(text: string, name: string, value: string | undefined): string {
  const quoted = QUOTES.map((quote) => `${quote}(?:\\\\${quote}|[^${quote}])*${quote}`).join('|');
  const entry = new RegExp(`^[ \\t]*(?:export[ \\t]+)?${name}[ \\t]*[=:][ \\t]*(?:${quoted})?.*(?:\\r?\\n|$)`, 'gm');
  const end = text.includes('\r\n') ? '\r\n' : '\n';
  const rest = text.replace(entry, '').replace(/(?<=[^\n])$/, end);
  const wanted = canonical({ ...valuesOf(text), [name]: value });
  const found = [...QUOTES, '']
    .map((quote) => (value === undefined ? rest : `${rest}${name}=${quote}${value}${quote}${end}`))
    .find((candidate) => canonical(valuesOf(candidate)) === wanted);
  if (found !== undefined) return found;
  throw new Refusal('invalid', `.env cannot hold this value exactly. Set ${name} in the environment instead.`);
}

/** A secret must not be committed unnoticed. */
async function keepOutOfGit({ projectDir, exec }: ProjectContext, name: string): Promise<void> {
  const listing = ['git', '-c', 'core.fsmonitor=false', 'ls-files', '--', '.env'];
  // Without git, nothing is tracked.
  if ((await exec(listing).catch(() => undefined))?.stdout)
    throw new Refusal(
      'conflict',
      `Git tracks .env, so ${name} would be committed. Run "git rm --cached .env", or set it in the environment.`,
    );
  ignoreDotenv(projectDir);
}

export async function list({ service: { runtime, registry } }: Exchange): Promise<{ body: SecretView[] }> {
  const file = runtime.project.dotenvFile;
  const inFile = file === undefined || isFolder(file) ? {} : valuesOf(readText(file));
  const ofPlans = [...registry.workflows.values()].flatMap(({ plan }) => plan?.plan.secrets ?? []);
  const names = new Set([...runtime.config.secrets, ...ofPlans, ...Object.keys(inFile)]);
  names.delete(TOKEN_VARIABLE);
  const sourceOf = async (name: string): Promise<SecretView['source']> => {
    if (member(process.env, name)) return 'environment';
    if (member(inFile, name)) return 'file';
    return (await runtime.context.services.secret?.(name)) ? 'host' : null;
  };
  const views = [...names].sort().map(async (name) => {
    const source = await sourceOf(name);
    return { name, set: source !== null, source };
  });
  return { body: await Promise.all(views) };
}

async function store(exchange: Exchange, value: string | undefined): Promise<{ body: SecretView[] }> {
  const { runtime, registry } = exchange.service;
  const { name = '' } = exchange.params;
  if (!/^[A-Za-z_]\w{0,199}$/.test(name))
    throw new Refusal('invalid', "A secret's name has letters, digits and _, and does not start with a digit.");
  if (name === TOKEN_VARIABLE) throw new Refusal('invalid', `Set ${name} where the server is started.`);
  if (value !== undefined && member(process.env, name))
    throw new Refusal('conflict', `${name} is set in the server's environment, which wins over .env. Change it there.`);
  const file = runtime.project.dotenvFile;
  if (file === undefined)
    throw new Refusal('conflict', `This project's .env is not read. Set ${name} in the environment or in the host.`);
  if (isFolder(file))
    throw new Refusal('conflict', `${file} is a folder. Rename it, or set ${name} in the environment.`);
  if (value !== undefined) await keepOutOfGit(runtime.context, name);
  writeFileAtomic.sync(file, withEntry(readText(file), name, value), { mode: 0o600 });
  if (value !== undefined) runtime.secrets.add(name, value);
  await registry.reload();
  return list(exchange);
}

export async function set(exchange: Exchange): Promise<{ body: SecretView[] }> {
  // A pasted value often brings a line break or a space with it.
  const value = (await jsonBody(exchange, CONSOLE_BODIES.secret)).value.replaceAll('\r\n', '\n').trim();
  if (value === '') throw new Refusal('invalid', 'The value is empty.');
  return store(exchange, value);
}

export const unset = (exchange: Exchange): Promise<{ body: SecretView[] }> => store(exchange, undefined);
