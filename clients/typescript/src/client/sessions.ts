/** Sessions, rooms, supervision and the records of turns. */

import { timestampDate } from "@bufbuild/protobuf/wkt";

import { list, permissionSet, toBigInt } from "../arguments.js";
import { invalid, tooOld } from "../errors.js";
import * as pb from "../gen/index.js";
import { read } from "../records/read.js";
import type { Deletion, Explanation, Room, Session, TurnRecord } from "../records/sessions.js";
import { fromWord, type SessionStatus } from "../records/words.js";
import { limited, type Seconds, toDuration, type WaitOptions } from "../times.js";
import { newId } from "../wire/wire.js";
import { Base, type Listing } from "./base.js";

const methods = pb.SessionService.method;

export interface SessionOptions {
  /** The kind of worker that runs its turns. Without one it is a plain mailbox. */
  agent?: string;
  model?: string;
  permissions?: Iterable<string>;
  parent?: string;
  worktree?: string;
  labels?: Record<string, string>;
  /** The most that its children may have. By default, its own permissions. */
  ceiling?: Iterable<string>;
}

/** Whatever is given replaces the whole value. The model `""` admits any. */
export type SessionChanges = Pick<SessionOptions, "labels" | "model" | "permissions" | "ceiling">;

/** A session must match every filter, and have each of `labels`. */
export interface SessionFilter {
  rootsOnly?: boolean;
  agent?: string;
  labels?: Record<string, string>;
  status?: SessionStatus;
  limit?: number;
  pageToken?: string;
}

export interface SuperviseOptions {
  cancelOnFailure?: boolean;
  heartbeat?: Seconds;
}

export interface TimerOptions {
  delay?: Seconds;
  interval?: Seconds;
  /** Repeats by the calendar, as in `30 9 * * mon-fri`, in place of `delay` and `interval`. */
  cron?: string;
  /** For `cron`: an IANA name, such as `Europe/Paris`. Default: UTC. */
  timezone?: string;
  text?: string;
}

export function supervision({ cancelOnFailure, heartbeat }: SuperviseOptions) {
  return { cancelOnFailure, heartbeat: toDuration("heartbeat", heartbeat) };
}

export function timing({ delay, interval, cron, timezone, text }: TimerOptions) {
  if (cron === "") throw invalid("cron", "cron is empty"); // On the wire, that removes the timer.
  const lengths = { delay: toDuration("delay", delay), interval: toDuration("interval", interval) };
  return { ...lengths, cron, timezone, text };
}

export function firstTick(
  { dueAt }: pb.SetTimerResponse,
  { cron }: TimerOptions,
): Date | undefined {
  if (cron && !dueAt) throw tooOld("cron timers");
  return dueAt && timestampDate(dueAt);
}

export function sessionOf(response: { session?: pb.Session }): Session {
  return read(pb.SessionSchema, response.session);
}

export class Sessions extends Base {
  /** Creates a session. Repeating it is harmless. */
  async createSession(name: string, options: SessionOptions = {}): Promise<Session> {
    const { agent, model, worktree, labels } = options;
    const request = {
      name: this.qualify(name),
      agent,
      model,
      permissions: list("permissions", options.permissions),
      parent: this.qualify(options.parent),
      worktree,
      labels,
      ceiling: permissionSet(options.ceiling),
    };
    return sessionOf(await this.unary(methods.createSession, request));
  }

  /** A session's present state. A pure read, of no messages. */
  async session(name: string): Promise<Session> {
    return sessionOf(await this.unary(methods.getSession, { name: this.qualify(name) }));
  }

  /** The sessions of one project, or of all that the token covers. A pure read. */
  sessions(filter: SessionFilter): Promise<Listing<Session>>;
  sessions(project?: string, filter?: SessionFilter): Promise<Listing<Session>>;
  async sessions(
    first?: string | SessionFilter,
    second: SessionFilter = {},
  ): Promise<Listing<Session>> {
    const [project, filter] =
      first && typeof first === "object" ? [undefined, first] : [first, second];
    const { rootsOnly, agent, labels, limit, pageToken } = filter;
    const status = filter.status && fromWord("status", pb.SessionStatus, filter.status);
    if (agent || labels || status) await this.require("history", "filters on sessions");
    return this.list(
      methods.listSessions,
      { project, rootsOnly, agent, labels, status, pageToken },
      (page) => page.sessions.map((session) => sessionOf({ session })),
      limit,
    );
  }

