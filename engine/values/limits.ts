const MB = 1024 * 1024;

/** The product's stated limits. Past one comes a quick refusal that names it. */
export const LIMITS = {
  fileBytes: 2 * MB,
  nesting: 32,
  eachItems: 100_000,
  queuedRuns: 10_000,
  requestBytes: 25 * MB,
  outputBytes: 16 * MB,
} as const;

export function megabytes(bytes: number): string {
  return `${Number((bytes / MB).toFixed(1))} MB`;
}
