import { atTime, nextTurn } from '../system/timer.ts';
import { type HostOptions, JournalHost, type Platform } from './journal-host.ts';
import type { RunSetting } from './step/context.ts';
import { journaledArgs, performStep, type StandIn } from './step/runner.ts';

/** Pure steps never wait, so a long row of them gives the event loop a turn this often: for commits, leases and Ctrl-C. */
const TURN_MS = 20;

export interface LocalOptions extends HostOptions {
  standIn?: StandIn;
  /** In place of `TURN_MS`. A turn lets one branch overtake another, so with Infinity the order does not depend on speed. */
  turnMs?: number;
}

/** The host for a run in this process, over a journal in SQLite or in memory. */
export function localHost(setting: RunSetting, options: LocalOptions): JournalHost {
  /** When the steps of this turn of the event loop began. */
  let busySince: number | undefined;
  const perform: Platform['perform'] = (call, scope) => {
    if (busySince === undefined) {
      busySince = performance.now();
      setImmediate(() => {
        busySince = undefined;
      });
    }
    if (performance.now() - busySince <= (options.turnMs ?? TURN_MS))
      return performStep(setting, call, scope, options.standIn);
    return nextTurn().then(() => performStep(setting, call, scope, options.standIn));
  };
  return new JournalHost(
    {
      journal: setting.journal,
      perform,
      now: () => Date.now(),
      at: atTime,
      afterTurn: setImmediate,
      journaledArgs,
    },
    options,
  );
}
