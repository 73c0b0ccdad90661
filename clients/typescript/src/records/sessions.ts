/** Snapshots of sessions, rooms and turns. */

import type { Content } from "../bodies.js";
import type { Seconds } from "../times.js";
import type { Message } from "./mail.js";
import type { ReportKind, SessionStatus, Trigger, TurnState } from "./words.js";

export interface Session {
  readonly name: string;
  readonly agent?: string;
  readonly parent?: string;
  readonly worktree?: string;
  readonly status: SessionStatus;
  readonly turnId?: string;
  readonly turnsStarted: number;
  readonly unread: number;
  readonly waitingOn: string[];
  readonly firstError?: string;
  readonly secondaryErrors: string[];
  readonly model?: string;
  readonly permissions: string[];
  readonly ceiling: string[];
  readonly labels: Record<string, string>;
  readonly generation: number;
  readonly queued: number;
  readonly oldestAge?: Seconds;
  readonly openConfirmations: number;
  readonly openQuestions: number;
  readonly lastTurnId?: string;
  readonly supervisor?: string;
  readonly createdAt: Date;
  /** Only in the event that tells of its deletion. */
  readonly deleted: boolean;
}

/** How many sessions were erased, and the descendants that could not be reached. */
export interface Deletion {
  readonly deleted: number;
  readonly errors: string[];
}

export interface Room {
  readonly name: string;
  readonly members: string[];
}

/** One link of the chain that a session waits through. */
export interface Finding {
  readonly session: string;
  readonly text: string;
  readonly since?: Date;
  readonly remedy?: string;
  readonly depth: number;
  readonly through?: string;
  readonly messageId?: string;
}

export interface Explanation {
  readonly session: Session;
  readonly findings: Finding[];
}

export interface TurnRecord {
  readonly id: string;
  readonly session: string;
  readonly epoch: number;
  readonly trigger: Trigger;
  readonly attempt: number;
  readonly state: TurnState;
  readonly messageId?: string;
  readonly workerId?: string;
  readonly generation: number;
  readonly startedAt: Date;
  readonly endedAt?: Date;
  readonly error?: string;
  readonly result?: Content;
  readonly previousTurnId?: string;
  readonly firstTrigger?: Trigger;
  /** With `lost`: its worker gave it back in good order, or its handler asked for a retry. */
  readonly handedBack: boolean;
  readonly retried: boolean;
  /** The steps that it began and did not finish. The output of its others still counts. */
  readonly unfinishedSteps: string[];
}

/** Unless it is `deferred` until a release, a turn follows. */
export interface RequestedTurn {
  readonly itemId: string;
  readonly deferred: boolean;
  readonly reason?: string;
}

/** Says that mail is waiting. It has no authority and is not input. */
export interface Notice {
  readonly count: number;
  readonly senders: string[];
  readonly generation: number;
}

export interface Boundary {
  readonly steering: Message[];
  readonly notice?: Notice;
}

export interface Report {
  readonly kind: ReportKind;
  readonly session: string;
  readonly text: string;
  readonly reportedAt: Date;
  readonly name?: string;
}
