import { StepError } from '../../engine/contract/index.ts';

const CODES: Readonly<Record<number, string>> = { 401: 'unauthorized', 403: 'forbidden', 404: 'not_found' };

/** The forge's answer was an error. The status is 0 if none came. */
export class ForgeError extends StepError {
  readonly status: number;

  constructor(status: number, message: string) {
    const isRefused = status >= 300 && status < 500;
    super(CODES[status] ?? (isRefused ? 'refused' : 'unavailable'), message, { permanent: isRefused });
    this.status = status;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is ForgeError =>
  error instanceof ForgeError && statuses.includes(error.status);

/** Gives undefined where the forge answers with one of these statuses. */
export function unless<T>(statuses: number[], asking: Promise<T>): Promise<T | undefined> {
  return asking.catch((error: unknown) => {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  });
}
