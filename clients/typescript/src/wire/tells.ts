/** Small, plain informational sends gather into one call before a frame leaves. */

import { fromRefusal } from "../errors.js";
import type { Message } from "../records/mail.js";
import { readRun } from "../records/read.js";
import type { Exchange } from "./exchange.js";

const MAX_MESSAGES = 256;
const MAX_BYTES = 256 << 10;
const MAX_BODY_BYTES = 16 << 10;
const PLAIN_NAME = /^[\w./-]{0,1000}$/;

type Plain = string | Uint8Array;

class Batch {
  readonly to: string[] = [];
  readonly senders: string[] = [];
  readonly bodies: Plain[] = [];
  readonly order: string;
  readonly isText: boolean;
  bytes = 0;
  readonly isOpen: () => boolean;
  readonly outcomes: Promise<(Message | Error)[]>;

  constructor(exchange: Exchange, order: string, isText: boolean, requestId: string) {
    this.order = order;
    this.isText = isText;
    const request = () => ({
      requestId,
      to: this.to,
      senders: this.senders.some(Boolean) ? this.senders : [],
      ...(isText ? { texts: this.bodies as string[] } : { data: this.bodies as Uint8Array[] }),
    });
    const { isOpen, response } = exchange.gather("batchSend", request, order);
    this.isOpen = () => isOpen() && this.to.length < MAX_MESSAGES && this.bytes < MAX_BYTES;
    this.outcomes = response.then(({ runs, refusals }) => {
      const accepted = this.bodies.filter((_, position) => !refusals[position]).values();
      const receipts = runs.flatMap((run) => readRun(run, accepted)).values();
      return this.to.map((_, position) => {
        const refusal = refusals[position];
        return refusal ? fromRefusal(refusal) : receipts.next().value!;
      });
    });
  }
}

export class Tells {
  readonly #exchange: Exchange;
  readonly #newId: () => string;
  #batch: Batch | undefined;

  constructor(exchange: Exchange, newId: () => string) {
    this.#exchange = exchange;
    this.#newId = newId;
  }

  /** Gives nothing for a message that must travel alone, as any doubtful one does. */
  add(to: string, sender: string, body: unknown, order: string): Promise<Message> | undefined {
    const isText = typeof body === "string";
    if (!(isText ? body.isWellFormed() : body instanceof Uint8Array)) return;
    if (typeof to !== "string" || typeof sender !== "string" || !PLAIN_NAME.test(to + sender))
      return;
    const bytes = Buffer.byteLength(body as Plain);
    if (bytes > MAX_BODY_BYTES) return;
    let batch = this.#batch;
    if (!(batch?.isOpen() && batch.order === order && batch.isText === isText)) {
      batch = this.#batch = new Batch(this.#exchange, order, isText, this.#newId());
    }
    const position = batch.to.push(to) - 1;
    batch.senders.push(sender);
    batch.bodies.push(isText ? body : new Uint8Array(body as Uint8Array)); // Its owner may reuse it.
    batch.bytes += bytes + to.length + sender.length;
    return batch.outcomes.then((outcomes) => {
      const outcome = outcomes[position]!;
      if (outcome instanceof Error) throw outcome;
      return outcome;
    });
  }
}
