/** Why a step failed. It is data, so that it reads the same from the journal. */
export type Failure = {
  code: string;
  message: string;
  /** Trying again cannot help, so `retry` does not. */
  permanent?: boolean;
  /** The least time to wait before another attempt. */
  retryAfterMs?: number;
};

/** Fails a step with a code that workflows can test and a message that names the cause and the fix. */
export class StepError extends Error {
  readonly code: string;
  readonly failure: Failure;

  constructor(code: string, message: string, advice: Pick<Failure, 'permanent' | 'retryAfterMs'> = {}) {
    super(message);
    this.code = code;
    this.failure = { code, message, ...advice };
  }
}

/** A failure that no retry can mend. */
export const permanentError = (code: string, message: string): StepError =>
  new StepError(code, message, { permanent: true });

export const invalidArguments = (message: string): StepError => permanentError('invalid_arguments', message);

export type RefusalCode =
  | 'invalid'
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  | 'conflict'
  | 'too_large'
  | 'unsupported'
  | 'queue_full'
  | 'unavailable';

/** Turns a request down before anything ran: exit code 2 on the command line, an error status over HTTP. */
export class Refusal extends Error {
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` that Node and most libraries put on their errors. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function failureOf(error: unknown): Failure {
  return error instanceof StepError ? error.failure : { code: codeOf(error) ?? 'error', message: messageOf(error) };
}
