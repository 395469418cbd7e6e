import { type Started, type TestProject, until } from './project.ts';

export const TOKEN = 'a-token-for-tests-only';

/** A running `tidegate serve`. */
export class TestServer {
  readonly process: Started;
  readonly url: string;
  readonly token: string;

  constructor(process: Started, url: string, token: string) {
    this.process = process;
    this.url = url;
    this.token = token;
  }

  /** A request with only the headers that are given. The body is parsed where it is JSON. */
  async request(path: string, init: RequestInit = {}) {
    const response = await fetch(this.url + path, init);
    const text = await response.text();
    const body = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
    return { status: response.status, headers: response.headers, body };
  }

  /** A request with the token. */
  api(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    return this.request(path, {
      method,
      headers: { authorization: `Bearer ${this.token}`, ...headers },
      body: JSON.stringify(body),
    });
  }

  get = async (path: string) => (await this.api('GET', path)).body;
  start = async (workflow: string, inputs = {}): Promise<string> =>
    (await this.api('POST', `/api/workflows/${workflow}/runs`, { inputs })).body.run;
  run = async (workflow: string, inputs = {}) =>
    (await this.api('POST', `/api/workflows/${workflow}/runs?wait`, { inputs })).body;

  /** The run, once it has one of these statuses. By default, once it has ended. */
  reached(id: string, ...statuses: string[]) {
    const wanted = statuses.length > 0 ? statuses : ['succeeded', 'failed', 'cancelled'];
    const probe = () => this.get(`/api/runs/${id}`).then((run) => wanted.includes(run.status) && run);
    return until(probe, `the run ${id} to be ${wanted.join(' or ')}`);
  }

  /** The server's structured log. */
  get log() {
    return this.process.stderr
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  }

  stop = () => this.process.kill('SIGTERM');
  kill = () => this.process.kill('SIGKILL');
}

/** Serves a project on a free port, unless `args` name one. Stop or kill it before the test ends. */
export async function serve(project: TestProject, ...args: string[]): Promise<TestServer> {
  if (!('TIDEGATE_TOKEN' in project.env)) project.env.TIDEGATE_TOKEN = TOKEN;
  const process = project.start('serve', ...(args.includes('--port') ? [] : ['--port', '0']), ...args);
  const url = await until(() => {
    if (process.child.exitCode !== null) throw new Error(`The server ended.\n${process.stderr}`);
    return /listening on (\S+)/.exec(process.stdout)?.[1];
  });
  return new TestServer(process, url, project.env.TIDEGATE_TOKEN ?? '');
}
