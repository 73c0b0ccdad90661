/** What a watcher sees. */

import type * as pb from "../gen/index.js";
import type { Question } from "./history.js";
import type { Confirmation, Message } from "./mail.js";
import type { HoldRecord } from "./recovery.js";
import type { Report, Session, TurnRecord } from "./sessions.js";

export type EventKind = NonNullable<pb.Event["event"]["case"]>;

export interface Snapshot {
  readonly gap: boolean;
  readonly sessions: Session[];
  readonly confirmations: Confirmation[];
  readonly questions: Question[];
  readonly truncated: boolean;
}

export interface Output {
  readonly turnId: string;
  readonly messageId?: string;
  readonly text: string;
}

/** One of the fields from `snapshot` to `changed` is set, and `kind` names it. */
export interface Event {
  /** Unset for a kind that is newer than this client. */
  readonly kind?: EventKind;
  readonly sequence: number;
  readonly at: Date;
  readonly session?: string;
  readonly snapshot?: Snapshot;
  readonly message?: Message;
  readonly turn?: TurnRecord;
  readonly confirmation?: Confirmation;
  readonly question?: Question;
  readonly output?: Output;
  readonly report?: Report;
  readonly hold?: HoldRecord;
  readonly changed?: Session;
  /** Set in a watch of `all`. */
  readonly project?: string;
}
