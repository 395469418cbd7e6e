import type { StepContext } from '../../engine/contract/index.ts';

export interface LineLog {
  write(text: string): void;
  flush(): void;
}

/** Logs text that arrives in fragments by whole lines, so that a secret is never split before it is masked. */
export function lineLog({ log }: StepContext): LineLog {
  let held = '';
  return {
    write(text) {
      const cut = text.lastIndexOf('\n');
      if (cut >= 0) log(held + text.slice(0, cut));
      held = (cut >= 0 ? '' : held) + text.slice(cut + 1);
    },
    flush() {
      if (held) log(held);
      held = '';
    },
  };
}
