import writeFileAtomic from 'write-file-atomic';
import { sha256 } from '../../contract/hash.ts';
import type { Schema } from '../../contract/schema.ts';
import { decodeText } from '../../contract/text.ts';
import { Sources } from '../../project/cache.ts';
import { checkConfig, configDocument } from '../../project/config.ts';
import type { Project } from '../../project/project.ts';
import { isPlainlySecret, SECRET_LIKE } from '../../run/secrets.ts';
import { schemaAt } from '../../schema/navigate.ts';
import { jsonBody } from '../../server/http/body.ts';
import type { Exchange } from '../../server/http/route.ts';
import { readIfPresent } from '../../system/files.ts';
import { DURATION_PATTERN } from '../../values/duration.ts';
import { Refusal } from '../../values/errors.ts';
import { formatPointer, isObject, type JsonObject, mapStrings, type Pointer } from '../../values/json.ts';
import { Invalid } from '../../workflow/diagnostic.ts';
import { readSource, YamlDocument } from '../../workflow/yaml/document.ts';
import { CONSOLE_BODIES } from '../routes.ts';
import { type Change, editYaml } from './yaml-edit.ts';

const MASKED = '[masked]';

export type ConfigView = { file: string; revision: string; schema: Schema; values: JsonObject; problems: string[] };

const bytesOf = (file: string): Uint8Array => readIfPresent(file) ?? new Uint8Array();

/** Expressions read these, so they hold ordinary data, and no reference to a secret. */
const isExposed = ([section]: Pointer): boolean => section === 'vars' || section === 'workflows';

/** Whether a text is a credential that is written out, in place of a reference to a secret. */
function isCredential(schema: Schema, text: string, at: Pointer): boolean {
  if (schemaAt(schema, at).pattern === DURATION_PATTERN) return false;
  const key = String(at.findLast((one) => typeof one === 'string'));
  const isNamedSo = isExposed(at) ? isPlainlySecret(key, text) : SECRET_LIKE.test(key);
  const isSecretPlace = isNamedSo || /^(authorization|cookie)$/i.test(key) || at.join('.') === 'notify.url';
  return text !== '' && !/\$\{\{\s*secrets\./.test(text) && (isSecretPlace || /:\/\/[^/\s]*:[^/\s]*@/.test(text));
}

async function problemsOf(project: Project, document: YamlDocument): Promise<string[]> {
  try {
    await checkConfig(project, document);
    return [];
  } catch (error) {
    if (error instanceof Invalid) return error.diagnostics.map(({ message }) => message);
    throw error;
  }
}

export async function read({ service: { runtime } }: Exchange): Promise<{ body: ConfigView }> {
  const { project, secrets } = runtime;
  const document = configDocument(project, new Sources());
  const { file } = document.source;
  const revision = sha256(bytesOf(file));
  const schema = project.catalog.config;
  await Promise.all(runtime.config.secrets.map((name) => secrets.get(name)));
  const masked = mapStrings(document.value ?? {}, (text, at) =>
    isCredential(schema, text, at) ? MASKED : secrets.mask(text),
  );
  const problems = (await problemsOf(project, document)).map((message) => secrets.mask(message));
  return { body: { file, revision, schema, values: isObject(masked) ? masked : {}, problems } };
}

/** The config file is meant to be committed, so a credential must not get into it from here. */
function checkChange(schema: Schema, { path, value }: Change): void {
  const checked = (text: string, at: Pointer): string => {
    const place = `"${formatPointer(at)}"`;
    if (text.includes('[masked'))
      throw new Refusal(
        'invalid',
        `${place} holds a masked credential. Type the whole value, or change it in the file.`,
      );
    if (!isExposed(at) && isCredential(schema, text, at))
      throw new Refusal(
        'invalid',
        `${place} is a credential. Add it under Secrets, and write \${{ secrets.NAME }} here.`,
      );
    return text;
  };
  mapStrings(value ?? null, checked, path);
}

export async function write(exchange: Exchange): Promise<{ body: ConfigView }> {
  const { runtime, registry } = exchange.service;
  const { project } = runtime;
  const { revision, changes } = await jsonBody(exchange, CONSOLE_BODIES.config);
  for (const change of changes) checkChange(project.catalog.config, change);
  const { file } = configDocument(project, new Sources()).source;
  const unchanged = (): Uint8Array => {
    const bytes = bytesOf(file);
    if (sha256(bytes) === revision) return bytes;
    throw new Refusal('conflict', 'The file has changed since this form was loaded. Discard your changes to load it.');
  };
  const bytes = unchanged();
  const source = readSource(file, bytes);
  if (source.diagnostics.length > 0) throw new Invalid(source.diagnostics);
  const edited = editYaml(decodeText(bytes), changes);
  const problems = await problemsOf(project, new YamlDocument(file, Buffer.from(edited)));
  if (problems.length > 0) throw new Refusal('invalid', problems.join('\n'));
  unchanged();
  writeFileAtomic.sync(file, edited);
  await registry.reload();
  return read(exchange);
}
