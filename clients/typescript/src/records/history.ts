/** Entries of transcripts, and what a turn can record. */

import type { Content } from "../bodies.js";
import type { Confirmation, Message } from "./mail.js";
import type { TurnRecord } from "./sessions.js";
import type { EntryKind, Outcome, PlanStatus } from "./words.js";

export interface ToolCall {
  /** Pairs it with its result. */
  readonly id: string;
  readonly name: string;
  readonly input?: Content;
  readonly title?: string;
}

/** A change to one file, as the hunks of a unified diff. */
export interface Diff {
  readonly path: string;
  readonly patch: string;
}

export interface ToolResult {
  /** That of its call. */
  readonly id: string;
  readonly output?: string;
  readonly failed: boolean;
  readonly diffs: Diff[];
}

export interface PlanItem {
  readonly text: string;
  readonly status?: PlanStatus;
}

/** The whole plan, which replaces any earlier one. */
export interface Plan {
  readonly items: PlanItem[];
}

/** What was spent since the previous one. No token is in two counts. */
export interface Usage {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cacheReadTokens: number;
  readonly cacheWriteTokens: number;
  /** In US dollars. */
  readonly cost: number;
  readonly model?: string;
}

export interface UsageTotal extends Usage {
  readonly bySession: Record<string, Usage>;
  /** The descendants that are left out. */
  readonly errors: string[];
}

/** Something that a turn has made. It has a `body`, or a `uri` that says where it is. */
export interface Artifact {
  readonly name: string;
  readonly body?: Content;
  readonly mediaType?: string;
  readonly uri?: string;
  readonly description?: string;
}

/** What `turn.record` takes: one field, under the name that its entry will have. */
export type Recordable =
  | { toolCall: ToolCall }
  | { toolResult: Pick<ToolResult, "id"> & Partial<ToolResult> }
  | { plan: Plan }
  | { usage: Partial<Usage> }
  | { artifact: Artifact };

/** A turn's call for text or a choice. Unlike a confirmation, it approves nothing. */
export interface Question {
  readonly id: string;
  readonly session: string;
  readonly path: string[];
  readonly turnId: string;
  readonly messageId?: string;
  readonly generation: number;
  readonly prompt: string;
  readonly options: string[];
  readonly askedAt: Date;
  readonly deadline?: Date;
  /** `ok`, `expired` or `withdrawn`, and never `approved`. */
  readonly outcome?: Outcome;
  /** The response's text, and the option that it chose. */
  readonly text: string;
  readonly option?: string;
  readonly answeredBy?: string;
  readonly onBehalfOf?: string;
  readonly answeredAt?: Date;
  /** The token whose request began the work, and that request. */
  readonly requester?: string;
  readonly firstMessageId?: string;
}

/** How a question ended: `ok` if someone responded, or else `expired` or `withdrawn`. */
export interface Response {
  readonly outcome: Outcome;
  readonly text: string;
  readonly option?: string;
}

/** How the confirmation or question `id` ended. */
export interface Decision {
  readonly id: string;
  readonly outcome: Outcome;
  readonly text: string;
  readonly option?: string;
  readonly answeredBy?: string;
  readonly onBehalfOf?: string;
}

/** One item of a transcript. Of the fields after `cut`, only the one that `kind` names is set. */
export interface Entry {
  readonly position: string;
  readonly at: Date;
  readonly session: string;
  readonly turnId?: string;
  readonly messageId?: string;
  /** Unset for a kind that is newer than this client. */
  readonly kind?: EntryKind;
  readonly text: string;
  /** The key of the step that wrote it or asked it. */
  readonly step?: string;
  readonly cut: boolean;
  readonly request?: Message;
  readonly reply?: Message;
  readonly mail?: Message;
  readonly turn?: TurnRecord;
  readonly confirmation?: Confirmation;
  readonly question?: Question;
  readonly answer?: Decision;
  readonly toolCall?: ToolCall;
  readonly toolResult?: ToolResult;
  readonly plan?: Plan;
  readonly usage?: Usage;
  readonly artifact?: Artifact;
}
