import { once } from 'node:events';
import { sectionOf, server, temporal } from '../../project/settings.ts';
import { LOCAL_SERVICES, Runtime } from '../../run/runtime.ts';
import { TOKEN_VARIABLE, tokenFile } from '../../server/http/guard.ts';
import { createLog, type Log } from '../../server/log.ts';
import { readIfPresent } from '../../system/files.ts';
import { openGateway } from '../../temporal/gateway.ts';
import { Link } from '../../temporal/worker/link.ts';
import { takeSeat } from '../../temporal/worker/seat.ts';
import { Station } from '../../temporal/worker/station.ts';
import { offerViews } from '../../temporal/worker/view.ts';
import { parseDuration } from '../../values/duration.ts';
import { messageOf, Refusal } from '../../values/errors.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { isTerminal, print, say } from '../output.ts';
import { onSignals } from '../signals.ts';

const PRUNE_MS = 10 * 60_000;

async function linkOf(invocation: Invocation, runtime: Runtime, log: Log): Promise<Link> {
  const { url: configured, port } = sectionOf(runtime.config, server);
  const url = invocation.text('server') ?? configured ?? `http://127.0.0.1:${port}`;
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Refusal('invalid', `--server takes a URL such as http://10.0.0.5:7420, not "${url}".`);
  const given = await runtime.secrets.get(TOKEN_VARIABLE);
  const token = (given ?? readIfPresent(tokenFile(runtime.project.stateDir))?.toString())?.trim();
  if (!token) throw new Refusal('invalid', `A worker needs the token of tidegate serve. Set ${TOKEN_VARIABLE}.`);
  runtime.secrets.add(TOKEN_VARIABLE, token);
  return new Link(url, token, log);
}

export async function worker(invocation: Invocation): Promise<number> {
  const { project } = invocation;
  const runtime: Runtime = new Runtime(project, await project.config(), {
    ...LOCAL_SERVICES,
    share: (path, text) => link.call('share', { path, text }),
  });
  if (!sectionOf(runtime.config, temporal).address)
    throw new Refusal('invalid', 'A worker takes its runs from Temporal. Set temporal.address in tidegate.yml.');
  const { max_runs, drain } = sectionOf(runtime.config, server);
  const limits = { slots: invocation.whole('max-runs', 1) ?? max_runs, drainMs: parseDuration(drain) ?? 0 };
  const log = createLog(say, (text) => runtime.secrets.mask(text), isTerminal('stderr'));
  const gateway = await openGateway(runtime);
  const link = await linkOf(invocation, runtime, log);
  await link.call('hello', {});
  const seat = await takeSeat(project.stateDir);
  const station = new Station({ runtime, link, seat, log, ...limits });
  const polling = await gateway.poll(station, log);
  await offerViews(runtime, link, log);
  // A user's step that throws after it has returned must not take every other run down with it.
  process.on('uncaughtException', (error) => log('error', 'uncaught error', { problem: messageOf(error) }));
  const prune = () => station.prune().catch((error) => log('warn', 'pruning failed', { problem: messageOf(error) }));
  void prune();
  setInterval(prune, PRUNE_MS);
  const stop = new AbortController();
  const refusal = await onSignals(
    (earlier) => (earlier > 0 ? process.exit(EXIT.failed) : stop.abort()),
    async () => {
      print(`worker ${seat.id} takes up to ${limits.slots} runs from ${gateway.settings.address}`);
      const why = await Promise.race([once(stop.signal, 'abort'), link.refused, polling.done]);
      log('info', 'draining');
      await polling.stop();
      return why;
    },
  );
  link.close();
  await runtime.close();
  await seat.release();
  if (refusal instanceof Refusal) throw refusal;
  return EXIT.succeeded;
}
