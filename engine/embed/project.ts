import { dirname, join } from 'node:path';
import type { Schema } from '../contract/schema.ts';
import { Sources } from '../project/cache.ts';
import type { Catalog } from '../project/catalog.ts';
import { checkConfig, configDocument } from '../project/config.ts';
import { BUNDLED_DIR, Project, workflowName } from '../project/project.ts';
import { CONFIG_FILES, type Config } from '../project/settings.ts';
import { schemaAt } from '../schema/navigate.ts';
import { partsUnder } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';
import { isObject, type Json, type JsonObject, mapValues } from '../values/json.ts';
import type { HashedPlan } from '../workflow/plan.ts';
import { YamlDocument } from '../workflow/yaml/document.ts';
import { Agreement } from './agreement.ts';
import type { Options } from './protocol.ts';

type Switches = Pick<Options, 'browser' | 'forges'>;

/** Triggers that fire only when a person or a model calls them. */
const ON_REQUEST = ['mcp', 'command'];

const forgesIn = ({ forges }: JsonObject): JsonObject[] =>
  Array.isArray(forges) ? forges.flatMap((forge) => (isObject(forge) ? [forge] : [])) : [];

/** A project less what the host has switched off. As it stands, it is the user's own folder. */
export class HostedProject extends Project {
  readonly #switches: Switches;
  #catalog: Catalog | undefined;

  constructor(dir: string, switches: Switches) {
    super(dir);
    this.#switches = switches;
  }

  override get catalog(): Catalog {
    const all = super.catalog;
    if (this.#switches.browser) return all;
    const { browser: _, ...families } = all.families;
    const steps = Object.entries(all.steps).filter(([, { family }]) => family !== 'browser');
    this.#catalog ??= { ...all, families, steps: Object.fromEntries(steps) };
    return this.#catalog;
  }

  protected override get variant(): string {
    return JSON.stringify([this.#switches.browser, this.#switches.forges, this.workflowDirs]);
  }

  protected switched({ values, ...config }: Config): Config {
    const off = Object.keys(this.#switches.forges).filter((type) => !this.#switches.forges[type]);
    const kept = forgesIn(values).filter(({ type }) => !off.includes(String(type)));
    // These two are known without an entry, so it takes one to switch them off.
    const silenced = off.flatMap((type) => (type === 'gitea' ? [] : [{ type, enabled: false, poll: [] }]));
    return { ...config, values: { ...values, forges: [...kept, ...silenced] } };
  }

  override async config(sources = new Sources()): Promise<Config> {
    return this.switched(await checkConfig(this, configDocument(this, sources)));
  }
}

/**
 * The checked values, with their absolute paths, of only those keys that were written. A named entry comes whole, since
 * a default such as the folder in which its program starts must not become the workspace.
 */
function writtenPart(schema: Schema, written: Json | undefined, checked: Json | undefined): Json | undefined {
  return isObject(written) && isObject(checked) && schema.properties
    ? mapValues(written, (value, key) => writtenPart(schemaAt(schema, [key]), value, checked[key]))
    : checked;
}

/** What a workspace takes from the user's config. Listening and polling stay with the user's own project. */
async function inheritance(user: Project, sources: Sources): Promise<JsonObject> {
  const document = configDocument(user, sources);
  const { values } = await checkConfig(user, document);
  const { server: _, ...written } = isObject(document.value) ? document.value : {};
  const taken = writtenPart(user.catalog.config, written as JsonObject, values) as JsonObject;
  return { ...taken, forges: forgesIn(values).map((forge) => ({ ...forge, poll: [] })) };
}

/** A workspace's entry replaces the user's of that name in the same section. Its forges come first. */
function over(inherited: JsonObject, own: JsonObject): JsonObject {
  const sections = mapValues(own, (value, key) => {
    const below = inherited[key];
    if (key === 'forges' && Array.isArray(value)) return [...value, ...forgesIn(inherited)];
    return isObject(value) && isObject(below) && key !== 'agent' ? { ...below, ...value } : value;
  });
  return { ...inherited, ...sections };
}

/** A folder that may be a stranger's clone, on top of the user's own. Its files count only as they were agreed to. */
export class WorkspaceProject extends HostedProject {
  readonly agreement = new Agreement(this);
  readonly #user: Project;

  constructor(dir: string, user: Project, switches: Switches) {
    super(dir, switches);
    this.#user = user;
  }

  override get workflowDirs(): string[] {
    return [...(this.agreement.coversCode ? super.workflowDirs : []), ...this.#user.workflowDirs];
  }

  override get stepDirs(): string[] {
    return [...this.#user.stepDirs, ...(this.agreement.coversCode ? super.stepDirs : [])];
  }

  override get dotenvFile(): string | undefined {
    return this.agreement.coversDotenv ? super.dotenvFile : undefined;
  }

  override mayLoad(path: string): boolean {
    return this.#user.stepDirs.includes(dirname(path)) || this.agreement.coversCode;
  }

  /** The schedules and hooks of the user's workflows are armed once, in the user's own project. */
  override arms(file: string, kind: string): boolean {
    const dir = dirname(file);
    // The workspace's version may have an approval or a filter that the one it replaces lacks.
    if (dir !== this.workflowsDir && this.agreement.includes(workflowName(file))) return false;
    if (dir !== this.workflowsDir && ON_REQUEST.includes(kind)) return true;
    return (dir === this.workflowsDir || dir === BUNDLED_DIR) && this.agreement.read().armed === true;
  }

  override async config(sources = new Sources()): Promise<Config> {
    const config = this.agreement.config(sources);
    const file = join(this.projectDir, config?.name ?? CONFIG_FILES[0]);
    const document = new YamlDocument(file, Buffer.from(config?.base64 ?? '', 'base64'));
    const inherited = await inheritance(this.#user, sources);
    return this.switched(await checkConfig(this, document, [], (own) => over(inherited, own)));
  }

  /** The user's own folder and the bundle may lie inside a workspace, such as the home folder. */
  #needsAgreement(file: string): boolean {
    const exempt = [this.#user.projectDir, BUNDLED_DIR].filter((dir) => partsUnder(this.projectDir, dir));
    return partsUnder(this.projectDir, file) !== undefined && !exempt.some((dir) => partsUnder(dir, file));
  }

  override async check(file: string, config: Config, sources = new Sources(), text?: Uint8Array): Promise<HashedPlan> {
    if (text !== undefined) return super.check(file, config, sources, text);
    if (!this.searchPath().includes(dirname(file)))
      throw new Refusal('forbidden', `Nobody has agreed to ${file} as it is now.`);
    const read = new Sources();
    const plan = await super.check(file, config, read).finally(() => Object.assign(sources.seen, read.seen));
    const files = Object.entries(read.seen).filter(([path, hash]) => !path.endsWith('/') && hash !== 'absent');
    const strange = files.find(([path, hash]) => this.#needsAgreement(path) && !this.agreement.coversRead(path, hash));
    if (!strange) return plan;
    throw new Refusal(
      'forbidden',
      `Nobody has agreed to ${strange[0]} as it is now. If the next command does not ask, move it into workflows/.`,
    );
  }
}
