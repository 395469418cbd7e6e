// Clients kill their server soon after they leave, in the middle of a step if need be. So the process that they start
// only passes bytes along, and the engine is a second one, which finishes its runs. The protocol has a pipe of its own
// there, so nothing that a step prints can get into it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import { atMost } from '../../system/timer.ts';
import { messageOf } from '../../values/errors.ts';
import { EXIT, type Invocation } from '../invocation.ts';
import { say } from '../output.ts';

const IS_ENGINE = 'TIDEGATE_MCP_ENGINE';
const PROTOCOL_FD = 3;
const EXIT_MS = 500;

async function runEngine({ project }: Invocation): Promise<number> {
  // A step may start "tidegate mcp" itself.
  delete process.env[IS_ENGINE];
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const [{ Service }, { serveStdio }, { MODEL_TRIGGER }, { onSignals }] = await Promise.all([
    import('../../server/service.ts'),
    import('../../server/mcp/stdio.ts'),
    import('../../server/mcp/follow.ts'),
    import('../signals.ts'),
  ]);
  const service = await Service.open(project, { write: say });
  // A client starts this with an environment of its own, which may lack what other runs need.
  service.scheduler.onlyTrigger = MODEL_TRIGGER;
  process.on('uncaughtException', (error) =>
    service.log('error', 'uncaught error', { problem: error?.stack ?? messageOf(error) }),
  );
  let draining: Promise<void> | undefined;
  const onSignal = (earlier: number): void => {
    if (earlier > 0) process.exit(EXIT.failed);
    draining = service.drain();
  };
  await onSignals(onSignal, async () => {
    await service.begin();
    await serveStdio(service, process.stdin, new Socket({ fd: PROTOCOL_FD, readable: false }));
    await draining;
    await service.close();
  });
  return EXIT.succeeded;
}

async function relay(): Promise<number> {
  const engine = spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
    env: { ...process.env, [IS_ENGINE]: '1' },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: true,
    windowsHide: true,
  });
  const protocol = engine.stdio[PROTOCOL_FD] as Socket;
  const closed = once(engine, 'close').then(([code]) => code ?? EXIT.failed);
  for (const stream of [engine.stdin, protocol, process.stderr]) stream.on('error', () => {});
  process.stdin.pipe(engine.stdin);
  engine.stdout.pipe(process.stderr);
  engine.stderr.pipe(process.stderr);
  protocol.pipe(process.stdout);
  const deaf = new Promise<number>((resolve) => process.stdout.on('error', () => resolve(EXIT.succeeded)));
  await Promise.race([closed, deaf, new Promise((resolve) => protocol.once('close', resolve))]);
  await new Promise((resolve) => process.stdout.write('', resolve));
  // The engine closes the protocol's pipe when its client has left, and may stay long after that.
  const exit = Promise.race([closed, deaf]);
  return process.stdin.readableEnded ? ((await atMost(EXIT_MS, exit)) ?? EXIT.succeeded) : exit;
}

export function mcp(invocation: Invocation): Promise<number> {
  return process.env[IS_ENGINE] ? runEngine(invocation) : relay();
}
