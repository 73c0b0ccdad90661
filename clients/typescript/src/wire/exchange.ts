/** One lane's stream: many calls to a frame, sent again in order after a break. */

import type { Writable } from "node:stream";

import { closed, fromRefusal, isRetryable, refusedAs, tooOld, TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import {
  type Call,
  type CallName,
  encodeCall,
  type Remark,
  type Request,
  type Response,
} from "./calls.js";
import type { Connection } from "./connection.js";
import { Outage } from "./outage.js";
import { Stalls } from "./stalls.js";

// Small frames let the client fill one while the server commits another.
const FRAME_BYTES = 1 << 20;
const FRAME_CALLS = 256;

export interface CallOptions {
  patient?: boolean;
  order?: string;
  signal?: AbortSignal | undefined;
}

export interface Subscription {
  /** Ends it on the server. Results that are on their way still arrive until `forget`. */
  abandon(): void;
  /** It is not sent again, since another will take its place on the server. */
  supersede(): void;
  forget(): void;
}

export class Exchange {
  readonly #connection: Connection;
  readonly #window: number;
  readonly #open = new Map<number, Call>();
  readonly #inFlight = new Set<number>();
  readonly #stalls = new Stalls((calls) => this.#resend(calls));
  readonly #ending = new Set<Promise<unknown>>();
  /** In the order of sending. A set gives up its head, or any member, in constant time. */
  #queue = new Set<Call>();
  #remarks: Uint8Array[] = [];
  #stream: Writable | undefined;
  #connected = false;
  #running = false;
  #writing = false;
  #lastId = 0;

  /** `window` bounds the calls that are sent and unanswered, patient ones aside. */
  constructor(connection: Connection, window: number) {
    this.#connection = connection;
    this.#window = window;
  }

  get connected(): boolean {
    return this.#connected;
  }

  /** Whether it has a stream, even one that was opened before its channel was ready. */
  get isOpen(): boolean {
    return this.#stream !== undefined;
  }

  async call<N extends CallName>(
    name: N,
    request: Request<N>,
    { patient = false, order, signal }: CallOptions = {},
  ): Promise<Response<N>> {
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    const data = encodeCall(id, name, request);
    return this.#answer({ id, patient, order: order ?? id, encode: () => data }, signal);
  }

  /** A call whose request can grow until it is sent, or until a later call would be overtaken. */
  gather<N extends CallName>(name: N, request: () => Request<N>, order: string) {
    const id = ++this.#lastId;
    let data: Uint8Array | undefined;
    const encode = () => (data ??= encodeCall(id, name, request()));
    return {
      isOpen: () => !data && id === this.#lastId && this.#open.has(id),
      response: this.#answer<Response<N>>({ id, patient: false, order, encode }),
    };
  }

  async #answer<T>(
    what: Pick<Call, "id" | "patient" | "order" | "encode">,
    signal?: AbortSignal,
  ): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const call: Call = { ...what, endless: false, resolve, reject };
    const giveUp = () => {
      this.#abandon(call);
      this.#fail(call, signal?.reason);
    };
    this.#submit(call);
    signal?.addEventListener("abort", giveUp);
    if (!call.patient) this.#ending.add(promise);
    try {
      return await promise;
    } finally {
      signal?.removeEventListener("abort", giveUp);
      this.#ending.delete(promise);
    }
  }

  /** A call with many results, whose request is made afresh for each connection. */
  subscribe<N extends "attach" | "receive">(
    name: N,
    request: () => Request<N>,
    resolve: (response: Response<N>) => void,
    reject: (error: unknown) => void,
  ): Subscription {
    const id = ++this.#lastId;
    let wanted = true;
    const encode = () => (wanted ? encodeCall(id, name, request()) : new Uint8Array());
    encode(); // A bad argument must fail here, not in the stream's writer.
    const call: Call = { id, patient: true, order: id, endless: true, encode, resolve, reject };
    this.#submit(call);
    return {
      abandon: () => {
        wanted = false;
        this.#abandon(call);
      },
      supersede: () => void (wanted = false),
      forget: () => this.#forget(call),
    };
  }

  /** One attempt at a server stream. It stays one response ahead of its reader. */
  async *pull<N extends "followTranscript" | "streamReply">(
    name: N,
    request: Request<N>,
    signal: AbortSignal,
  ): AsyncGenerator<Response<N>, void> {
    signal.throwIfAborted();
    const id = ++this.#lastId;
    const data = encodeCall(id, name, request);
    const responses: Response<N>[] = [];
    let failure: unknown;
    let wake = () => {};
    const call: Call = {
      id,
      patient: true,
      order: id,
      endless: true,
      once: true,
      encode: () => data,
      resolve(response: Response<N>) {
        responses.push(response);
        wake();
      },
      reject(error) {
        const isUnknown =
          refusedAs(error, "INVALID_ARGUMENT") && error.metadata.field === "request";
        failure = isUnknown ? tooOld("transcripts") : error;
        wake();
      },
    };
    const giveUp = () => {
      this.#abandon(call);
      this.#fail(call, signal.reason);
    };
    this.#submit(call);
    signal.addEventListener("abort", giveUp);
    try {
      for (;;) {
        if (!responses.length && this.#open.has(id))
          await new Promise<void>((done) => (wake = done));
        const response = responses.shift();
        if (!response) throw failure;
        this.#remark(call, "next");
        yield response;
      }
    } finally {
      signal.removeEventListener("abort", giveUp);
      giveUp();
    }
  }

  /** Waits for the calls that end by themselves. */
  async drain(): Promise<void> {
    while (this.#ending.size) await Promise.allSettled(this.#ending);
  }

  close(): void {
    this.#stalls.clear();
    for (const call of this.#open.values()) this.#fail(call, closed());
  }

  #submit(call: Call): void {
    if (this.#connection.closed) throw closed();
    this.#open.set(call.id, call);
    this.#queue.add(call);
    if (this.#running) this.#writeSoon();
    else void this.#keepConnected();
  }

  #abandon(call: Call): void {
    if (!this.#queue.delete(call)) this.#remark(call, "abandon");
  }

  #remark(call: Call, remark: Remark): void {
    if (!this.#open.has(call.id)) return;
    this.#remarks.push(encodeCall(call.id, remark, true));
    this.#writeSoon();
  }

  #forget(call: Call): void {
    this.#open.delete(call.id);
    this.#queue.delete(call);
    this.#inFlight.delete(call.id);
    this.#stalls.answered(call);
  }

  #fail(call: Call, error: unknown): void {
    if (!this.#open.has(call.id)) return;
    this.#forget(call);
    call.reject(error);
  }

  #failThoseOutOfTime(calls: Iterable<Call>, error: unknown): void {
    for (const call of calls) {
      if (call.once || this.#isOutOfTime(call, error)) this.#fail(call, error);
    }
  }

  #isOutOfTime(call: Call, error: unknown): boolean {
    if (call.endless && this.#connection.reached && isRetryable(error)) return false;
    call.outage ??= new Outage();
    return call.outage.ends(error, this.#connection, call.patient);
  }

  async #keepConnected(): Promise<void> {
    this.#running = true;
    for (let failures = 1; this.#open.size; failures++) {
      try {
        const { exchange } = pb.ExchangeService.method;
        for await (const frame of this.#connection.attempt(exchange, undefined, this.#begin)) {
          failures = 1;
          for (const result of frame.results) this.#dispatch(result);
          this.#writeSoon();
        }
        throw new TurnwireError("UNAVAILABLE", "the server ended the stream");
      } catch (error) {
        this.#stream = undefined;
        this.#connected = false;
        this.#stalls.clear();
        this.#failThoseOutOfTime(this.#open.values(), error);
      }
      if (this.#open.size) await this.#connection.pause(failures).catch(() => this.close());
    }
    this.#running = false;
  }

  readonly #begin = (stream: Writable, ready: boolean): void => {
    this.#stream = stream;
    this.#connected = ready;
    this.#writing = false;
    this.#queue = new Set(this.#open.values());
    this.#remarks = [];
    this.#inFlight.clear();
    this.#writeSoon();
  };

  #dispatch({ id, response }: pb.Result): void {
    const call = this.#open.get(Number(id));
    if (!call) return;
    if (response.case === "refusal") {
      const error = fromRefusal(response.value);
      if (call.once || !isRetryable(error)) return this.#fail(call, error);
      this.#inFlight.delete(call.id);
      return this.#failThoseOutOfTime(this.#stalls.refused(call), error);
    }
    if (call.endless) this.#stalls.answered(call);
    else this.#forget(call);
    call.resolve(response.value);
  }

  #resend(calls: Call[]): void {
    this.#queue = new Set([...calls, ...this.#queue]);
    this.#writeSoon();
  }

  /** Whatever gathers during this turn of the event loop, or the last write, shares a frame. */
  #writeSoon(): void {
    const stream = this.#stream;
    if (!stream || this.#writing || !(this.#queue.size || this.#remarks.length)) return;
    this.#writing = true;
    setImmediate(() => {
      if (stream !== this.#stream) return;
      const frame = this.#nextFrame();
      this.#writing = frame.length > 0;
      if (!this.#writing) return;
      stream.write(frame, () => {
        if (stream !== this.#stream) return;
        this.#writing = false;
        this.#writeSoon();
      });
    });
  }

  #nextFrame(): Buffer {
    const parts = this.#remarks.splice(0, FRAME_CALLS);
    let bytes = parts.reduce((sum, part) => sum + part.length, 0);
    for (const call of this.#queue) {
      if (parts.length >= FRAME_CALLS || this.#inFlight.size >= this.#window) break;
      if (!this.#stalls.detains(call)) {
        const data = call.encode();
        if (parts.length && bytes + data.length > FRAME_BYTES) break;
        bytes += data.length;
        parts.push(data);
        if (!call.patient) this.#inFlight.add(call.id);
      }
      this.#queue.delete(call);
    }
    return Buffer.concat(parts);
  }
}
