/** An error as the server describes it. */
export interface Problem {
  status: number;
  code: string;
  detail: string;
  errors?: Record<string, string[]>;
  retry_after?: number;
  lasting?: boolean;
}

/** A call failed. Branch on the class or on `code`, and show `message`. */
export class HearsayError extends Error {
  override name = "HearsayError";
  /** The HTTP status, or 0 if there was no answer. */
  readonly status: number;
  readonly code: string;
  /** What is wrong with each field, by the server's name for it. */
  readonly errors: Record<string, string[]>;
  /** The seconds to wait before trying again, if the server said. */
  readonly retryAfter: number | undefined;
  /** Trying again would fail in the same way. */
  readonly lasting: boolean;

  constructor(problem: Problem, options?: ErrorOptions) {
    super(problem.detail, options);
    this.status = problem.status;
    this.code = problem.code;
    this.errors = problem.errors ?? {};
    this.retryAfter = problem.retry_after;
    this.lasting = problem.lasting ?? false;
  }
}

/** No answer came: the server is down, the connection broke, or time ran out. */
export class UnreachableError extends HearsayError {
  override name = "UnreachableError";
}

/** The token is wrong or has expired, or doesn't allow the call. */
export class AuthError extends HearsayError {
  override name = "AuthError";
}

/** Something that was sent is wrong, and nothing was stored. */
export class InvalidError extends HearsayError {
  override name = "InvalidError";
}

/** There is no such game, character or save slot. */
export class NotFoundError extends HearsayError {
  override name = "NotFoundError";
}

/** The player's last line is still being answered, or a request id was reused. */
export class ConflictError extends HearsayError {
  override name = "ConflictError";
}

/** A rate limit or a daily cap was reached. */
export class RateLimitError extends HearsayError {
  override name = "RateLimitError";
}

/** The server or its model failed. */
export class ServerError extends HearsayError {
  override name = "ServerError";
}

const BY_STATUS: Record<number, typeof HearsayError> = {
  400: InvalidError,
  401: AuthError,
  403: AuthError,
  404: NotFoundError,
  409: ConflictError,
  413: InvalidError,
  422: InvalidError,
  429: RateLimitError,
};

export function toError(problem: Problem): HearsayError {
  const kind = problem.status >= 500 ? ServerError : (BY_STATUS[problem.status] ?? HearsayError);
  return new kind(problem);
}

/** Say whether the fault is the server's or the network's, and not the caller's. */
export function isOutage(error: unknown): error is UnreachableError | ServerError {
  return error instanceof UnreachableError || error instanceof ServerError;
}

/** A model that has used up the call's time isn't given it again. */
export function deservesRetry(error: unknown): boolean {
  if (error instanceof ServerError) return !error.lasting && error.code !== "timeout";
  return isOutage(error);
}
