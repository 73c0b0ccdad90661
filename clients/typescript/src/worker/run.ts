/** One granted turn: its saved state, its interruption and its end. */

import { setMaxListeners } from "node:events";
import { inspect } from "node:util";

import { equals } from "@bufbuild/protobuf";

import { type Body, decodeBody, encodeReply, encodeState } from "../bodies.js";
import { isRetryable, refusedAs, tooOld, TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Actor, Trace } from "../sender.js";
import { encodeCall, type Request } from "../wire/calls.js";
import type { Wire } from "../wire/wire.js";
import { Gatherer } from "./gatherer.js";

type Ending = Pick<pb.EndTurnRequest, "state"> &
  Partial<Omit<pb.EndTurnRequest, "$typeName" | "$unknown" | "turnToken" | "output">>;

type Carrier = "endTurn" | "finishStep" | "requestConfirmation" | "askQuestion";

const ERROR_CHARACTERS = 4000;

export class Run implements Actor {
  readonly grant: pb.Grant;
  readonly wire: Wire;
  readonly turn: pb.Turn;
  readonly token: string;
  readonly trace: Trace;
  admitted: boolean;
  /** What the agent last said it has, so that a caught refusal cannot admit it as the profile. */
  reported: [model: string | undefined, permissions: string[]];
  /** How the turn ends, once it has been cancelled or its worker is stopping. */
  interruption: Ending | undefined;
  /** Whether a handler has been given it. */
  started = false;
  ended = false;
  readonly stepKeys = new Set<string>();
  readonly sleptKeys = new Set<string>();
  readonly #aborting = new AbortController();
  readonly #calls = new Set<Promise<unknown>>();
  #steering = Promise.withResolvers<void>();
  #steered = false;
  /** Many turns write nothing, and never need one. */
  #output: Gatherer | undefined;
  #endings = 0;
  #state: { value: unknown; saved?: pb.Body } | undefined;

  constructor(grant: pb.Grant, wire: Wire) {
    this.grant = grant;
    this.wire = wire;
    this.turn = grant.turn!;
    this.token = grant.turnToken;
    this.trace = [grant.message, ...grant.results].find((each) => each?.traceParent) ?? {};
    this.admitted = this.turn.state !== pb.TurnState.STARTING;
    this.reported = [grant.model, grant.permissions];
    setMaxListeners(0, this.signal);
  }

  get signal(): AbortSignal {
    return this.#aborting.signal;
  }

  get state(): unknown {
    if (!this.#state) this.noteSaved(decodeBody(this.grant.state));
    return this.#state!.value;
  }

  set state(value: unknown) {
    this.#state = { ...this.#state, value };
  }

  noteSaved(value: unknown): void {
    // A copy, since a handler may change bytes in place.
    this.#state = { value, saved: structuredClone(encodeState(value)) };
  }

  track<T>(call: Promise<T>): Promise<T> {
    const landed = () => this.#calls.delete(call);
    this.#calls.add(call);
    call.then(landed, landed);
    return this.heed(call);
  }

  async heed<T>(call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      // The refusal can overtake the cancel, which comes through the lease thread.
      if (refusedAs(error, "STALE_TURN")) this.cancel(error.message);
      throw error;
    }
  }

  async write(piece: pb.Piece): Promise<void> {
    // A step that finishes while its turn is being handed back is kept, and so is its output.
    if (this.ended || !this.interruption?.stopping) this.signal.throwIfAborted();
    this.#output ??= new Gatherer(this.grant, (output) => this.#record(output));
    const isLate = this.#endings > 0;
    await this.#output.add(piece);
    // The end may have left without it, and only the server can say.
    if (isLate) await this.flush();
  }

  async flush(): Promise<void> {
    await this.#output?.flush();
  }

