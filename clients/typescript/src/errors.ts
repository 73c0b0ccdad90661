import type * as pb from "./gen/index.js";

/** A refusal's reason. Later servers may add more. */
export type Reason = Exclude<keyof typeof pb.Reason, "UNSPECIFIED"> | "CLOSED" | (string & {});

/** A refusal. `reason` is a stable word such as `SESSION_NOT_FOUND`. */
export class TurnwireError extends Error {
  override readonly name = "TurnwireError";
  readonly reason: Reason;
  readonly metadata: Readonly<Record<string, string>>;

  constructor(reason: Reason, message: string, metadata: Record<string, string> = {}) {
    super(message);
    this.reason = reason;
    this.metadata = metadata;
  }
}

/** A refusal as plain data, which is how it crosses a stream or a thread. */
export type Refusal = Pick<TurnwireError, "reason" | "message" | "metadata">;

export function fromRefusal({ reason, message, metadata }: Refusal): TurnwireError {
  return new TurnwireError(reason, message, metadata);
}

export function invalid(field: string, message: string): TurnwireError {
  return new TurnwireError("INVALID_ARGUMENT", message, { field });
}

export function closed(): TurnwireError {
  return new TurnwireError("CLOSED", "the client has been closed");
}

export function tooOld(what: string): TurnwireError {
  return new TurnwireError("UNIMPLEMENTED", `this server is too old for ${what}: upgrade it`);
}

export function refusedAs(error: unknown, ...reasons: Reason[]): error is TurnwireError {
  return error instanceof TurnwireError && reasons.includes(error.reason);
}

export function isRetryable(error: unknown): boolean {
  return refusedAs(error, "UNAVAILABLE", "STORAGE_FAILED");
}
