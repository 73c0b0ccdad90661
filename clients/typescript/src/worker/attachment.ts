/** A worker's time with the server: takes grants, runs them, and gives them back on a stop. */

import { setTimeout as sleep } from "node:timers/promises";

import type { Body } from "../bodies.js";
import * as pb from "../gen/index.js";
import { atMost } from "../times.js";
import { whole } from "../waiting.js";
import type { Wire } from "../wire/wire.js";
import { type Starting, StartingTurn } from "./granted.js";
import { Leases, type LeaseSetup, type TurnEvent } from "./leases.js";
import { Run } from "./run.js";
import { Turn } from "./turn.js";

/** What it returns is the reply. An error fails the turn. */
export type TurnHandler<State = unknown> = (
  turn: Turn<State>,
) => Body | void | Promise<Body | void>;
/** Restores the agent before a turn. Returning accepts the profile. */
export type StartHandler<State = unknown> = (starting: Starting<State>) => unknown;

export interface Handlers<State> {
  onTurn: TurnHandler<State>;
  onStart: StartHandler<State> | undefined;
  onAttached(): void;
  onFailure(error: unknown): void;
}

const STOP_SECONDS = 5;
// After a drain, the handlers have had their time, and the platform's SIGKILL is near.
const LAST_SECONDS = 1;
// After a break, or from another node of a cluster, a last grant can follow the server's answer.
const LINGER_MS = 250;

export class Attachment<State> {
  readonly #wire: Wire;
  readonly #handlers: Handlers<State>;
  readonly #leases: Leases;
  readonly #runs = new Map<string, { run: Run; done: Promise<void> }>();
  #draining = false;
  #stopping = false;

  constructor(wire: Wire, attach: LeaseSetup["attach"], handlers: Handlers<State>) {
    const setup = { endpoint: wire.connection.endpoint, attach };
    this.#wire = wire;
    this.#handlers = handlers;
    this.#leases = new Leases(setup, (event) => this.#take(event), handlers.onFailure);
  }

  /** Takes no new grant, and resolves once its turns have ended, and its jobs too. */
  async drain(): Promise<void> {
    this.#draining = true;
    await this.#leases.drain();
    await sleep(LINGER_MS);
    while (!this.#stopping && (this.#runs.size || this.#leases.jobs.length)) {
      await Promise.all([
        ...[...this.#runs.values()].map(({ done }) => done),
        ...this.#leases.jobs,
      ]);
    }
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    // Declining grants first keeps the turns from being granted straight back to this worker.
    await this.#leases.drain();
    const runs = [...this.#runs.values()];
    for (const { run } of runs) run.stop();
    const patience = this.#draining ? LAST_SECONDS : STOP_SECONDS;
    await atMost(patience, Promise.all(runs.map(({ done }) => done)));
    // A handler cannot be killed. The turns of those that ignore their signal go back even so.
    for (const { run } of this.#runs.values()) {
      if (run.interruption) run.end(run.interruption).catch(() => {});
    }
    await this.#wire.close();
    await this.#leases.close();
  }

  #take(event: TurnEvent): void {
    switch (event.type) {
      case "attached":
        this.#wire.connection.reached = true;
        return this.#handlers.onAttached();
      case "grant": {
        const run = new Run(event.grant, this.#wire);
        if (this.#stopping) run.stop();
        // The handler starts later, so that one that stops the worker finds its run listed.
        const done = Promise.resolve().then(() => this.#seeThrough(run));
        return void this.#runs.set(run.turn.id, { run, done });
      }
      case "cancelled":
        return this.#runs.get(event.id)?.run.cancel(event.reason);
      case "steer":
        return this.#runs.get(event.id)?.run.steer();
    }
  }

  async #seeThrough(run: Run): Promise<void> {
    const { id } = run.turn;
    try {
      try {
        await run.commit({ state: pb.TurnState.COMPLETED }, await this.#handle(run));
      } catch (error) {
        if (!run.signal.aborted) await run.fail(error);
      }
      if (run.interruption) await run.end(run.interruption);
    } catch (error) {
      console.warn(`turnwire: turn ${id} could not be ended, so its lease will run out: ${error}`);
    } finally {
      this.#leases.release(id);
      this.#runs.delete(id);
    }
  }

  async #handle(run: Run): Promise<Body | void> {
    const { onStart, onTurn } = this.#handlers;
    const { grant, signal } = run;
    signal.throwIfAborted();
    run.started = true;
    if (!run.admitted) {
      const starting = new StartingTurn<State>(run);
      await onStart?.(starting);
      if (!run.admitted) await starting.admit(...run.reported);
    }
    const results = await whole(this.#wire, grant.results, grant.truncatedIds, signal);
    signal.throwIfAborted();
    return onTurn(new Turn(run, this.#leases, results));
  }
}
