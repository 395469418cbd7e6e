import { times } from './rig.ts';

export function chainedSets(count: number): string {
  const step = (at: number): string =>
    `  - id: s${at}\n    set:\n      n: ${at === 0 ? 1 : `\${{ steps.s${at - 1}.n + 1 }}`}\n`;
  return `steps:\n${times(count, step).join('')}outputs:\n  n: \${{ steps.s${count - 1}.n }}\n`;
}

export function eachOver(items: string): string {
  return `steps:\n  - id: all\n    each: ${items}\n    set:\n      n: \${{ item }}\noutputs:\n  count: \${{ size(steps.all) }}\n`;
}

export const shellSteps = (count: number): string =>
  `steps:\n${times(count, (at) => `  - shell: echo ${at}\n`).join('')}`;