  /** Makes a call that carries the pieces which the server has yet to acknowledge. */
  async withOutput<N extends Carrier, T>(
    name: N,
    request: Request<N>,
    call: (request: Request<N>) => Promise<T>,
  ): Promise<T> {
    if (!this.#output) return call(request);
    const output = await this.#output.carry(encodeCall(0, name, request).length);
    const response = await call({ ...request, output } as Request<N>);
    if (output) this.#output.acknowledge(output);
    return response;
  }

  /** For work that is done, and must not be thrown away in an outage. */
  async store<N extends "endTurn" | "finishStep">(name: N, request: Request<N>): Promise<void> {
    for (let failures = 1; !this.ended; failures++) {
      try {
        await this.withOutput(name, request, (it) => this.wire.response.call(name, it));
        return;
      } catch (error) {
        if (!isRetryable(error)) throw error;
        await this.wire.connection.pause(failures);
      }
    }
    throw new TurnwireError("STALE_TURN", `turn ${this.turn.id} has ended`);
  }

  /** A 0.1.0 server ignores the fields that it does not know. */
  requireSteps(what: string): void {
    if (!this.grant.nextPiece) throw tooOld(what);
  }

  steer(): void {
    this.#steered = true;
    this.#steering.resolve();
  }

  /** Also resolves when the signal aborts. */
  steered(): Promise<void> {
    return this.#steering.promise;
  }

  clearSteering(): void {
    if (!this.#steered || this.signal.aborted) return;
    this.#steered = false;
    this.#steering = Promise.withResolvers();
  }

  cancel(reason: string): void {
    this.#interrupt({ state: pb.TurnState.CANCELLED }, `was cancelled${reason && `: ${reason}`}`);
  }

  stop(): void {
    const ending = { state: pb.TurnState.LOST, stopping: true, error: "its worker stopped" };
    this.#interrupt(
      { ...ending, unstarted: !this.started },
      "is being given back, because its worker is stopping",
    );
  }

  /** Completes or yields. What cannot be committed fails the turn, except a wait cycle. */
  async commit(ending: Ending, body?: Body | null | void): Promise<void> {
    // Sends take the other stream, so the end could overtake one that was not awaited.
    while (this.#calls.size) await Promise.allSettled(this.#calls);
    if (this.signal.aborted) return;
    try {
      await this.end({ ...ending, body: encodeReply(body), savedState: this.#changedState() });
    } catch (error) {
      if (refusedAs(error, "WAIT_CYCLE", "CLOSED")) throw error;
      await this.fail(error);
    }
  }

  async fail(error: unknown): Promise<void> {
    if (!refusedAs(error, "STALE_TURN")) {
      console.error(`turnwire: turn ${this.turn.id} of ${this.turn.session} failed:`, error);
    }
    await this.end({ state: pb.TurnState.FAILED, error: describe(error) });
  }

  async end(ending: Ending): Promise<void> {
    this.#endings++;
    try {
      await this.#end({ turnToken: this.token, compact: true, ...ending });
    } finally {
      this.#endings--;
    }
    this.#abort("has ended");
    this.#output?.close(this.signal.reason);
  }

  async #end(request: Request<"endTurn">): Promise<void> {
    try {
      await this.store("endTurn", request);
    } catch (error) {
      if (!refusedAs(error, "STALE_TURN")) throw error;
    }
    this.ended = true;
  }

  async #record(output: pb.Pieces): Promise<void> {
    try {
      await this.wire.response.call("record", { turnToken: this.token, output });
    } catch (error) {
      // The turn's own end can overtake this call, and that is no cancel.
      if (refusedAs(error, "STALE_TURN") && !this.#endings) this.cancel(error.message);
      throw error;
    }
  }

  #interrupt(ending: Ending, why: string): void {
    if (this.signal.aborted) return;
    this.interruption = ending;
    this.#abort(why);
  }

  #abort(why: string): void {
    if (this.signal.aborted) return;
    this.#aborting.abort(new TurnwireError("STALE_TURN", `turn ${this.turn.id} ${why}`));
    this.steer();
  }

  #changedState(): pb.Body | undefined {
    if (!this.#state) return undefined;
    const { value, saved } = this.#state;
    const state = encodeState(value);
    return saved && equals(pb.BodySchema, state, saved) ? undefined : state;
  }
}

/** Whatever was thrown, as a turn's error. */
export function describe(error: unknown): string {
  const text =
    error instanceof TurnwireError
      ? `${error.name}: ${error.reason}: ${error.message}`
      : error instanceof Error
        ? String(error)
        : inspect(error);
  return text.slice(0, ERROR_CHARACTERS);
}
