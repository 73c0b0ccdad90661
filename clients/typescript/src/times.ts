import {
  type Duration,
  durationFromMs,
  type Timestamp,
  timestampFromMs,
} from "@bufbuild/protobuf/wkt";

import { invalid } from "./errors.js";

/** Every duration is in seconds, as in the Python client and the settings. */
export type Seconds = number;

export interface WaitOptions {
  /** Rejects with a `TimeoutError`, and changes nothing on the server. */
  timeout?: Seconds;
  /** Rejects with the signal's reason, and changes nothing on the server. */
  signal?: AbortSignal;
}

// A longer delay overflows Node's timers, which then fire at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function timerMs(span: Seconds): number {
  return Math.min(span * 1000, LONGEST_TIMER_MS);
}

export function toDuration(field: string, span: Seconds | undefined): Duration | undefined {
  if (span === undefined) return undefined;
  if (typeof span !== "number" || !(Math.abs(span) * 1000 <= Number.MAX_SAFE_INTEGER)) {
    throw invalid(field, `${field} must be a finite number of seconds, not ${span}`);
  }
  // Rounding up keeps a tiny deadline from becoming none.
  return durationFromMs(Math.ceil(span * 1000));
}

export function toTimestamp(field: string, at: Date | undefined): Timestamp | undefined {
  if (at === undefined) return undefined;
  if (!(at instanceof Date) || Number.isNaN(at.getTime())) {
    throw invalid(field, `${field} must be a valid Date, not ${at}`);
  }
  return timestampFromMs(at.getTime());
}

export function fromDuration(duration: Duration): Seconds {
  return Number(duration.seconds) + duration.nanos / 1e9;
}

/** Runs `work` with a signal that aborts at the timeout, or when one of `signals` does. */
export async function limited<T>(
  timeout: Seconds | undefined,
  signals: (AbortSignal | undefined)[],
  work: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  const given = signals.filter((signal) => signal !== undefined);
  if (timeout === undefined) return work(given.length > 1 ? AbortSignal.any(given) : given[0]);
  if (Number.isNaN(timeout))
    throw invalid("timeout", "timeout must be a number of seconds, not NaN");
  // Unlike AbortSignal.timeout, this timer is released as soon as the work ends.
  const expiry = new AbortController();
  const expire = () => expiry.abort(new DOMException(`no result in ${timeout} s`, "TimeoutError"));
  const timer = setTimeout(expire, timerMs(Math.max(0, timeout)));
  try {
    return await work(AbortSignal.any([...given, expiry.signal]));
  } finally {
    clearTimeout(timer);
  }
}

/** Waits for `work` to settle, but no longer than `span`. */
export async function atMost(span: Seconds, work: Promise<unknown>): Promise<void> {
  const expiry = Promise.withResolvers<void>();
  const timer = setTimeout(expiry.resolve, timerMs(span));
  await Promise.race([Promise.allSettled([work]), expiry.promise]);
  clearTimeout(timer);
}
