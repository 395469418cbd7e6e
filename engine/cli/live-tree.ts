import { createLogUpdate } from 'log-update';
import { flushOutput } from './output.ts';
import { logPrinter, type Progress } from './progress.ts';
import { StepTree } from './tree.ts';

const FRAME_MS = 100;

/** The step tree, redrawn in place at the foot of the terminal. The steps' output scrolls by above it. */
export function liveTree(): Progress {
  const terminal = process.stderr;
  const update = createLogUpdate(terminal, { showCursor: true });
  const tree = new StepTree('stderr');
  let above = '';
  const draw = (isLast: boolean): void => {
    void flushOutput();
    if (above !== '' || isLast) update.clear();
    if (above !== '') terminal.write(above);
    above = '';
    const lines = tree.lines();
    if (lines.length === 0) return;
    if (isLast) terminal.write(`${lines.join('\n')}\n`);
    // What has scrolled off the top cannot be erased, so a frame stays well inside the screen.
    else update(lines.slice(-Math.max(3, Math.floor((terminal.rows || 24) / 2))).join('\n'));
  };
  const write = (text: string): void => {
    above += `${text}\n`;
  };
  const timer = setInterval(() => draw(false), FRAME_MS);
  return {
    entry: (entry) => tree.add(entry),
    log: logPrinter(write),
    notice: write,
    close() {
      clearInterval(timer);
      draw(true);
    },
  };
}
