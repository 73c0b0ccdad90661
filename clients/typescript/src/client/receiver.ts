/** Takes mail from plain mailboxes, and keeps the leases of what it holds. */

import { projectOf } from "../arguments.js";
import * as pb from "../gen/index.js";
import type { Message } from "../records/mail.js";
import { readRun } from "../records/read.js";
import { type Settleable, settleable } from "../settle.js";
import { atMost, fromDuration, timerMs } from "../times.js";
import type { Subscription } from "../wire/exchange.js";
import { CLOSE_SECONDS, newId, type Wire } from "../wire/wire.js";
import { Acknowledgements, ACKS_PER_CALL } from "./acknowledgements.js";

/** A received message. It returns to its mailbox unless it is acknowledged or replied to. */
export interface Delivery extends Message, Settleable {
  /** Consumes it, and resolves once that is durable. A request stays open until its reply. */
  ack(): Promise<void>;
  /** Returns it to its mailbox now. The attempt counts. */
  nack(): Promise<void>;
}

/** Messages that arrived together. Each can still be settled alone. */
export interface Deliveries extends Array<Delivery> {
  /**
   * Consumes all that are in the array, which must be from this feed. It rejects with the first
   * refusal, if there is one. The other messages are consumed all the same.
   */
  ack(): Promise<void>;
}

export interface ReceiveOptions {
  /** The most unsettled messages in each lane. */
  window?: number;
  /** Renews a message's lease until it is settled, not only until the next one is asked for. */
  renew?: boolean;
  /** Ends the iteration. */
  signal?: AbortSignal;
}

type Update = { renewIds?: string[]; returnIds?: string[]; close?: boolean };

export class Receiver {
  readonly #id = newId();
  readonly #wire: Wire;
  readonly #options: ReceiveOptions;
  readonly #unfinished: Set<Receiver>;
  readonly #acknowledgements: Acknowledgements;
  readonly #subscriptions = new Map<string, Subscription>();
  /** What the application has not seen yet, by id: replies, requests, and the rest. */
  readonly #lanes = [0, 1, 2].map(() => new Map<string, Message>());
  readonly #unsettled = new Set<string>();
  readonly #latest = new Set<string>();
  #arrived = Promise.withResolvers<void>();
  #failure: unknown;
  #renewal: NodeJS.Timeout | undefined;
  #stopping: Promise<void> | undefined;

  /** It is in `unfinished` for as long as it holds anything. */
  constructor(wire: Wire, options: ReceiveOptions, unfinished: Set<Receiver>) {
    this.#wire = wire;
    this.#options = options;
    this.#unfinished = unfinished;
    this.#acknowledgements = new Acknowledgements(wire.response, this.#id);
  }

  deliveries(sessions: string[], signal: AbortSignal): AsyncGenerator<Delivery, void> {
    return this.#arrivals(sessions, signal, () => this.#takeUpTo(1)[0]!);
  }

