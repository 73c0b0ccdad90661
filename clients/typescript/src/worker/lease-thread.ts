/**
 * The thread that attaches a worker and renews its leases, whatever its handlers do to the event
 * loop. It takes the grants too: one that came while the loop was blocked must also be renewed.
 */

import { parentPort, workerData } from "node:worker_threads";

import { TurnwireError } from "../errors.js";
import type * as pb from "../gen/index.js";
import { atMost, fromDuration, timerMs } from "../times.js";
import type { Subscription } from "../wire/exchange.js";
import { CLOSE_SECONDS, Wire } from "../wire/wire.js";
import type { LeaseCommand, LeaseEvent, LeaseSetup } from "./leases.js";

const { endpoint, attach } = workerData as LeaseSetup;
const exchange = new Wire(endpoint).response;
const turns = new Set<string>();
/** The turns and jobs to renew. A cancelled turn leaves this, and is still in `turns`. */
const leased = new Set<string>();
let renewal: NodeJS.Timeout | undefined;
let draining = false;
/** While draining: the server repeats a grant that crossed the new attach, even if it has ended. */
const given = new Set<string>();
/** A 0.1.0 server ignores `draining`, so a worker drains there by detaching. */
let isOldServer = false;

let subscription = subscribe(take);

parentPort!.on("message", (command: LeaseCommand) => {
  switch (command.type) {
    case "hold":
      return void leased.add(command.id);
    case "release":
      leased.delete(command.id);
      return void turns.delete(command.id);
    case "drain":
      return void drain().then(() => post({ type: "draining" }));
  }
});

function subscribe(onEvent: (response: pb.AttachResponse) => void): Subscription {
  const request = () => ({ ...attach, draining, turnIds: [...turns] });
  const opened = exchange.subscribe("attach", request, onEvent, (error) => {
    if (opened === subscription) refuse(error);
  });
  return opened;
}

/** Resolves after the last grant. The new stream goes on bringing cancels and steering. */
async function drain(): Promise<void> {
  draining = true;
  for (const id of turns) given.add(id);
  if (isOldServer) return detach();
  const replaced = subscription;
  const attached = Promise.withResolvers<void>();
  // To abandon the old stream first would lose a grant that the server is committing.
  replaced.supersede();
  subscription = subscribe((response) => {
    take(response);
    replaced.forget();
    attached.resolve();
  });
  if (exchange.connected) await atMost(CLOSE_SECONDS, attached.promise.then(renew));
}

/** Grants that were on their way arrive before the renewal's answer. */
async function detach(): Promise<void> {
  subscription.abandon();
  await atMost(CLOSE_SECONDS, renew());
}

function take({ event }: pb.AttachResponse): void {
  switch (event.case) {
    case "lease":
      clearInterval(renewal);
      renewal = setInterval(() => leased.size && renew(), timerMs(fromDuration(event.value) / 3));
      void renew(); // The server may have just come back.
      return post({ type: "attached" });
    case "grant": {
      const { id } = event.value.turn!;
      if (turns.has(id) || given.has(id)) return;
      if (draining) given.add(id);
      isOldServer = !event.value.nextPiece;
      if (draining && isOldServer) subscription.abandon();
      turns.add(id);
      leased.add(id);
      return post({ type: "grant", grant: event.value });
    }
    case "cancelled":
      return post({ type: "cancelled", id: event.value.turnId, reason: event.value.reason });
    case "steerTurnId":
      return post({ type: "steer", id: event.value });
  }
}

async function renew(): Promise<void> {
  if (!exchange.connected) return;
  try {
    const request = { workerId: attach.workerId, ids: [...leased] };
    for (const id of (await exchange.call("renewLeases", request)).staleIds) {
      leased.delete(id);
      post({ type: "cancelled", id, reason: "it has ended on the server" });
    }
  } catch {
    // The next renewal tries again. What ends the worker also ends its subscription.
  }
}

function refuse(error: unknown): void {
  if (!(error instanceof TurnwireError)) throw error;
  const { reason, message, metadata } = error;
  post({ type: "refused", refusal: { reason, message, metadata } });
}

function post(event: LeaseEvent): void {
  parentPort!.postMessage(event);
}
