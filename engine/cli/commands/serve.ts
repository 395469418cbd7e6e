import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Project } from '../../project/project.ts';
import { TOKEN_VARIABLE, tokenFile } from '../../server/http/guard.ts';
import { CODE_MINUTES } from '../../server/http/sign-in-code.ts';
import { type Address, type RunningServer, startServer } from '../../server/server.ts';
import { statusOf } from '../../server/status.ts';
import { readIfPresent } from '../../system/files.ts';
import { DIST_DIR } from '../../system/package.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import { noticeMove } from '../find-run.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { columns, indent, isTerminal, print, say } from '../output.ts';
import { onSignals } from '../signals.ts';

function addressOf(text: string | undefined): Address | undefined {
  if (text === undefined) return undefined;
  const [, host, port] = /^(?:\[?(.*?)\]?:)?(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535)
    throw new Refusal('invalid', `--hooks takes HOST:PORT, such as 0.0.0.0:7421, not "${text}".`);
  return { host: host || '127.0.0.1', port: Number(port) };
}

async function greeting({ service, guard, url, hooksUrl }: RunningServer): Promise<string> {
  const { triggers } = await statusOf(service);
  const tools = new Set(triggers.filter(({ kind }) => kind === 'mcp').map(({ workflow }) => workflow));
  const rows = triggers
    .filter(({ kind }) => kind !== 'mcp')
    .map(({ workflow, kind, armed, detail, next }) => [
      armed ? 'armed' : 'not armed',
      workflow,
      kind,
      next ? `${detail}, next at ${next}` : detail,
    ]);
  const file = tokenFile(service.store.dir);
  return [
    `listening on ${url}`,
    `console: ${url.replace(/\/\/(0\.0\.0\.0|\[::\])/, '//127.0.0.1')}/?token=${guard.code.issue()}`,
    `that link works once, within ${CODE_MINUTES} minutes; after that, sign in with the token`,
    ...(hooksUrl ? [`hooks only on ${hooksUrl}`] : []),
    `the token is in ${readIfPresent(file)?.toString().trim() === guard.token ? file : TOKEN_VARIABLE}`,
    rows.length > 0 ? `triggers:\n${indent(columns(rows))}` : 'no triggers',
    ...(tools.size > 0 ? [`a model may call: ${[...tools].join(', ')}`] : []),
  ].join('\n');
}

/** The checker's code and garbage would stay in the server's memory for good, so a child process fills the cache first. */
async function warmPlans(project: Project): Promise<void> {
  if ([...project.workflows().values()].every((file) => project.hasCachedPlan(file))) return;
  const args = [join(DIST_DIR, 'cli.cjs'), 'list', '--json', '--project', project.projectDir];
  await once(spawn(process.execPath, args, { stdio: 'ignore', windowsHide: true }), 'exit');
}

export async function serve(invocation: Invocation): Promise<number> {
  const options = {
    host: invocation.text('host'),
    port: invocation.whole('port', 0, 65535),
    hooks: addressOf(invocation.text('hooks')),
  };
  await noticeMove(invocation);
  const stop = new AbortController();
  const stopped = once(stop.signal, 'abort');
  // A second signal ends the process at once, which the next start recovers from like any crash.
  const onSignal = (earlier: number): void => (earlier > 0 ? process.exit(EXIT.failed) : stop.abort());
  await onSignals(onSignal, async () => {
    await warmPlans(invocation.project);
    const server = await startServer(invocation.project, { ...options, write: say, forPeople: isTerminal('stderr') });
    const { log } = server.service;
    // A user's step that throws after it has returned must not take every other run down with it.
    process.on('uncaughtException', (error) =>
      log('error', 'uncaught error', { problem: error?.stack ?? messageOf(error) }),
    );
    print(await greeting(server));
    await stopped;
    log('info', 'draining', { runs: server.service.engine.executions.size });
    await server.close();
  });
  return EXIT.succeeded;
}
