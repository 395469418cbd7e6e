import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { freePort } from './http.ts';
import { Started, scratch, until } from './project.ts';
import { condaBin, needs } from './tools.ts';

const NOBODY = 65534;
const PASSWORD = 'only-for-tests-1';

/** Path to content; null deletes the file. */
export type Changes = Record<string, string | Uint8Array | null>;

const settings = (dir: string, port: number, user: string) => `
RUN_USER = ${user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${join(dir, 'gitea.db')}
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 60
[queue]
TYPE = channel
; Otherwise a push may be handled after the pull request that follows it, and count as an update of that.
[queue.push_update]
TYPE = immediate
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
[log]
LEVEL = Warn
`;

async function launch() {
  const bin = await needs('Gitea', () => condaBin('gitea'));
  const [dir, port] = [scratch(), await freePort()];
  // Gitea refuses to run as root.
  const ids = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const config = join(dir, 'app.ini');
  const user = ids ? 'nobody' : userInfo().username;
  writeFileSync(config, settings(dir, port, user));
  chmodSync(dir, 0o755);
  if (ids) for (const path of [dir, config]) chownSync(path, NOBODY, NOBODY);
  const env = { PATH: bin + delimiter + process.env.PATH, HOME: dir, USER: user, GITEA_WORK_DIR: dir };
  const options = { ...ids, cwd: dir, env };
  const gitea = (...args: string[]) =>
    execFileSync(join(bin, 'gitea'), ['-c', config, ...args], { ...options, encoding: 'utf8' });
  gitea('migrate');
  const account = ['--username', 'root', '--password', PASSWORD, '--email', 'root@example.com'];
  gitea('admin', 'user', 'create', '--admin', ...account, '--must-change-password=false');
  const server = new Started(join(bin, 'gitea'), ['-c', config, 'web'], options);
  const url = `http://127.0.0.1:${port}`;
  await until(
    async () => {
      if (server.code !== null) throw new Error(`Gitea ended: ${server.stdout}${server.stderr}`);
      return (await fetch(`${url}/api/healthz`).catch(() => undefined))?.ok;
    },
    'Gitea to start',
    180_000,
  );
  return { url, stop: () => server.kill() };
}

/**
 * A real Gitea on loopback, with the administrator `root`. Call `stop` when the file's tests are over. Without Gitea
 * the test file is skipped. Each method's `as` is the login to act as.
 */
export async function startGitea() {
  const { url, stop } = await launch();
  const tokens = new Map<string, string>();

  async function call(authorization: string, method: string, path: string, body?: unknown) {
    const headers = { authorization, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${response.status} to ${method} ${path}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }
  async function logIn(login: string): Promise<string> {
    const request = { name: 'test', scopes: ['all'] };
    const { sha1 } = await call(`Basic ${btoa(`${login}:${PASSWORD}`)}`, 'POST', `/users/${login}/tokens`, request);
    tokens.set(login, sha1);
    return sha1;
  }
  const api = (method: string, path: string, body?: unknown, as = 'root') =>
    call(`token ${tokens.get(as)}`, method, path, body);

  /** Makes the account if it is new, and gives its token. */
  async function user(login: string): Promise<string> {
    const account = { username: login, email: `${login}@example.com`, password: PASSWORD, must_change_password: false };
    if (!tokens.has(login)) await api('POST', '/admin/users', account);
    return tokens.get(login) ?? logIn(login);
  }

  /** Commits to a branch, which is made from main if it is new, and gives the commit. */
  async function commit(repo: string, branch: string, changes: Changes, as = 'root'): Promise<string> {
    const found = (path: string) => api('GET', `/repos/${repo}/${path}`).catch(() => undefined);
    const from = (await found(`branches/${branch}`)) ? branch : 'main';
    const files = [];
    for (const [path, content] of Object.entries(changes)) {
      const sha = (await found(`contents/${encodeURIComponent(path)}?ref=${from}`))?.sha;
      const operation = content === null ? 'delete' : sha ? 'update' : 'create';
      files.push({ operation, path, sha, content: Buffer.from(content ?? '').toString('base64') });
    }
    const request = { branch: from, new_branch: branch, message: 'Change files', files };
    return (await api('POST', `/repos/${repo}/contents`, request, as)).commit.sha;
  }

  /** Makes `owner/name` with these files on main, and its owner too. `members` maps logins to read, write or admin. */
  async function repo(name: string, files: Changes = {}, members: Record<string, string> = {}, isPrivate = false) {
    const [owner = '', short] = name.split('/');
    await user(owner);
    await api('POST', '/user/repos', { name: short, default_branch: 'main', private: isPrivate }, owner);
    if (Object.keys(files).length > 0) await commit(name, 'main', files);
    for (const [login, permission] of Object.entries(members)) {
      await user(login);
      await api('PUT', `/repos/${name}/collaborators/${login}`, { permission });
    }
    return { url: `${url}/${name}`, cloneUrl: `${url}/${name}.git` };
  }

  async function labelIds(repo: string, names: string[]): Promise<number[]> {
    const known: { id: number; name: string }[] = await api('GET', `/repos/${repo}/labels`);
    const make = (name: string) => api('POST', `/repos/${repo}/labels`, { name, color: '#888888' });
    return Promise.all(names.map(async (name) => (known.find((one) => one.name === name) ?? (await make(name))).id));
  }
  const item = ({ number, html_url }: { number: number; html_url: string }) => ({ number, url: html_url });

  await logIn('root');
  return {
    url,
    stop,
    api,
    user,
    repo,
    commit,
    issue: async (repo: string, { labels = [] as string[], title = 'An issue', body = '' } = {}, as = 'root') =>
      item(await api('POST', `/repos/${repo}/issues`, { title, body, labels: await labelIds(repo, labels) }, as)),
    pr: async (repo: string, head: string, { title = 'A change', body = '' } = {}, as = 'root') =>
      item(await api('POST', `/repos/${repo}/pulls`, { head, base: 'main', title, body }, as)),
    label: async (repo: string, number: number, name: string, as = 'root') =>
      api('POST', `/repos/${repo}/issues/${number}/labels`, { labels: await labelIds(repo, [name]) }, as),
    unlabel: async (repo: string, number: number, name: string, as = 'root') =>
      api('DELETE', `/repos/${repo}/issues/${number}/labels/${(await labelIds(repo, [name]))[0]}`, undefined, as),
    /** Sends every event that Tidegate reads to `target`, such as `http://127.0.0.1:PORT/hooks/gitea`. */
    hook: (repo: string, target: string, secret: string, type: 'json' | 'form' = 'json') =>
      api('POST', `/repos/${repo}/hooks`, {
        type: 'gitea',
        active: true,
        events: ['push', 'issues', 'issue_comment', 'pull_request'],
        config: { url: target, content_type: type, secret },
      }),
  };
}
