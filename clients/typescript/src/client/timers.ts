/** Callbacks that are bound to one generation of a session, and stop with it. */

import { setTimeout as sleep } from "node:timers/promises";

import { TurnwireError } from "../errors.js";
import type { Event } from "../records/events.js";
import type { Session } from "../records/sessions.js";
import { type Seconds, timerMs } from "../times.js";
import type { Feed } from "./feed.js";

/** A running `every` or `tail`. */
export class Timer {
  readonly #cancelling = new AbortController();
  readonly #work: Promise<void>;
  #active = true;

  /** @internal */
  constructor(closing: AbortSignal, work: (signal: AbortSignal) => Promise<void>) {
    const signal = AbortSignal.any([closing, this.#cancelling.signal]);
    this.#work = work(signal)
      .catch((error) => signal.aborted || console.warn("turnwire: a timer has stopped:", error))
      .then(() => void (this.#active = false));
  }

  get active(): boolean {
    return this.#active;
  }

  cancel(): void {
    this.#cancelling.abort();
  }

  /** Waits until it has stopped, for whatever cause. */
  stopped(): Promise<void> {
    return this.#work;
  }
}

export class Binding {
  readonly #bound: Session;
  readonly #readSession: () => Promise<Session>;

  constructor(bound: Session, readSession: () => Promise<Session>) {
    this.#bound = bound;
    this.#readSession = readSession;
  }

  async tick(seconds: Seconds, callback: () => unknown, signal: AbortSignal): Promise<void> {
    do await sleep(timerMs(seconds), undefined, { signal });
    while (await this.#fire(true, callback, signal));
  }

  async follow(
    first: Event,
    events: Feed<Event>,
    callback: (event: Event) => unknown,
    signal: AbortSignal,
  ): Promise<void> {
    signal.addEventListener("abort", events.close);
    try {
      for (let event = first; event; event = (await events.next()).value) {
        if (event.changed?.name === this.#bound.name && this.#hasMovedOn(event.changed)) return;
        // A snapshot follows a gap, in which anything may have happened.
        if (!(await this.#fire(event.kind === "snapshot", () => callback(event), signal))) return;
      }
    } finally {
      signal.removeEventListener("abort", events.close);
      await events.close();
    }
  }

  #hasMovedOn(now: Session): boolean {
    return now.generation !== this.#bound.generation || now.status === "archived";
  }

  /** Calls back unless the session has moved on, and says whether to go on. */
  async #fire(check: boolean, callback: () => unknown, signal: AbortSignal): Promise<boolean> {
    try {
      if (check && this.#hasMovedOn(await this.#readSession())) return false;
      if (!signal.aborted) await callback();
    } catch (error) {
      if (error instanceof TurnwireError && error.reason.startsWith("STALE_")) return false;
      if (!signal.aborted)
        console.error(`turnwire: a timer of ${this.#bound.name} failed, and goes on:`, error);
    }
    return !signal.aborted;
  }
}
