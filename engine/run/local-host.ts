import { atTime, nextTurn } from '../system/timer.ts';
import { type HostOptions, JournalHost } from './journal-host.ts';
import type { RunSetting } from './step/context.ts';
import { journaledArgs, performStep, type StandIn } from './step/runner.ts';

/** Pure steps never wait, so a long row of them gives the event loop a turn this often: for commits, leases and Ctrl-C. */
const TURN_MS = 20;

export interface LocalOptions extends HostOptions {
  standIn?: StandIn;
}

/** The host for a run in this process, over a journal in SQLite or in memory. */
export function localHost(setting: RunSetting, options: LocalOptions): JournalHost {
  let turnAt = performance.now();
  return new JournalHost(
    {
      journal: setting.journal,
      perform(call, scope) {
        if (performance.now() - turnAt <= TURN_MS) return performStep(setting, call, scope, options.standIn);
        return nextTurn().then(() => {
          turnAt = performance.now();
          return performStep(setting, call, scope, options.standIn);
        });
      },
      now: () => Date.now(),
      at: atTime,
      afterTurn: setImmediate,
      journaledArgs,
    },
    options,
  );
}
