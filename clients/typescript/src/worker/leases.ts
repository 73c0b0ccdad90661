/** The event loop's end of the lease thread. */

import { Worker as Thread } from "node:worker_threads";

import { fromRefusal, type Refusal } from "../errors.js";
import type * as pb from "../gen/index.js";
import type { Endpoint } from "../wire/endpoint.js";

export interface LeaseSetup {
  endpoint: Endpoint;
  attach: Omit<pb.AttachRequest, "$typeName" | "turnIds" | "draining">;
}

export type LeaseCommand = { type: "hold" | "release"; id: string } | { type: "drain" };

export type TurnEvent =
  | { type: "attached" }
  | { type: "grant"; grant: pb.Grant }
  | { type: "cancelled"; id: string; reason: string }
  | { type: "steer"; id: string };

export type LeaseEvent = TurnEvent | { type: "refused"; refusal: Refusal } | { type: "draining" };

export class Leases {
  readonly workerId: string;
  readonly #thread: Thread;
  readonly #jobs = new Map<string, PromiseWithResolvers<void>>();
  readonly #draining = Promise.withResolvers<unknown>();
  #isDraining = false;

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
      else if (event.type === "draining") this.#draining.resolve(undefined);
      else {
        if (event.type === "cancelled") this.#forgetJob(event.id);
        onEvent(event);
      }
    });
    this.#thread.on("error", onFailure).on("exit", this.#draining.resolve);
  }

  /** Renews a job. A turn is renewed from its grant on. */
  hold(id: string): void {
    if (!this.#jobs.has(id)) this.#jobs.set(id, Promise.withResolvers());
    this.#post({ type: "hold", id });
  }

  release(id: string): void {
    this.#forgetJob(id);
    this.#post({ type: "release", id });
  }

  /** A promise for each open job, which resolves when that ends. */
  get jobs(): Promise<void>[] {
    return [...this.#jobs.values()].map(({ promise }) => promise);
  }

  /** Resolves after the last grant. Renewals, cancels and steering go on. */
  async drain(): Promise<void> {
    if (!this.#isDraining) this.#post({ type: "drain" });
    this.#isDraining = true;
    await this.#draining.promise;
  }

  async close(): Promise<void> {
    await this.#thread.terminate();
  }

  #forgetJob(id: string): void {
    this.#jobs.get(id)?.resolve();
    this.#jobs.delete(id);
  }

  #post(command: LeaseCommand): void {
    this.#thread.postMessage(command);
  }
}
