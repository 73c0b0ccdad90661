/** The worker: runs the turns of one kind of agent. */

import { list, permissionSet, positive } from "../arguments.js";
import { invalid } from "../errors.js";
import * as pb from "../gen/index.js";
import { read } from "../records/read.js";
import type { RequestedTurn } from "../records/sessions.js";
import { atMost, type Seconds } from "../times.js";
import { encode } from "../wire/encoding.js";
import { type Endpoint, type Options, qualify, resolveEndpoint } from "../wire/endpoint.js";
import { newId, Wire } from "../wire/wire.js";
import { Attachment, type StartHandler, type TurnHandler } from "./attachment.js";
import type { LeaseSetup } from "./leases.js";

export interface WorkerOptions extends Options {
  /** The most turns that are not waiting. Default 16. */
  capacity?: number;
  /** By default, every project that the token covers. */
  projects?: Iterable<string>;
  /** A lost turn never simply runs again: it is resumed as a continuation, or deferred. */
  continues?: boolean;
  /** Set to false if the handler never calls `boundary()`, so that steering queues at once. */
  steers?: boolean;
  /** How long a drain lets turns go on. Default 25. */
  drainSeconds?: Seconds;
}

export interface RequestTurnOptions {
  note?: string;
  model?: string;
  permissions?: Iterable<string>;
}

const STOP_SIGNALS = ["SIGINT", "SIGTERM"] as const;

interface Serving {
  readonly done: Promise<void>;
  drain(): void;
  stop(): void;
}

/** Runs the turns of every session whose agent is `agent`. `State` types their saved state. */
export class Worker<State = unknown> implements AsyncDisposable {
  readonly agent: string;
  readonly #endpoint: Endpoint;
  readonly #attach: Omit<LeaseSetup["attach"], "workerId" | "restores">;
  readonly #drainSeconds: Seconds;
  #wire: Wire;
  #onTurn: TurnHandler<State> | undefined;
  #onStart: StartHandler<State> | undefined;
  #serving: Serving | undefined;
  #attached = unawaited();

  constructor(agent: string, options: WorkerOptions = {}) {
    this.agent = agent;
    this.#endpoint = resolveEndpoint(options, Infinity);
    this.#wire = new Wire(this.#endpoint);
    this.#drainSeconds = options.drainSeconds ?? 25;
    if (typeof this.#drainSeconds !== "number" || !(this.#drainSeconds >= 0)) {
      throw invalid("drainSeconds", `drainSeconds must be at least 0, not ${this.#drainSeconds}`);
    }
    this.#attach = {
      agent,
      capacity: positive("capacity", options.capacity) ?? 16,
      projects: list("projects", options.projects),
      continues: options.continues ?? false,
      steers: options.steers ?? true,
    };
    encode(pb.AttachRequestSchema, this.#attach); // A bad argument must fail here, not on a thread.
  }

  /** Sets the handler. What it returns is the reply; an error fails the turn. */
  onTurn(handler: TurnHandler<State>): this {
    this.#onTurn = handler;
    return this;
  }

  /** Sets what restores the agent before each turn. Returning accepts the profile. */
  onStart(handler: StartHandler<State>): this {
    this.#onStart = handler;
    return this;
  }

  /** Serves until a signal. SIGTERM drains it; SIGINT, or a second signal, stops it now. */
  async run(): Promise<void> {
    let signals = 0;
    const onSignal = (signal: NodeJS.Signals) => {
      if (++signals === 1 && signal === "SIGTERM") return this.#serving?.drain();
      this.#serving?.stop();
      if (signals > 1) stopListening(); // One more ends the process.
    };
    const stopListening = () => STOP_SIGNALS.forEach((signal) => process.off(signal, onSignal));
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
    try {
      await this.serve();
    } finally {
      stopListening();
    }
  }

  /** Serves until it has drained. `signal` or `stop()` gives its turns back, with no attempt spent. */
  async serve({ signal }: { signal?: AbortSignal } = {}): Promise<void> {
    if (signal?.aborted) return;
    const { done, stop } = this.#begin();
    signal?.addEventListener("abort", stop);
    await done.finally(() => signal?.removeEventListener("abort", stop));
  }

  /** Serves in the background, and resolves once it is attached. */
  async start(): Promise<this> {
    const { done } = this.#begin();
    await Promise.race([this.#attached.promise, done]);
    done.catch((error) =>
      console.error(`turnwire: the worker of ${this.agent} has stopped:`, error),
    );
    return this;
  }

  /**
   * Takes no new turn, lets its turns and jobs end, and resolves once it has stopped. Turns that are
   * still running after `drainSeconds` are handed back, with no attempt spent.
   */
  async drain(): Promise<void> {
    this.#serving?.drain();
    await this.#serving?.done.catch(() => {}); // Whoever began the serving is told of a failure.
  }

  /** Stops serving. Handlers' signals abort, and they have five seconds to return. */
  async stop(): Promise<void> {
    this.#serving?.stop();
    await this.#serving?.done.catch(() => {}); // Whoever began the serving is told of a failure.
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }

  /** Resolves once the worker has reached the server, or rejects with what stopped it. */
  waitUntilAttached(): Promise<void> {
    return this.#attached.promise;
  }

  /** Asks for a turn of the agent's own. If it cannot be admitted, it is deferred. */
  async requestTurn(session: string, options: RequestTurnOptions = {}): Promise<RequestedTurn> {
    const response = await this.#wire.connection.unary(pb.TurnService.method.requestTurn, {
      session: qualify(this.#endpoint, session),
      note: options.note,
      model: options.model,
      permissions: permissionSet(options.permissions),
      requestId: newId(),
    });
    return read(pb.RequestTurnResponseSchema, response);
  }

  /** Records an agent's error. `unownedActivity` stops the session until a release. */
  async reportError(
    session: string,
    error: string,
    { unownedActivity }: { unownedActivity?: boolean } = {},
  ): Promise<void> {
    const request = { session: qualify(this.#endpoint, session), error, unownedActivity };
    await this.#wire.connection.unary(pb.TurnService.method.reportError, request);
  }

  #begin(): Serving {
    if (this.#serving) throw new Error("this worker is already serving");
    if (!this.#onTurn) throw new Error("the worker has no handler: set one with onTurn()");
    const { promise: ended, resolve: stop, reject: onFailure } = Promise.withResolvers<void>();
    const attachment = new Attachment(
      this.#wire,
      { ...this.#attach, workerId: newId(), restores: this.#onStart !== undefined },
      {
        onTurn: this.#onTurn,
        onStart: this.#onStart,
        onAttached: this.#attached.resolve,
        onFailure,
      },
    );
    let draining: Promise<void> | undefined;
    const drain = () => {
      draining ??= atMost(this.#drainSeconds, Promise.race([attachment.drain(), ended])).then(stop);
    };
    const done = this.#serveUntil(ended, attachment);
    return (this.#serving = { done, drain, stop: () => stop() });
  }

  async #serveUntil(ended: Promise<void>, attachment: Attachment<State>): Promise<void> {
    let failure: unknown = new Error("the worker stopped before it was attached");
    try {
      await ended;
    } catch (error) {
      throw (failure = error);
    } finally {
      await attachment.stop();
      this.#attached.reject(failure);
      this.#attached = unawaited();
      this.#wire = new Wire(this.#endpoint);
      this.#serving = undefined;
    }
  }
}

/** A promise whose rejection need not be seen by anybody. */
function unawaited(): PromiseWithResolvers<void> {
  const resolvers = Promise.withResolvers<void>();
  resolvers.promise.catch(() => {});
  return resolvers;
}
