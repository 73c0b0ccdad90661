/** Gathers one receiver's acknowledgements into a call for each project. */

import { setImmediate as nextTurnOfLoop } from "node:timers/promises";

import { projectOf } from "../arguments.js";
import { fromRefusal } from "../errors.js";
import type * as pb from "../gen/index.js";
import type { Exchange } from "../wire/exchange.js";

export const ACKS_PER_CALL = 1000;

interface Batch {
  ids: string[];
  response: Promise<pb.AcknowledgeResponse>;
}

export class Acknowledgements {
  readonly #exchange: Exchange;
  readonly #receiverId: string;
  readonly #gathering = new Map<string, Batch>();

  constructor(exchange: Exchange, receiverId: string) {
    this.#exchange = exchange;
    this.#receiverId = receiverId;
  }

  /** Rejects with the first refusal, if there is one. */
  async add(ids: string[]): Promise<void> {
    const calls = new Set(ids.map((id) => this.#gather(id)));
    for (const { refusals } of await Promise.all(calls)) {
      const refused = ids.find((id) => Object.hasOwn(refusals, id));
      if (refused) throw fromRefusal(refusals[refused]!);
    }
  }

  /** Resolves once all that have gathered are in the stream's queue. */
  async submitted(): Promise<void> {
    while (this.#gathering.size) await nextTurnOfLoop();
  }

  #gather(id: string): Promise<pb.AcknowledgeResponse> {
    const project = projectOf(id);
    let batch = this.#gathering.get(project);
    if (!batch || batch.ids.length === ACKS_PER_CALL) {
      const ids: string[] = [];
      batch = { ids, response: this.#send(project, ids) };
      this.#gathering.set(project, batch);
    }
    batch.ids.push(id);
    return batch.response;
  }

  async #send(project: string, messageIds: string[]): Promise<pb.AcknowledgeResponse> {
    await nextTurnOfLoop();
    if (this.#gathering.get(project)?.ids === messageIds) this.#gathering.delete(project);
    return this.#exchange.call("acknowledge", { receiverId: this.#receiverId, messageIds });
  }
}
