/**
 * The server's events, for every tab of the browser.
 *
 * A browser gives one origin six connections, so a stream for each tab would soon block every
 * other call, approvals too. One tab, the leader, holds a Web Lock, runs the only `Watch`, and
 * relays it. When it closes the next tab takes the lock, and a tab in sight takes the lock from
 * a leader that the browser has frozen.
 *
 * Most listeners treat an event only as a hint to read again. A reset says that events may have
 * been missed.
 */
import { signal } from "@preact/signals";
import { may, readServer } from "../api/account.ts";
import { afterFirstReads, api, tokenRefused } from "../api/client.ts";
import type { Event, WatchResponse } from "../api/protos.ts";
import { Refresher, RETRY_MS, sleep, whileVisible } from "./refresher.ts";
import { readStream } from "./streams.ts";

export type Connection = "connecting" | "live" | "lost";

export interface Listener {
  events(events: Event[]): void;
  reset(): void;
}

type Relayed =
  | { type: "hello" }
  | { type: "revoked" }
  | { type: "connection"; connection: Connection }
  | { type: "events"; events: Event[] };

const NAME = "turnwire.feed";
const POLL_MS = 2000;
const PROBE_MS = 10_000;
const PATIENCE_MS = 5000;

export const connection = signal<Connection>("connecting");

const listeners = new Set<Listener>();
const channel = new BroadcastChannel(NAME);
const lastSeen: Record<string, bigint> = Object.create(null);
let leading = false;
let heard = false;
let candidacy = new AbortController();

/** Whether this tab is the one that acts for the whole browser. */
export const isLeader = () => leading;

export function listen(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

const reset = () => listeners.forEach((listener) => listener.reset());

function apply(relayed: Relayed): void {
  if (relayed.type === "revoked") {
    tokenRefused.value = true;
  } else if (relayed.type === "connection") {
    const isBack = connection.peek() === "lost" && relayed.connection === "live";
    connection.value = relayed.connection;
    if (isBack) reset();
  } else if (relayed.type === "events") {
    for (const event of relayed.events) lastSeen[event.project] = event.sequence;
    listeners.forEach((listener) => listener.events(relayed.events));
    if (relayed.events.some(({ event }) => event.case === "snapshot")) reset();
  }
}

function publish(relayed: Relayed): void {
  channel.postMessage(relayed);
  apply(relayed);
}

function relay({ events }: WatchResponse): void {
  if (connection.peek() !== "live") publish({ type: "connection", connection: "live" });
  // A snapshot may be truncated, so tabs use the listings and need only know that one came.
  for (const { event } of events) if (event.case === "snapshot") event.value.sessions = [];
  if (events.length) publish({ type: "events", events });
}

async function watch(stop: AbortSignal): Promise<void> {
  // A watch may begin with a snapshot of every project, which a first view should not wait behind.
  await afterFirstReads();
  while (!stop.aborted) {
    try {
      const request = { all: true, afterByProject: { ...lastSeen } };
      await readStream((options) => api.events.watch(request, options), relay, stop);
    } catch {
      if (tokenRefused.peek()) return publish({ type: "revoked" });
      publish({ type: "connection", connection: "lost" });
      await sleep(RETRY_MS);
    }
  }
}

/** Waits for the lock, or takes it, and then leads until the tab closes or loses it. */
async function stand(steal: boolean): Promise<void> {
  candidacy.abort();
  const own = (candidacy = new AbortController());
  try {
    await navigator.locks.request(NAME, steal ? { steal } : { signal: own.signal }, async () => {
      if (own.signal.aborted) return;
      leading = true;
      if (may.survey()) await watch(own.signal);
      else await new Promise((resolve) => own.signal.addEventListener("abort", resolve));
    });
  } catch {
    if (own.signal.aborted) return;
    leading = false;
    void stand(false);
  }
}

async function probe(): Promise<void> {
  heard = false;
  channel.postMessage({ type: "hello" } satisfies Relayed);
  await sleep(PATIENCE_MS);
  if (heard || leading || document.hidden || tokenRefused.peek()) return;
  void stand(true);
  reset();
}

/** For a token that may not watch. */
function poll(): void {
  const refresher = new Refresher(
    async () => {
      await readServer();
      connection.value = "live";
      reset();
    },
    () => (connection.value = "lost"),
  );
  refresher.poke();
  setInterval(() => tokenRefused.peek() || refresher.poke(), POLL_MS);
}

/** Call this before the first read, so that no relayed event falls between the two. */
export function startFeed(): void {
  void stand(false);
  if (!may.survey()) return poll();
  channel.addEventListener("message", ({ data }: MessageEvent<Relayed>) => {
    if (data.type !== "hello") {
      heard = true;
      apply(data);
    } else if (leading) {
      channel.postMessage({ type: "connection", connection: connection.peek() } satisfies Relayed);
    }
  });
  void probe();
  whileVisible(() => leading || void probe(), PROBE_MS);
  document.addEventListener("resume", reset);
  addEventListener("pageshow", (event) => event.persisted && location.reload());
  // A snapshot may be that of a new project.
  listen({ events() {}, reset: new Refresher(readServer, () => {}, RETRY_MS).poke });
}

/** The sessions whose state an event may have changed. */
export const sessionsOf = ({ session, event }: Event): string[] =>
  event.case === "message" ? [event.value.sender, event.value.to] : [session];
