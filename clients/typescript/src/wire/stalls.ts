/** Retries of calls that a live stream refused for the time being, as when a project moves. */

import type { Call } from "./calls.js";
import { backoffMs } from "./outage.js";

// An ask gives no sign that it was accepted, so this much silence counts as one.
const SILENCE_MS = 500;

interface Stall {
  calls: Set<Call>;
  failures: number;
  probe?: Call;
  timer?: NodeJS.Timeout;
}

/** Keeps sends in order: the oldest tries alone, and the rest follow its success. */
export class Stalls {
  readonly #stalls = new Map<Call["order"], Stall>();
  readonly #resend: (calls: Call[]) => void;

  constructor(resend: (calls: Call[]) => void) {
    this.#resend = resend;
  }

  /** Holds a refused call for its retry. Returns the calls that now wait, itself included. */
  refused(call: Call): Call[] {
    const stall: Stall = this.#stalls.get(call.order) ?? { calls: new Set(), failures: 0 };
    this.#stalls.set(call.order, stall);
    stall.calls.add(call);
    if (stall.timer && stall.probe !== call) return [call];
    clearTimeout(stall.timer);
    stall.probe = undefined;
    stall.timer = setTimeout(() => this.#probe(call.order, stall), backoffMs(++stall.failures));
    return [...stall.calls];
  }

  detains(call: Call): boolean {
    const stall = this.#stalls.get(call.order);
    if (!stall || stall.probe === call) return false;
    stall.calls.add(call);
    return true;
  }

  /** The call got a result, or nobody wants one any more. */
  answered(call: Call): void {
    const stall = this.#stalls.get(call.order);
    stall?.calls.delete(call);
    if (stall?.probe === call) this.#lift(call.order, stall);
  }

  clear(): void {
    for (const stall of this.#stalls.values()) clearTimeout(stall.timer);
    this.#stalls.clear();
  }

  #probe(order: Call["order"], stall: Stall): void {
    const [oldest] = inOrder(stall.calls);
    if (!oldest) return this.#lift(order, stall);
    stall.calls.delete(oldest);
    stall.probe = oldest;
    if (oldest.patient) stall.timer = setTimeout(() => this.#lift(order, stall), SILENCE_MS);
    this.#resend([oldest]);
  }

  #lift(order: Call["order"], stall: Stall): void {
    clearTimeout(stall.timer);
    this.#stalls.delete(order);
    this.#resend(inOrder(stall.calls));
  }
}

function inOrder(calls: Set<Call>): Call[] {
  return [...calls].sort((one, other) => one.id - other.id);
}
