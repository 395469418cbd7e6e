import { existsSync, mkdirSync } from 'node:fs';
import { basename } from 'node:path';
import type { Services } from '../contract/context.ts';
import { foldersOf } from '../project/folders.ts';
import type { Project } from '../project/project.ts';
import { Secrets } from '../run/secrets.ts';
import { HOOK_ROUTE } from '../server/api/hooks.ts';
import type { Route } from '../server/http/route.ts';
import type { Tool } from '../server/mcp/tool.ts';
import { type RunningServer, type ServerOptions, startServer } from '../server/server.ts';
import { Service } from '../server/service.ts';
import { codeOf, messageOf, Refusal } from '../values/errors.ts';
import type { Caller } from './channel.ts';
import { ImportGuard } from './import-guard.ts';
import { HostedProject, WorkspaceProject } from './project.ts';
import type { HostMethods, Options, SlashCommand } from './protocol.ts';

/** How long running steps get when the host has gone. Those that need its model or its agent cannot finish anyway. */
const GRACE_MS = 2000;

export interface Workspace {
  project: Project;
  service: Service;
  /** Absent in a host that does not listen. */
  server?: Pick<RunningServer, 'url' | 'guard'>;
  close(): Promise<void>;
}

export const write = (line: string): void => void process.stderr.write(`${line}\n`);

/** The user's own project and each folder that a chat has used, with a service each. */
export class Workspaces {
  readonly options: Options;
  readonly host: Caller<HostMethods>;
  readonly userProject: HostedProject;
  /** Why the listener is not on its configured port. */
  portProblem: string | undefined;
  readonly #projects = new Map<string, HostedProject>();
  readonly #opening = new Map<string, Promise<Workspace>>();
  readonly #open = new Set<Workspace>();
  readonly #imports = new ImportGuard();

  constructor(options: Options, host: Caller<HostMethods>) {
    this.options = options;
    this.host = host;
    mkdirSync(options.userDir, { recursive: true });
    this.userProject = new HostedProject(options.userDir, options);
    this.#projects.set(this.userProject.projectDir, this.userProject);
  }

  get #services(): Services {
    const { host, userProject } = this;
    const name = this.options.supplier;
    return {
      name,
      secret: (key) => new Secrets(userProject, { name, secret: (asked) => host('secret', asked) }).get(key),
      model: (request, signal) => host('model', request, { signal }),
      agent: (task, watch) => host('agent', task, watch),
    };
  }

  get #hostTools(): Tool[] {
    return this.options.tools.map((spec) => ({
      ...spec,
      call: async (args, call) => ({ structured: await this.host('tool', { name: spec.name, args }, call) }),
    }));
  }

  /** Gives each workspace's webhooks an address on the one port that stays the same. */
  get #hookRoute(): Route {
    return {
      ...HOOK_ROUTE,
      path: '/workspaces/{workspace}/hooks/{name}',
      doc: undefined,
      handle: async (exchange) => {
        const found = [...this.#open].find(({ project }) => basename(project.stateDir) === exchange.params.workspace);
        if (!found) throw new Refusal('not_found', 'No workspace of this name has its triggers armed.');
        const reply = await HOOK_ROUTE.handle({ ...exchange, service: found.service });
        await found.service.store.db.committed();
        return reply;
      },
    };
  }

  async hooksUrl({ project }: Workspace): Promise<string> {
    const prefix = project === this.userProject ? '' : `/workspaces/${basename(project.stateDir)}`;
    return `${(await this.user()).server?.url}${prefix}/hooks`;
  }

  async #listen(project: Project, port: number): Promise<Workspace> {
    const isUsers = project === this.userProject;
    const options: ServerOptions = {
      write,
      services: this.#services,
      mcp: { enabled: this.options.mcp, tools: this.#hostTools },
      frameOrigins: this.options.frameOrigins,
      routes: isUsers ? [this.#hookRoute] : [],
    };
    const { service, url, guard, close } = await startServer(project, { ...options, port }).catch((error) => {
      if (codeOf(error) !== 'conflict' || port === 0) throw error;
      this.portProblem = `Port ${port} is taken, so webhooks and MCP are on another. Set "port" in the plugin's config.`;
      write(this.portProblem);
      return startServer(project, { ...options, port: 0 });
    });
    return { project, service, server: { url, guard }, close };
  }

  async #start(project: Project): Promise<Workspace> {
    const { port } = this.options;
    if (port !== undefined) return this.#listen(project, project === this.userProject ? port : 0);
    const service = await Service.open(project, { write, services: this.#services });
    await service.begin();
    return { project, service, close: () => service.close() };
  }

  #announceCommands(): void {
    const commands = [...this.#open].flatMap(({ service }) =>
      service.registry.armed('command').map(
        ({ workflow, plan, trigger }): SlashCommand => ({
          name: String(trigger.value),
          description: plan.plan.main.description ?? `Run the workflow ${workflow}`,
        }),
      ),
    );
    this.host('commands', commands).catch((error) => write(messageOf(error)));
  }

  projectAt(dir: string): HostedProject {
    const { projectDir } = foldersOf(dir);
    const project = this.#projects.get(projectDir) ?? new WorkspaceProject(dir, this.userProject, this.options);
    this.#projects.set(projectDir, project);
    return project;
  }

  /** Throws `Invalid` while its config has mistakes, and tries again at the next call. */
  open(dir: string): Promise<Workspace> {
    const project = this.projectAt(dir);
    const known = this.#opening.get(project.projectDir);
    if (known) return known;
    if (project instanceof WorkspaceProject) this.#imports.watch(project);
    const opening = this.#start(project).then((workspace) => {
      this.#open.add(workspace);
      workspace.service.registry.listeners.add(() => this.#announceCommands());
      this.#announceCommands();
      return workspace;
    });
    this.#opening.set(project.projectDir, opening);
    opening.catch(() => this.#opening.delete(project.projectDir));
    return opening;
  }

  user(): Promise<Workspace> {
    return this.open(this.userProject.projectDir);
  }

  /** Opens a workspace in which a run may start, and notes it for the next start. */
  async visit(dir: string): Promise<Workspace> {
    const workspace = await this.open(dir);
    const noted = workspace.server && (await this.user()).service.store.items('workspaces');
    if (!noted?.get(workspace.project.projectDir)) noted?.set(workspace.project.projectDir, true);
    return workspace;
  }

  /** As `visit`, with its files as they are now: all of them, or at least those that one workflow needs. */
  async use(dir: string, workflow?: string): Promise<Workspace> {
    const workspace = await this.visit(dir);
    const { registry } = workspace.service;
    await (workflow === undefined ? registry.reload() : registry.refresh(workflow));
    return workspace;
  }

  /** Opens the workspaces that have armed triggers or unfinished runs. */
  async reopen(): Promise<void> {
    const noted = (await this.user()).service.store.items('workspaces');
    for (const [dir] of noted.all().filter(([one]) => existsSync(one))) {
      try {
        const { project, service } = await this.open(dir);
        const isArmed = project instanceof WorkspaceProject && project.agreement.read().armed;
        if (!isArmed && !Object.values(service.store.runs.liveCounts()).some(Boolean)) noted.delete(dir);
      } catch (error) {
        write(`The workspace ${dir} cannot be opened. ${messageOf(error)}`);
      }
    }
  }

  async close(): Promise<void> {
    const end = async (opening: Promise<Workspace>): Promise<void> => {
      const { service, close } = await opening;
      await service.scheduler.drain(GRACE_MS);
      await close();
    };
    await Promise.allSettled([...this.#opening.values()].map(end));
  }
}
