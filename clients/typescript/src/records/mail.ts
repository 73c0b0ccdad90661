/** Snapshots of messages and confirmations. */

import type { Content } from "../bodies.js";
import type { Seconds } from "../times.js";
import type { DeliveryState, Kind, Mode, Origin, Outcome } from "./words.js";

/** A message and its delivery record. `Client.message(id)` reads a fresh one. */
export interface Message {
  readonly id: string;
  readonly kind: Kind;
  readonly sender: string;
  readonly to: string;
  readonly origin: Origin;
  readonly sequence: number;
  /** What was sent, or `""`. A protobuf message is an `Any`, for `anyUnpack`. */
  readonly body: Content;
  /** The body as text. Bytes are read as UTF-8. */
  readonly text: string;
  readonly state: DeliveryState;
  readonly enqueuedAt: Date;
  readonly deliveredAt?: Date;
  /**
   * How long it had waited when this was read, or when it was delivered or ended. For a turn's
   * `message` and `results`, it is how old they were when that turn was granted.
   */
  readonly age: Seconds;
  readonly attempts: number;
  readonly task?: string;
  readonly stale: boolean;
  readonly replyExpected: boolean;
  readonly inReplyTo?: string;
  readonly supersede?: string;
  readonly supersededBy?: string;
  readonly outcome?: Outcome;
  readonly error?: string;
  readonly replyId?: string;
  readonly mode?: Mode;
  readonly steerMissed: boolean;
  readonly steeredInto?: string;
  readonly wake: boolean;
  readonly deliverAt?: Date;
  readonly expiresAt?: Date;
  readonly deadline?: Date;
  readonly cause?: string;
  readonly room?: string;
  readonly copies: string[];
  readonly option?: string;
  readonly traceParent?: string;
  readonly traceState?: string;
  /** On a request with the mode `interrupt`, once it has arrived, and on its reply. */
  readonly interruption?: Interruption;
  /** Its body and error went with a session that was deleted. */
  readonly erased: boolean;
}

/** What an `interrupt` did. It cancels the running turn and nothing else. */
export interface Interruption {
  /** The turn that it cancelled, if one was running, and that turn's request. */
  readonly turnId?: string;
  readonly messageId?: string;
  /** The session's other started requests, its children and its jobs, which all go on. */
  readonly openIds: string[];
  readonly children: string[];
  readonly jobIds: string[];
  /** The same for a person to read, with how to stop the rest. */
  readonly text: string;
}

export interface Confirmation {
  readonly id: string;
  readonly session: string;
  readonly path: string[];
  readonly turnId: string;
  readonly generation: number;
  readonly prompt: string;
  readonly action?: string;
  readonly options: string[];
  readonly deadline?: Date;
  readonly outcome?: Outcome;
  readonly mayHaveRun: boolean;
  readonly askedAt: Date;
  readonly answeredBy?: string;
  /** The request that its turn served. */
  readonly messageId?: string;
  readonly answeredAt?: Date;
  /** The answer's text, and the option that it chose. */
  readonly text: string;
  readonly option?: string;
  readonly onBehalfOf?: string;
}

/** A plain boolean. Only its type is marked, so that the compiler sees a step return it. */
export type Approved = boolean & { readonly approvalMark?: never };

/** How a confirmation ended. */
export interface Answer {
  readonly approved: Approved;
  readonly outcome?: Outcome;
  readonly text: string;
  readonly option?: string;
  readonly mayHaveRun: boolean;
}

/** A delivery state that a message was in, and since when, if that is stored. */
export interface Stage {
  readonly state: DeliveryState;
  readonly at?: Date;
}
