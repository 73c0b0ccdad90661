/**
 * The thread that attaches a worker and renews its leases, whatever its handlers do to the event
 * loop. It takes the grants too: one that came while the loop was blocked must also be renewed.
 */

import { parentPort, workerData } from "node:worker_threads";

import { TurnwireError } from "../errors.js";
import type * as pb from "../gen/index.js";
import { atMost, fromDuration, timerMs } from "../times.js";
import { CLOSE_SECONDS, Wire } from "../wire/wire.js";
import type { LeaseCommand, LeaseEvent, LeaseSetup } from "./leases.js";

const { endpoint, attach } = workerData as LeaseSetup;
const exchange = new Wire(endpoint).response;
const turns = new Set<string>();
/** The turns and jobs to renew. A cancelled turn leaves this, and is still in `turns`. */
const leased = new Set<string>();
let renewal: NodeJS.Timeout | undefined;

const subscription = exchange.subscribe(
  "attach",
  () => ({ ...attach, turnIds: [...turns] }),
  take,
  refuse,
);

parentPort!.on("message", (command: LeaseCommand) => {
  if (command.type === "hold") {
    leased.add(command.id);
  } else if (command.type === "release") {
    leased.delete(command.id);
    turns.delete(command.id);
  } else {
    subscription.abandon();
    // Grants that were on their way arrive before this renewal's answer.
    void atMost(CLOSE_SECONDS, renew()).then(() => post({ type: "detached" }));
  }
});

function take({ event }: pb.AttachResponse): void {
  switch (event.case) {
    case "lease":
      clearInterval(renewal);
      renewal = setInterval(() => leased.size && renew(), timerMs(fromDuration(event.value) / 3));
      void renew(); // The server may have just come back.
      return post({ type: "attached" });
    case "grant": {
      const { id } = event.value.turn!;
      if (turns.has(id)) return;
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