  /** Changes a session's labels or profile, from its next turn on. */
  async updateSession(name: string, changes: SessionChanges): Promise<Session> {
    const request = {
      name: this.qualify(name),
      labels: changes.labels && { values: changes.labels },
      model: changes.model,
      permissions: permissionSet(changes.permissions),
      ceiling: permissionSet(changes.ceiling),
      requestId: newId(),
    };
    return sessionOf(await this.unary(methods.updateSession, request));
  }

  /** Cancels a session's work, and erases its mail, state, transcript, labels and name. */
  async deleteSession(name: string, { tree }: { tree?: boolean } = {}): Promise<Deletion> {
    const request = { name: this.qualify(name), tree, requestId: newId() };
    return read(pb.DeleteSessionResponseSchema, await this.unary(methods.deleteSession, request));
  }

  /** Ends a session: fences its turn, cancels its requests and discards its mail. */
  async archive(session: string): Promise<Session> {
    return sessionOf(await this.unary(methods.archiveSession, { name: this.qualify(session) }));
  }

  /** Fences the live turn, and restores the state that `turn` (or the latest) saved. */
  async rollback(session: string, { turn }: { turn?: string } = {}): Promise<Session> {
    const request = { name: this.qualify(session), turnId: turn, requestId: newId() };
    return sessionOf(await this.unary(methods.rollback, request));
  }

  /** What a session is doing or waiting for. A pure read. */
  async explain(session: string): Promise<Explanation> {
    const response = await this.unary(methods.explain, { name: this.qualify(session) });
    return read(pb.ExplainResponseSchema, response);
  }

  /** Waits until none of a session's delegations and jobs is open. A pure read. */
  async waitUntilSettled(session: string, options: WaitOptions = {}): Promise<Session> {
    const request = { name: this.qualify(session) };
    return sessionOf(
      await limited(options.timeout, [options.signal], (signal) =>
        this.unary(methods.waitUntilSettled, request, { patient: true, signal }),
      ),
    );
  }

  /** A turn's record. A pure read. */
  async turn(id: string): Promise<TurnRecord> {
    const { turn } = await this.unary(pb.TurnService.method.getTurn, { turnId: id });
    return read(pb.TurnSchema, turn);
  }

  /** Has a session woken with reports on its children, or `supervisor` take that over. */
  async supervise(
    session: string,
    options: SuperviseOptions & { supervisor?: string; generation?: number } = {},
  ): Promise<Session> {
    const request = {
      ...supervision(options),
      session: this.qualify(session),
      supervisor: this.qualify(options.supervisor),
      generation: toBigInt("generation", options.generation),
    };
    return sessionOf(await this.unary(methods.supervise, request));
  }

  /** Sets a durable timer that wakes a session, and gives its first tick. No time removes it. */
  async setTimer(
    session: string,
    name: string,
    options: TimerOptions & { generation?: number } = {},
  ): Promise<Date | undefined> {
    const response = await this.unary(methods.setTimer, {
      ...timing(options),
      session: this.qualify(session),
      name,
      generation: toBigInt("generation", options.generation),
    });
    return firstTick(response, options);
  }

  /** Creates a room, or changes its members. */
  async updateRoom(
    name: string,
    { add, remove }: { add?: Iterable<string>; remove?: Iterable<string> } = {},
  ): Promise<Room> {
    const request = {
      name: this.qualify(name),
      add: list("add", add),
      remove: list("remove", remove),
    };
    return read(pb.RoomSchema, (await this.unary(methods.updateRoom, request)).room);
  }

  /** A room and its members. A pure read. */
  async room(name: string): Promise<Room> {
    const { room } = await this.unary(methods.getRoom, { name: this.qualify(name) });
    return read(pb.RoomSchema, room);
  }
}
