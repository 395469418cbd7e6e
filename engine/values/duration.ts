const UNITS: Readonly<Record<string, number>> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

export const DURATION_PATTERN = '^(\\d+(\\.\\d+)?(ms|s|m|h|d))+$';
export const DURATION_EXAMPLES = '500ms, 30s, 15m, 2h or 7d';
const DURATION = new RegExp(DURATION_PATTERN);

/** Whole milliseconds, or undefined when the text is no duration. */
export function parseDuration(text: string): number | undefined {
  if (!DURATION.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+)([a-z]+)/g)) total += Number(amount) * (UNITS[unit ?? ''] ?? 0);
  return Math.round(total);
}

/** The delay for a timer, which past 24 days would overflow and fire at once. */
export const timerMs = (ms = Infinity): number => Math.min(ms, 2 ** 31 - 1);

/** The exact form that `parseDuration` reads, such as `1h30m`. */
export function formatDuration(ms: number): string {
  let rest = Math.round(Math.abs(ms));
  let text = '';
  for (const [unit, size] of Object.entries(UNITS)) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return `${ms < 0 ? '-' : ''}${text || '0s'}`;
}
