/** Lists the sessions once, and then reads again only those that events name. */
import { Code } from "@connectrpc/connect";
import { signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { afterFirstReads, api, listAll } from "../api/client.ts";
import { hasCode } from "../api/errors.ts";
import type { Event, Session } from "../api/protos.ts";
import { spanMillis } from "../text/format.ts";
import { listen, sessionsOf } from "./feed.ts";
import { inBackground, type Query } from "./query.ts";
import { Refresher, whileVisible } from "./refresher.ts";

export const MAX_SESSIONS = 20_000;
/** Past this many stale sessions, a listing is cheaper than a call for each. */
const MAX_SINGLE_READS = 40;
const POLL_MS = 2000;
/** Enough to fill the screen while the rest is read. */
const FIRST_PAGE = 100;

export interface Sessions {
  byName: ReadonlyMap<string, Session>;
  /** Rises for a session when it or a descendant has been read again. */
  revisions: ReadonlyMap<string, number>;
  loading: boolean;
  truncated: boolean;
  errors: string[];
}

const readAt = new WeakMap<Session, number>();

/** When the oldest message in a session's queue began to wait. */
export const queuedSince = (session: Session) =>
  (readAt.get(session) ?? Date.now()) - spanMillis(session.oldestAge);

export async function readSession(name: string, options?: { signal: AbortSignal }) {
  const { session } = await api.sessions.getSession({ name }, options);
  if (session) readAt.set(session, Date.now());
  return session;
}

class Directory {
  readonly state = signal<Query<Sessions>>({});
  #byName = new Map<string, Session>();
  #revisions = new Map<string, number>();
  #stale = new Set<string>();
  #allStale = true;
  #listed = { loading: true, truncated: false, errors: [] as string[] };
  #refresher = new Refresher(
    () => this.#refresh(),
    (error) => {
      this.#allStale = true;
      this.state.value = { ...this.state.peek(), error };
    },
  );

  constructor(private readonly project: string) {}

  start(later: boolean): () => void {
    const unlisten = listen({
      events: (events) => this.#note(events),
      reset: () => {
        this.#allStale = true;
        this.#poke();
      },
    });
    const stopPolling = whileVisible(() => this.#poll(), POLL_MS);
    if (later) void afterFirstReads().then(this.#refresher.poke);
    else this.#refresher.poke();
    return () => {
      unlisten();
      stopPolling();
      this.#refresher.stop();
    };
  }

  #poke(): void {
    if (!document.hidden && (this.#allStale || this.#stale.size)) this.#refresher.poke();
  }

  #note(events: Event[]): void {
    for (const event of events) {
      // A hold changes the status of every session in its scope.
      if (event.event.case === "hold") this.#allStale = true;
      if (event.event.case === "output") continue;
      for (const name of sessionsOf(event)) {
        const isNew = event.event.case === "changed" && [event.project, ""].includes(this.project);
        if (isNew || this.#byName.has(name) || this.#listed.loading) this.#stale.add(name);
      }
    }
    this.#poke();
  }

  /** No event tells when a live turn begins to wait. */
  #poll(): void {
    const live = [...this.#byName.values()].filter((session) => session.turnId);
    const oldestFirst = live.toSorted((a, b) => (readAt.get(a) ?? 0) - (readAt.get(b) ?? 0));
    for (const { name } of oldestFirst.slice(0, MAX_SINGLE_READS / 2)) this.#stale.add(name);
    this.#allStale ||= this.#listed.errors.length > 0;
    this.#poke();
  }

  async #refresh(): Promise<void> {
    const prefix = this.project && `${this.project}/`;
    const stale = [...this.#stale].filter(
      (name) => /^[^@]+$/.test(name) && name.startsWith(prefix),
    );
    const all = this.#allStale || stale.length > MAX_SINGLE_READS;
    this.#stale.clear();
    this.#allStale = false;
    if (all) await this.#list();
    else await Promise.all(stale.map((name) => this.#read(name)));
    for (const name of stale) {
      for (const each of lineage(this.#byName, name)) {
        this.#revisions.set(each, (this.#revisions.get(each) ?? 0) + 1);
      }
    }
    this.#publish();
  }

  async #list(): Promise<void> {
    const fresh = new Map<string, Session>();
    const { truncated, errors } = await listAll(
      (page) => api.sessions.listSessions({ ...page, project: this.project }),
      ({ sessions }) => {
        for (const session of sessions) {
          readAt.set(session, Date.now());
          fresh.set(session.name, session);
        }
        if (this.#listed.loading && sessions.length) {
          this.#byName = fresh;
          this.#publish();
        }
        return sessions;
      },
      MAX_SESSIONS,
      FIRST_PAGE,
    );
    this.#byName = fresh;
    this.#listed = { loading: false, truncated, errors };
  }

  async #read(name: string): Promise<void> {
    try {
      const session = await inBackground(() => readSession(name));
      if (session) this.#byName.set(name, session);
    } catch (error) {
      if (!hasCode(error, Code.NotFound) && !hasCode(error, Code.PermissionDenied)) throw error;
      this.#byName.delete(name);
    }
  }

  #publish(): void {
    const data = { byName: new Map(this.#byName), revisions: this.#revisions, ...this.#listed };
    this.state.value = { data };
  }
}

/** The names from the root of a session's tree down to the session, as far as they are known. */
export function lineage(byName: ReadonlyMap<string, Session>, name: string): string[] {
  const names = new Set<string>();
  for (let next = name; next && !names.has(next); next = byName.get(next)?.parent ?? "") {
    names.add(next);
  }
  return [...names].toReversed();
}

/** The sessions of one project, or with "" of all. With `later`, the view's other reads go first. */
export function useSessions(project: string, { later = false } = {}): Query<Sessions> {
  const directory = useMemo(() => new Directory(project), [project]);
  useEffect(() => directory.start(later), [directory]);
  return directory.state.value;
}
