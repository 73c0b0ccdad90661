/** The event loop's end of the lease thread. */

import { Worker as Thread } from "node:worker_threads";

import { fromRefusal, type Refusal } from "../errors.js";
import type * as pb from "../gen/index.js";
import type { Endpoint } from "../wire/endpoint.js";

export interface LeaseSetup {
  endpoint: Endpoint;
  attach: Omit<pb.AttachRequest, "$typeName" | "turnIds">;
}

export type LeaseCommand = { type: "hold" | "release"; id: string } | { type: "detach" };

export type TurnEvent =
  | { type: "attached" }
  | { type: "grant"; grant: pb.Grant }
  | { type: "cancelled"; id: string; reason: string }
  | { type: "steer"; id: string };

export type LeaseEvent = TurnEvent | { type: "refused"; refusal: Refusal } | { type: "detached" };

export class Leases {
  readonly workerId: string;
  readonly #thread: Thread;
  readonly #detached = Promise.withResolvers<unknown>();

  constructor(
    setup: LeaseSetup,
    onEvent: (event: TurnEvent) => void,
    onFailure: (error: unknown) => void,
  ) {
    this.workerId = setup.attach.workerId;
    // The process's own flags, such as --input-type or a TypeScript loader, do not suit this file.
    this.#thread = new Thread(new URL("./lease-thread.js", import.meta.url), {
      workerData: setup,
      execArgv: [],
    });
    this.#thread.on("message", (event: LeaseEvent) => {
      if (event.type === "refused") onFailure(fromRefusal(event.refusal));
      else if (event.type === "detached") this.#detached.resolve(undefined);
      else onEvent(event);
    });
    this.#thread.on("error", onFailure).on("exit", this.#detached.resolve);
  }

  /** Renews a job. A turn is renewed from its grant on. */
  hold(id: string): void {
    this.#post({ type: "hold", id });
  }

  release(id: string): void {
    this.#post({ type: "release", id });
  }

  /** Resolves after the last grant. Renewals go on. */
  async detach(): Promise<void> {
    this.#post({ type: "detach" });
    await this.#detached.promise;
  }

  async close(): Promise<void> {
    await this.#thread.terminate();
  }

  #post(command: LeaseCommand): void {
    this.#thread.postMessage(command);
  }
}
