/** Snapshots of a server, its tokens, its links and its cluster. */

import type { Seconds } from "../times.js";
import type { Origin, Role, Topic } from "./words.js";

export interface ServerInfo {
  readonly version: string;
  readonly store: string;
  readonly formatVersion: number;
  readonly settings: Record<string, number>;
  readonly projects: string[];
  readonly defaultProject: string;
  readonly workers: Record<string, number>;
  /** What it can do that 0.1.0 could not, such as `history`. */
  readonly features: string[];
  /** The caller's own. A turn has none. */
  readonly token?: Token;
}

export interface Token {
  readonly name: string;
  readonly origin: Origin;
  readonly projects: string[];
  readonly roles: Role[];
  readonly link?: string;
  readonly createdAt?: Date;
  readonly own: boolean;
  readonly expiresAt?: Date;
}

/** The secret is shown this once. */
export interface IssuedToken {
  readonly token: Token;
  readonly secret: string;
}

export interface Subscription {
  readonly mailbox: string;
  readonly events: Topic[];
  /** Empty for every project. */
  readonly projects: string[];
}

export interface Link {
  readonly name: string;
  readonly address: string;
  readonly up: boolean;
  readonly error?: string;
  readonly outboxDepth: number;
  readonly oldestAge?: Seconds;
}

/** A long command that has taken effect, and is still working through its items. */
export interface Progress {
  readonly project: string;
  readonly command: string;
  /** Unset if the command is for a whole project. */
  readonly session?: string;
  readonly by: string;
  readonly startedAt?: Date;
  readonly done: number;
}

export interface Node {
  readonly id: string;
  readonly address: string;
  readonly alive: boolean;
  readonly projects: string[];
  readonly seenAt?: Date;
}

export interface Cluster {
  readonly nodes: Node[];
  readonly unowned: string[];
}