  batches(sessions: string[], signal: AbortSignal): AsyncGenerator<Deliveries, void> {
    return this.#arrivals(sessions, signal, () => {
      const batch = this.#takeUpTo(ACKS_PER_CALL);
      const ack = () => this.#acknowledge(batch.map(({ id }) => id));
      return Object.defineProperty(batch, "ack", { value: ack }) as Deliveries;
    });
  }

  async *#arrivals<T>(
    sessions: string[],
    signal: AbortSignal,
    take: () => T,
  ): AsyncGenerator<T, void> {
    const stop = () => void this.#stop();
    signal.addEventListener("abort", stop);
    try {
      await this.#subscribe(sessions, signal);
      while (!this.#stopping) {
        this.#latest.clear();
        if (this.#lanes.some((lane) => lane.size)) yield take();
        else await (this.#arrived = Promise.withResolvers()).promise;
      }
      if (this.#failure) throw this.#failure;
    } finally {
      signal.removeEventListener("abort", stop);
      await this.#stop();
    }
  }

  /** The client is closing, so nothing more will be settled. */
  async leave(): Promise<void> {
    await this.#stop();
    await this.#acknowledgements.submitted();
    clearInterval(this.#renewal);
    for (const [project, returnIds] of Map.groupBy(this.#unsettled, projectOf)) {
      void this.#update(project, { returnIds });
    }
  }

  async #subscribe(sessions: string[], signal: AbortSignal): Promise<void> {
    const { getServer } = pb.OperationService.method;
    const server = await this.#wire.connection.unary(getServer, {}, { patient: true, signal });
    signal.throwIfAborted();
    this.#unfinished.add(this);
    const home = (name: string) =>
      name.includes("/") ? name.split("/")[0]! : server.defaultProject;
    for (const [project, names] of Map.groupBy(sessions, home)) {
      const subscription = this.#wire.response.subscribe(
        "receive",
        () => ({
          sessions: names,
          receiverId: this.#id,
          window: this.#options.window,
          compact: true,
        }),
        (response) => this.#take(project, response),
        (error) => {
          this.#failure ??= error;
          void this.#stop();
        },
      );
      this.#subscriptions.set(project, subscription);
    }
  }

  #take(project: string, { lease, runs }: pb.ReceiveResponse): void {
    if (this.#stopping) return;
    if (lease) {
      // A new stream: what the old one brought has gone back, and may be another receiver's now.
      for (const id of this.#prefetched()) if (projectOf(id) === project) this.#drop(id);
      clearInterval(this.#renewal);
      this.#renewal = setInterval(() => this.#renew(), timerMs(fromDuration(lease) / 3)).unref();
    }
    for (const message of runs.flatMap((run) => readRun(run))) {
      const lane = message.kind === "reply_required" ? 1 : message.inReplyTo ? 0 : 2;
      this.#lanes[lane]!.set(message.id, message);
    }
    this.#arrived.resolve();
  }

  #takeUpTo(limit: number): Delivery[] {
    const taken: Delivery[] = [];
    for (const lane of this.#lanes) {
      for (const message of lane.values()) {
        if (taken.push(this.#handOver(message)) === limit) return taken;
      }
    }
    return taken;
  }

  #handOver(message: Message): Delivery {
    const { id } = message;
    this.#drop(id);
    this.#unsettled.add(id);
    this.#latest.add(id);
    // `Object.assign` would take ten times as long as these assignments.
    const delivery = message as Delivery;
    const { reply, fail } = settleable(this.#wire, this.#id, id, () => this.#letGo(id));
    delivery.reply = reply;
    delivery.fail = fail;
    delivery.ack = () => this.#acknowledge([id]);
    delivery.nack = () => this.#giveBack(id);
    return delivery;
  }

  async #giveBack(id: string): Promise<void> {
    this.#letGo(id);
    await this.#wire.response.call("updateDeliveries", { receiverId: this.#id, returnIds: [id] });
  }

  #acknowledge(ids: string[]): Promise<void> {
    for (const id of ids) {
      this.#drop(id);
      this.#unsettled.delete(id);
    }
    return this.#acknowledgements.add(ids).finally(() => this.#finishIfIdle());
  }

  /** Ends the streams. What the application has seen keeps its lease, and can be settled. */
  #stop(): Promise<void> {
    this.#arrived.resolve();
    return (this.#stopping ??= this.#unsubscribe());
  }

  async #unsubscribe(): Promise<void> {
    for (const lane of this.#lanes) lane.clear();
    // A close that overtook an acknowledgement would return its message as unseen.
    await this.#acknowledgements.submitted();
    const seen = Map.groupBy(this.#unsettled, projectOf);
    const closing = [...this.#subscriptions.keys()].map((project) =>
      this.#update(project, { renewIds: seen.get(project), close: true }),
    );
    await atMost(CLOSE_SECONDS, Promise.all(closing));
    for (const subscription of this.#subscriptions.values()) {
      subscription.abandon();
      subscription.forget();
    }
    this.#finishIfIdle();
  }

  #renew(): void {
    const { renew } = this.#options;
    const inHand = [...this.#unsettled].filter(
      (id) => renew || (this.#latest.has(id) && !this.#stopping),
    );
    for (const [project, renewIds] of Map.groupBy([...this.#prefetched(), ...inHand], projectOf)) {
      void this.#update(project, { renewIds });
    }
  }

  /** If this fails, the leases run out and the mail returns. */
  async #update(project: string, change: Update): Promise<void> {
    if (!this.#wire.response.connected) return;
    const request = { receiverId: this.#id, project, ...change };
    await this.#wire.response.call("updateDeliveries", request).catch(() => {});
  }

  #prefetched(): string[] {
    return this.#lanes.flatMap((lane) => [...lane.keys()]);
  }

  #drop(id: string): void {
    for (const lane of this.#lanes) lane.delete(id);
  }

  #letGo(id: string): void {
    this.#drop(id);
    this.#unsettled.delete(id);
    this.#finishIfIdle();
  }

  #finishIfIdle(): void {
    if (!this.#stopping || this.#unsettled.size) return;
    clearInterval(this.#renewal);
    this.#unfinished.delete(this);
  }
}
