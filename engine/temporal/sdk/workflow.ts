// The one Temporal workflow. It runs in Temporal's sandbox, so the build bundles it by itself and without Node.
import {
  ActivityFailure,
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setHandler,
  sleep,
  TimeoutFailure,
  workflowInfo,
} from '@temporalio/workflow';
import { Conductor, type Stage } from '../conductor.ts';
import {
  type Activities,
  type Lap,
  type Next,
  type Opening,
  queueOf,
  type Sealed,
  SIGNALS,
  seal,
  type Ticket,
} from '../protocol.ts';

const RETRY_MS = 1000;
/** How long the end of a lap waits for the replies to its last exchanges. */
const LAST_REPLIES_MS = 2000;

/** Temporal never retries: what may run again is for the step runner to say, after a replay of the journal. */
function activities(ticket: Ticket, worker: string | undefined, waitMs?: number, summary?: string): Activities {
  return proxyActivities<Activities>({
    taskQueue: queueOf(workflowInfo().taskQueue, worker),
    startToCloseTimeout: '3650d',
    scheduleToStartTimeout: waitMs,
    heartbeatTimeout: ticket.heartbeatMs,
    retry: { maximumAttempts: 1 },
    summary,
  });
}

/** Waits that end at the same time share a timer, which keeps a wide `each` of sleeps out of the history. */
function timers(): Stage['at'] {
  const due = new Map<number, { fires: Set<() => void>; timer: ReturnType<typeof setTimeout> }>();
  return (time, fire) => {
    const ring = (): void => {
      due.delete(time);
      for (const one of [...shared.fires]) one();
    };
    const shared = due.get(time) ?? { fires: new Set<() => void>(), timer: setTimeout(ring, time - Date.now()) };
    due.set(time, shared);
    shared.fires.add(fire);
    return () => {
      shared.fires.delete(fire);
      if (shared.fires.size > 0 || due.get(time) !== shared) return;
      due.delete(time);
      clearTimeout(shared.timer);
    };
  };
}

/** A condition is tested at once, and then each time that the workflow has nothing left to do. */
function afterTurn(then: () => void): void {
  let looks = 0;
  void condition(() => looks++ > 0).then(then);
}

const isUntaken = (error: unknown): boolean =>
  error instanceof ActivityFailure &&
  error.cause instanceof TimeoutFailure &&
  error.cause.timeoutType === 'SCHEDULE_TO_START';

/** Has a worker take the run, and interprets it until it ends, comes to rest, or loses that worker. */
async function visit(ticket: Ticket, wake: { isDue: boolean }): Promise<Next> {
  const lap: Lap = { run: ticket.run, epoch: workflowInfo().runStartTime.getTime() };
  let conductor: Conductor | undefined;
  let isDraining = false;
  let isOver = false;
  let unanswered = 0;
  const look = (): void => {
    wake.isDue = isOver || !conductor?.poll();
  };
  setHandler(defineSignal(SIGNALS.wake), look);
  // The claim is still to come, and will see all that has happened so far.
  wake.isDue = false;
  setHandler(defineSignal(SIGNALS.drain), () => {
    isDraining = true;
    conductor?.flushSoon();
  });
  const pages: Opening['entries'][] = [];
  setHandler(defineSignal<[Sealed<Opening['entries']>]>(SIGNALS.page), ({ value }) => void pages.push(value));
  const { worker, rejoinMs, heartbeatMs } = ticket;
  const stay = activities(ticket, worker, worker ? rejoinMs : undefined).stay({ ...ticket, ...lap });
  const next = await new Promise<Next>((resolve) => {
    const lose = (error: unknown): void => {
      // A lost worker sends no more replies.
      unanswered = 0;
      const lostAt = conductor ? Date.now() - heartbeatMs : ticket.lostAt;
      resolve({ next: conductor ? 'again' : 'retry', lostAt, isOrphan: !conductor && isUntaken(error) });
    };
    stay.then(resolve, lose);
    setHandler(defineSignal<[Sealed<Opening>]>(SIGNALS.opened), ({ value: opening }) => {
      if (conductor || isOver) return;
      conductor = new Conductor(
        { ...opening, entries: [...pages.flat(), ...opening.entries] },
        {
          now: () => Date.now(),
          at: timers(),
          afterTurn,
          send: (exchange) =>
            new Promise((done) => {
              if (isOver) return;
              unanswered++;
              activities(ticket, opening.worker, undefined, exchange.calls[0]?.call.path.slice(0, 100))
                .step(seal(lap, exchange))
                .finally(() => unanswered--)
                .then(({ value }) => done(value), lose);
            }),
          isHistoryLong: () => workflowInfo().continueAsNewSuggested,
          isDraining: () => isDraining,
        },
      );
      if (wake.isDue) look();
      void conductor.run();
    });
  });
  isOver = true;
  // A reply that arrives while the execution closes makes Temporal refuse that, and the worker replay the whole history.
  if (unanswered > 0) await condition(() => unanswered <= 0, LAST_REPLIES_MS);
  return next;
}

/** One execution is one lap. The next replays the journal, so no history is carried over and none grows for ever. */
export async function tidegateRun(ticket: Ticket): Promise<void> {
  const wake = { isDue: false };
  const { next, wakeAt, ...placing } = await visit(ticket, wake);
  if (next === 'done' && !wake.isDue) return;
  if (next === 'retry') await sleep(RETRY_MS);
  if (next === 'rest' && wakeAt === undefined) await condition(() => wake.isDue);
  else if (next === 'rest') await condition(() => wake.isDue, Math.max(1, (wakeAt ?? 0) - Date.now()));
  const { run, heartbeatMs, rejoinMs } = ticket;
  await continueAsNew<typeof tidegateRun>({ run, heartbeatMs, rejoinMs, ...placing });
}
