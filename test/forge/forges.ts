// Gives the three forges one face, so that one suite runs over all of them.
import { faultyProxy } from '../support/forge-faults.ts';
import { startGitea } from '../support/gitea.ts';
import { startGitHub } from '../support/github.ts';
import { startGitLab } from '../support/gitlab.ts';
import { TestProject, until } from '../support/project.ts';
import type { TestServer } from '../support/server.ts';

export const SECRET = 'the-webhook-secret';
export type Kind = 'pr' | 'issue';
export type Written = { body: string; path?: string; line?: number; commit?: string };
type Move = 'closed' | 'reopened' | 'ready' | 'merged';

async function fake<Fake extends Awaited<ReturnType<typeof startGitHub | typeof startGitLab>>>(
  type: string,
  forge: Fake,
) {
  const { world } = forge;
  const item = (repo: string, number: number, kind: Kind) => world.item(world.named(repo), number, kind);
  return {
    ...forge,
    type,
    /** Every review, line comment and comment on it. */
    async written(repo: string, number: number, kind: Kind = 'pr'): Promise<Written[]> {
      const { reviews, remarks } = item(repo, number, kind);
      return [...reviews.filter(({ state }) => state !== 'PENDING'), ...remarks];
    },
    say: async (repo: string, number: number, kind: Kind, body: string, as: string) =>
      void world.remark(world.named(repo), item(repo, number, kind), as, body),
    async move(repo: string, number: number, move: Move) {
      const change =
        move === 'ready' ? { draft: false, title: 'Ready' } : { state: move === 'reopened' ? 'open' : move };
      const what = move === 'merged' ? 'closed' : move;
      world.tell({
        what,
        repo: world.named(repo),
        sender: 'root',
        item: Object.assign(item(repo, number, 'pr'), change),
      });
    },
  };
}

export const github = async () => fake('github', await startGitHub());
export const gitlab = async () => fake('gitlab', await startGitLab());

/** The real Gitea, behind a proxy that has the fakes' switches. */
export async function gitea() {
  const real = await startGitea();
  const proxy = await faultyProxy(real.url);
  const proxied = <T extends { url: string }>(made: T) => ({ ...made, url: made.url.replace(real.url, proxy.url) });
  return {
    ...real,
    ...proxy,
    type: 'gitea',
    stop: () => Promise.all([real.stop(), proxy.stop()]),
    repo: (...given: Parameters<typeof real.repo>) => real.repo(...given).then(proxied),
    issue: (...given: Parameters<typeof real.issue>) => real.issue(...given).then(proxied),
    pr: (...given: Parameters<typeof real.pr>) => real.pr(...given).then(proxied),
    async written(repo: string, number: number, kind: Kind = 'pr'): Promise<Written[]> {
      const all: Written[] = [];
      for (const { id, body, state, commit_id } of kind === 'pr'
        ? await real.api('GET', `/repos/${repo}/pulls/${number}/reviews`)
        : []) {
        if (state !== 'COMMENT') continue;
        all.push({ body, commit: commit_id });
        for (const { body, path, position } of await real.api(
          'GET',
          `/repos/${repo}/pulls/${number}/reviews/${id}/comments`,
        ))
          all.push({ body, path, line: position });
      }
      return [...all, ...(await real.api('GET', `/repos/${repo}/issues/${number}/comments`))];
    },
    say: (repo: string, number: number, _kind: Kind, body: string, as: string) =>
      real.api('POST', `/repos/${repo}/issues/${number}/comments`, { body }, as),
    async move(repo: string, number: number, move: Move) {
      const path = `/repos/${repo}/pulls/${number}`;
      if (move !== 'merged')
        return real.api(
          'PATCH',
          path,
          move === 'ready' ? { title: 'Ready' } : { state: move === 'closed' ? 'closed' : 'open' },
        );
      // Gitea refuses until it has checked for conflicts.
      return until(() =>
        real.api('POST', `${path}/merge`, { Do: 'merge' }).then(
          () => true,
          () => false,
        ),
      );
    },
  };
}

export type AnyForge = Awaited<ReturnType<typeof github | typeof gitlab | typeof gitea>>;

let repos = 0;

/** A new repository, and a project that acts in it as `bot`. `dev` may write there too, and `guest` only read. */
export async function setUp(
  forge: AnyForge,
  files: Parameters<AnyForge['repo']>[1] = { 'README.md': '# Shop\n' },
  env = {},
) {
  const name = `${forge.type === 'gitlab' ? 'acme/web' : 'acme'}/Shop${++repos}`;
  const repo = await forge.repo(name, files, { bot: 'write', dev: 'write', guest: 'read' });
  const token = await forge.user('bot');
  const project = new TestProject({}, { FORGE_TOKEN: token, HOOK_SECRET: SECRET, GH_PATH: 'no-gh-here', ...env });
  const configure = (entry = {}, others = {}) => {
    const secrets = { token: '${{ secrets.FORGE_TOKEN }}', webhook_secret: '${{ secrets.HOOK_SECRET }}' };
    project.write({
      'tidegate.yml': JSON.stringify({
        forges: [{ type: forge.type, url: forge.url, ...secrets, ...entry }],
        ...others,
      }),
    });
  };
  configure();

  /** Runs steps as one workflow. `outputs.all` lists what they gave. */
  function attempt(...steps: object[]) {
    const all = `\${{ [${steps.map((_, at) => `dyn(steps.s${at})`)}] }}`;
    project.write({
      'workflows/w.yml': JSON.stringify({
        steps: steps.map((step, at) => ({ id: `s${at}`, ...step })),
        outputs: { all },
      }),
    });
    return project.run('w');
  }
  async function steps(...given: object[]) {
    const result = await attempt(...given);
    if (result.status !== 'succeeded') throw new Error(JSON.stringify(result));
    return result.outputs.all;
  }
  async function propose(changes: Parameters<AnyForge['commit']>[2], options = {}, branch = 'change') {
    const head = await forge.commit(name, branch, changes, 'dev');
    const pr = await forge.pr(name, branch, options, 'dev');
    return { ...pr, head, written: () => forge.written(name, pr.number) };
  }
  return { name, repo, token, project, configure, attempt, steps, propose };
}

/** Lines "line 1" to "line N", with some of them replaced. */
export const numbered = (count: number, changed: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, at) => `${changed[at + 1] ?? `line ${at + 1}`}\n`).join('');

export const finding = (path: string, line: number, title = `At ${line}`) => ({ path, line, title, body: 'It fails.' });

/** The texts that end a review: one for each. */
export const summaries = (written: Written[]) => written.filter(({ body }) => body.includes('<!-- tidegate:review:'));
export const anchors = (written: Written[]) =>
  written.flatMap(({ path, line }) => (path ? [`${path}:${line}`] : [])).sort();

/** The request that completes a review. */
export const POSTING = /^POST .*(reviews|notes)$/;

/** The workflow's runs, newest first, once there are this many and all have ended. */
export async function ended(server: TestServer, workflow: string, least = 0) {
  const list = () => server.get(`/api/runs?workflow=${workflow}`).then((runs) => runs.length >= least && runs);
  const runs: { run: string }[] = await until(list, `${least} runs of ${workflow}`);
  return Promise.all(runs.map(({ run }) => server.reached(run)));
}
