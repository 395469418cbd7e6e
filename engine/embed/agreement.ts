import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { sha256 } from '../contract/hash.ts';
import type { Sources } from '../project/cache.ts';
import type { Folders } from '../project/folders.ts';
import { workflowsIn } from '../project/project.ts';
import { CONFIG_FILES } from '../project/settings.ts';
import { makePrivateDir, readIfPresent } from '../system/files.ts';
import { Refusal } from '../values/errors.ts';
import { canonical, member } from '../values/json.ts';
import { type Content, contentOf, DOTENV, differences, nameIn, SETTINGS, usesTidegate } from './content.ts';
import { packagesAround } from './imports.ts';
import { statOf, versionOf } from './tree.ts';

/** Checking each workflow asks again whether all are agreed to. One look serves for less time than a reload waits. */
const LOOK_MS = 50;

interface Decision {
  agreed?: Content;
  /** The config as it was agreed to. It outlasts an edit or a deletion, so that no run loses its forge or its limits. */
  config?: { name: string; base64: string };
  declined?: Content;
  armed?: boolean;
}

/** The files at one moment, and those of them that differ from what a decision has agreed to. */
type Look = { of: Decision; content: Content; changed: string[]; at: number };

const isCode = (path: string): boolean => !SETTINGS.includes(path);

/** What the user has said about a workspace's own files. It is kept in the state folder, out of the workspace's reach. */
export class Agreement {
  readonly #folders: Folders;
  readonly #file: string;
  #record: { version: string; decision: Decision } | undefined;
  /** By whether it took in the packages. */
  readonly #looks = new Map<boolean, Look>();

  constructor(folders: Folders) {
    this.#folders = folders;
    this.#file = join(folders.stateDir, 'agreement.json');
  }

  /** Each trigger asks, and the record grows with the workflows, so it is parsed again only once it has been replaced. */
  read(): Decision {
    const version = versionOf(statOf(this.#file));
    if (this.#record?.version !== version)
      this.#record = { version, decision: JSON.parse(readIfPresent(this.#file)?.toString() ?? '{}') };
    return this.#record.decision;
  }

  /** The config as it was agreed to. */
  config(sources: Sources): Decision['config'] {
    sources.read(this.#file);
    return this.read().config;
  }

  #look(withPackages = true): Look {
    const decision = this.read();
    const content = contentOf(this.#folders.projectDir, withPackages);
    const look = { of: decision, content, changed: differences(decision.agreed ?? {}, content), at: performance.now() };
    this.#looks.set(false, look).set(withPackages, look);
    return look;
  }

  #write(decision: Decision): void {
    makePrivateDir(this.#folders.stateDir);
    writeFileAtomic.sync(this.#file, JSON.stringify(decision), { mode: 0o600 });
  }

  /** The files as they are, and those of them that differ from what was agreed to. */
  review(): { content: Content; changed: string[]; isDeclined: boolean } {
    const { agreed = {}, declined } = this.read();
    const { content, changed } = usesTidegate(this.#folders.projectDir)
      ? this.#look()
      : { content: {}, changed: Object.keys(agreed) };
    return {
      content,
      changed,
      isDeclined: changed.length > 0 && declined !== undefined && canonical(declined) === canonical(content),
    };
  }

  #holds(isPart: (path: string) => boolean, withPackages = false): boolean {
    try {
      const decision = this.read();
      if (decision.agreed === undefined) return false;
      const last = this.#looks.get(withPackages);
      const look = last?.of === decision && performance.now() - last.at <= LOOK_MS ? last : this.#look(withPackages);
      return !look.changed.some(isPart);
    } catch {
      // `review` reports why the files cannot be read.
      return false;
    }
  }

  /** Packages are slow to look at, and are left to `coversModule`, without which none of them loads. */
  get coversCode(): boolean {
    return this.#holds((path) => isCode(path) && !path.endsWith('/'));
  }

  /** Whether the module at this real path is a part of the code that was agreed to, and all of that is unchanged. */
  coversModule(file: string): boolean {
    const { projectDir } = this.#folders;
    const { agreed = {} } = this.read();
    const names = [nameIn(projectDir, file), ...packagesAround(file).map((dir) => `${nameIn(projectDir, dir)}/`)];
    return names.some((name) => Object.hasOwn(agreed, name)) && this.#holds(isCode, true);
  }

  /** Whether this very content was agreed to for the file. */
  coversRead(file: string, hash: string): boolean {
    return member(this.read().agreed ?? {}, nameIn(this.#folders.projectDir, file)) === hash;
  }

  get coversAll(): boolean {
    return this.#look().changed.length === 0;
  }

  /** Whether a workflow of this name was agreed to, whatever has become of its file. */
  includes(workflow: string): boolean {
    const paths = Object.keys(this.read().agreed ?? {});
    const names = paths.flatMap((path) => /^workflows\/([^/]+)$/.exec(path)?.[1] ?? []);
    return workflowsIn('workflows', names).has(workflow);
  }

  get coversDotenv(): boolean {
    return this.#holds((path) => path === DOTENV);
  }

  /** `content` is what the person was shown. */
  agree(content: Content, armed = this.read().armed): void {
    const name = CONFIG_FILES.find((one) => one in content);
    const bytes = name && readIfPresent(join(this.#folders.projectDir, name));
    const isSame = differences(content, this.review().content).length === 0;
    if (!isSame || (name && sha256(bytes ?? '') !== content[name]))
      throw new Refusal('conflict', "The workspace's files changed while the question was open. Try again.");
    this.#write({
      agreed: content,
      config: name && bytes ? { name, base64: bytes.toString('base64') } : undefined,
      armed,
    });
  }

  /** With no content, the next command asks again. */
  decline(content?: Content): void {
    this.#write({ declined: content });
  }
}
