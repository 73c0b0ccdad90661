/** Channels to a server's addresses, with failover and retries. */

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import {
  type DescMessage,
  type DescMethod,
  fromBinary,
  type MessageInitShape,
  type MessageShape,
} from "@bufbuild/protobuf";
import * as grpc from "@grpc/grpc-js";

import { closed, TurnwireError } from "../errors.js";
import { connect, openChannel } from "./channel.js";
import { encode } from "./encoding.js";
import { type Endpoint, tokenAdvice, tokenFor } from "./endpoint.js";
import { backoffMs, Outage } from "./outage.js";
import { fromStatus } from "./status.js";

export type Method<I extends DescMessage, O extends DescMessage> = Omit<
  DescMethod,
  "input" | "output"
> & { input: I; output: O };

export interface UnaryOptions {
  /** It may stay open for ever, and outlasts any outage. */
  patient?: boolean;
  /** A repeat would act twice, so it is not sent again once it may have reached the server. */
  once?: boolean;
  signal?: AbortSignal | undefined;
}

/** Where one attempt goes. */
interface Route {
  address: string;
  channel: grpc.Client;
  token: string;
  metadata: grpc.Metadata;
  ready: boolean;
}

export class Connection {
  readonly endpoint: Endpoint;
  /** Whether a server has ever been there. */
  reached = false;
  readonly #closing = new AbortController();
  readonly #channels = new Map<string, grpc.Client>();
  #address: string;

  constructor(endpoint: Endpoint) {
    this.endpoint = endpoint;
    this.#address = endpoint.addresses[0]!;
    setMaxListeners(0, this.#closing.signal);
  }

  get closed(): boolean {
    return this.#closing.signal.aborted;
  }

  async unary<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    { patient, once, signal }: UnaryOptions = {},
  ): Promise<MessageShape<O>> {
    const outage = new Outage();
    for (;;) {
      let sent = false;
      try {
        const responses: MessageShape<O>[] = [];
        const onSent = () => (sent = true);
        for await (const one of this.responses(method, request, signal, onSent))
          responses.push(one);
        if (responses[0]) return responses[0];
        throw new TurnwireError("UNAVAILABLE", "the server gave no response");
      } catch (error) {
        if ((once && sent) || outage.ends(error, this, patient)) throw error;
      }
      await this.pause(outage.failures, signal);
    }
  }

  /** One attempt at a call that has one request. */
  async *responses<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    request: MessageInitShape<I>,
    signal?: AbortSignal,
    onSent?: () => void,
  ): AsyncGenerator<MessageShape<O>> {
    const data = encode(method.input, request);
    yield* this.attempt(method, signal, (stream, ready) => {
      stream.end(data);
      if (ready) onSent?.();
    });
  }

  /** One attempt at any call. On the wire they are all two-way streams; `begin` writes to it. */
  async *attempt<O extends DescMessage>(
    method: Method<DescMessage, O>,
    signal: AbortSignal | undefined,
    begin: (stream: grpc.ClientWritableStream<Uint8Array>, ready: boolean) => void,
  ): AsyncGenerator<MessageShape<O>> {
    const route = await this.#route();
    this.#throwIfEnded(signal);
    const stream = route.channel.makeBidiStreamRequest<Uint8Array, Buffer>(
      `/${method.parent.typeName}/${method.name}`,
      (data) => Buffer.from(data.buffer, data.byteOffset, data.byteLength),
      (data) => data,
      route.metadata,
    );
    const cancel = () => stream.cancel();
    stream.on("error", () => {}); // The cancel below raises one, when nothing is reading.
    for (const each of [signal, this.#closing.signal]) each?.addEventListener("abort", cancel);
    try {
      begin(stream, route.ready);
      for await (const frame of stream) yield fromBinary(method.output, frame);
    } catch (error) {
      this.#throwIfEnded(signal);
      throw isStatus(error) ? this.#explain(fromStatus(error), route) : error;
    } finally {
      for (const each of [signal, this.#closing.signal]) each?.removeEventListener("abort", cancel);
      cancel();
    }
  }

  async pause(failures: number, signal?: AbortSignal): Promise<void> {
    const signals = signal ? [signal, this.#closing.signal] : [this.#closing.signal];
    await sleep(backoffMs(failures), undefined, { signal: AbortSignal.any(signals) }).catch(
      () => {},
    );
    this.#throwIfEnded(signal);
  }

  close(): void {
    this.#closing.abort(closed());
    for (const channel of this.#channels.values()) channel.close();
    this.#channels.clear();
  }

  #throwIfEnded(signal?: AbortSignal): void {
    signal?.throwIfAborted();
    if (this.closed) throw closed();
  }

  async #route(): Promise<Route> {
    this.#throwIfEnded();
    const address = this.#address;
    const channel = this.#channels.get(address) ?? openChannel(this.endpoint, address);
    this.#channels.set(address, channel);
    const state = await connect(channel);
    this.#throwIfEnded();
    if (state === "silent" || this.#channels.get(address) !== channel) {
      if (this.#channels.get(address) === channel) this.#channels.delete(address);
      channel.close();
      throw this.#unavailable(address, "the attempt to connect timed out");
    }
    // A call on a failed channel ends at once, and its status says what went wrong.
    const ready = state === "ready";
    this.reached ||= ready;
    const token = tokenFor(this.endpoint, address);
    const metadata = new grpc.Metadata();
    if (token) metadata.set("authorization", `Bearer ${token}`);
    return { address, channel, token, metadata, ready };
  }

  #explain(error: TurnwireError, { address, token }: Route): TurnwireError {
    if (error.reason === "UNAVAILABLE") return this.#unavailable(address, error.message);
    if (error.reason !== "UNAUTHENTICATED") return error;
    if (token !== tokenFor(this.endpoint, address)) {
      return new TurnwireError("UNAVAILABLE", "the operator's token has just changed");
    }
    const advice = tokenAdvice(this.endpoint, address);
    return new TurnwireError(error.reason, `${error.message} (${advice})`, error.metadata);
  }

  #unavailable(address: string, cause: string): TurnwireError {
    const { addresses } = this.endpoint;
    if (address === this.#address) {
      this.#address = addresses[(addresses.indexOf(address) + 1) % addresses.length]!;
    }
    return new TurnwireError(
      "UNAVAILABLE",
      `no Turnwire server is available at ${addresses.join(", ")}: start one with ` +
        `\`turnwire serve\`, or set TURNWIRE_ADDRESS (${cause})`,
      { address: addresses.join(",") },
    );
  }
}

function isStatus(error: unknown): error is grpc.ServiceError {
  return (error as Partial<grpc.ServiceError>).metadata instanceof grpc.Metadata;
}
