/** The client, with its feeds and timers. */

import { create } from "@bufbuild/protobuf";

import { idOf, type MessageOrId, positive, toBigInt } from "../arguments.js";
import { closed, invalid } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Event } from "../records/events.js";
import type { Entry } from "../records/history.js";
import type { Seconds } from "../times.js";
import { type Options, resolveEndpoint } from "../wire/endpoint.js";
import { Wire } from "../wire/wire.js";
import { type Feed, feed } from "./feed.js";
import { History } from "./history.js";
import { type Deliveries, type Delivery, type ReceiveOptions, Receiver } from "./receiver.js";
import { Binding, Timer } from "./timers.js";
import { follow, watch } from "./watcher.js";

const RETRY_SECONDS = 30;

export interface WatchOptions {
  project?: string;
  /** Every project that the token covers, each with a snapshot and numbers of its own. */
  all?: boolean;
  /** Resumes after this event's `sequence`. With `all`, it maps projects to sequences. */
  after?: number | Record<string, number>;
  /** Ends the iteration. */
  signal?: AbortSignal;
}

export interface FollowOptions {
  /** A session's descendants too, or the requests that were delegated for a request. */
  tree?: boolean;
  /** Resumes after this entry's `position`. */
  after?: string;
  /** Ends the iteration. */
  signal?: AbortSignal;
}

/**
 * A connection to a Turnwire server. It connects on first use, and reconnects and retries by
 * itself. Concurrent calls share frames. Given a turn's token, it acts as that turn.
 */
export class Client extends History implements AsyncDisposable {
  readonly #closing = new AbortController();
  readonly #receivers = new Set<Receiver>();

  constructor(options: Options = {}) {
    super(new Wire(resolveEndpoint(options, RETRY_SECONDS)));
  }

  /** The server's address, or its addresses with commas between. */
  get address(): string {
    return this.wire.connection.endpoint.addresses.join(",");
  }

  /** Iterates over the mail of plain mailboxes: replies first, then requests, then the rest. */
  receive(sessions: string | Iterable<string>, options: ReceiveOptions = {}): Feed<Delivery> {
    const [receiver, mailboxes] = this.#receiver(sessions, options);
    return this.#feed(options.signal, (signal) => receiver.deliveries(mailboxes, signal));
  }

  /** As `receive`, but each item has all that has arrived, up to 1,000 messages. */
  receiveBatches(
    sessions: string | Iterable<string>,
    options: ReceiveOptions = {},
  ): Feed<Deliveries> {
    const [receiver, mailboxes] = this.#receiver(sessions, options);
    return this.#feed(options.signal, (signal) => receiver.batches(mailboxes, signal));
  }

  #receiver(sessions: string | Iterable<string>, options: ReceiveOptions): [Receiver, string[]] {
    const names = typeof sessions === "string" ? [sessions] : [...sessions];
    if (!names.length) throw invalid("sessions", "name at least one mailbox to receive from");
    if (typeof options === "string") throw new TypeError("give several mailboxes as one list");
    positive("window", options.window);
    const mailboxes = names.map((name) => this.qualify(name));
    return [new Receiver(this.wire, options, this.#receivers), mailboxes];
  }

  /**
   * Iterates over a snapshot and then numbered events, of a session and its descendants or of a
   * project. If events were missed, the next item is a snapshot with `gap` set.
   */
  watch(options: WatchOptions): Feed<Event>;
  watch(session?: string, options?: WatchOptions): Feed<Event>;
  watch(first?: string | WatchOptions, second: WatchOptions = {}): Feed<Event> {
    const [session, options] =
      first && typeof first === "object" ? [undefined, first] : [first, second];
    const { all, project, after } = options;
    const request = create(pb.WatchRequestSchema, { all });
    if (all) {
      if (session || project)
        throw invalid("all", "all cannot be given with a session or a project");
      if (typeof after === "number") {
        throw invalid("after", "with all, after maps each project to its last sequence");
      }
      for (const [name, sequence] of Object.entries(after ?? {})) {
        request.afterByProject[name] = toBigInt("after", sequence)!;
      }
    } else {
      if (typeof after === "object")
        throw invalid("after", "after is one sequence, unless all is given");
      request.session = this.qualify(session) ?? "";
      request.project = project || (session ? "" : this.project);
      request.after = toBigInt("after", after);
    }
    return this.#feed(options.signal, (signal) => watch(this.wire.connection, request, signal));
  }

  /** Iterates over the stored entries and then the new ones, each once, across restarts. */
  follow(session: string, { tree, after, signal }: FollowOptions = {}): Feed<Entry> {
    const request = create(pb.FollowTranscriptRequestSchema, {
      session: this.qualify(session),
      tree,
      after,
    });
    return this.#feed(signal, (signal) => follow(this.wire, request, signal));
  }

  /** As `follow`, for one request. Its `reply` is the last entry. */
  stream(id: MessageOrId, { tree, after, signal }: FollowOptions = {}): Feed<Entry> {
    const request = create(pb.StreamReplyRequestSchema, { messageId: idOf(id), tree, after });
    return this.#feed(signal, (signal) => follow(this.wire, request, signal));
  }

  /**
   * Calls back every so often, until the session is archived, replaced or rolled back. A `STALE_*`
   * refusal in the callback also stops it. Any other error is logged.
   */
  async every(session: string, seconds: Seconds, callback: () => unknown): Promise<Timer> {
    if (!(seconds > 0)) throw invalid("seconds", `seconds must be above 0, not ${seconds}`);
    const binding = await this.#bind(session);
    return new Timer(this.#closing.signal, (signal) => binding.tick(seconds, callback, signal));
  }

  /** Calls back with each event that `watch` gives, and stops as `every` does. */
  async tail(session: string, callback: (event: Event) => unknown): Promise<Timer> {
    const binding = await this.#bind(session);
    const events = this.watch(session);
    // Nothing that happens after this call returns is missed.
    const { value: snapshot } = await events.next();
    return new Timer(this.#closing.signal, (signal) =>
      binding.follow(snapshot, events, callback, signal),
    );
  }

  /** Stops feeds and timers, returns unsettled mail, and lets calls under way finish. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all([...this.#receivers].map((receiver) => receiver.leave()));
    await this.wire.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #feed<T>(
    stop: AbortSignal | undefined,
    source: (signal: AbortSignal) => AsyncGenerator<T, void>,
  ): Feed<T> {
    if (this.#closing.signal.aborted) throw closed();
    return feed([stop, this.#closing.signal], source);
  }

  async #bind(session: string): Promise<Binding> {
    return new Binding(await this.session(session), () => this.session(session));
  }
}
