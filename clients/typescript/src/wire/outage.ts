/** How long to pause between attempts, and when to give up. */

import { refusedAs } from "../errors.js";
import type { Endpoint } from "./endpoint.js";

const FIRST_CONTACT_SECONDS = 3;
const STORAGE_RETRY_SECONDS = 1;

export function backoffMs(failures: number): number {
  return Math.min(1000, 25 * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** One call's run of failures. */
export class Outage {
  failures = 0;
  #began: number | undefined;

  /** Counts a failure, and says whether it is the last. A patient call outlasts any restart. */
  ends(error: unknown, server: { endpoint: Endpoint; reached: boolean }, patient = false): boolean {
    this.failures++;
    this.#began ??= performance.now();
    const lasted = (performance.now() - this.#began) / 1000;
    const { addresses, retrySeconds } = server.endpoint;
    if (refusedAs(error, "STORAGE_FAILED")) return lasted >= STORAGE_RETRY_SECONDS;
    if (!refusedAs(error, "UNAVAILABLE")) return true;
    if (server.reached) return !patient && lasted >= retrySeconds;
    // A server that was never there is more likely a wrong address than a restart.
    const triedAll = this.failures >= addresses.length;
    return triedAll && lasted >= Math.min(FIRST_CONTACT_SECONDS, retrySeconds);
  }
}
