/** Snapshots of holds and of the recovery preview. */

import type { DeliveryState, HoldAction, ItemKind, Outcome, Trigger } from "./words.js";

export interface Scope {
  readonly session?: string;
  readonly project?: string;
  readonly all?: boolean;
}

/** Who did what to a scope, and when. */
export interface HoldRecord {
  readonly action: HoldAction;
  readonly scope: Scope;
  readonly by: string;
  readonly at: Date;
  readonly reason?: string;
  readonly tree: boolean;
  readonly count: number;
}

/** Something that can start a turn. */
export interface Item {
  readonly id: string;
  readonly kind: ItemKind;
  readonly session: string;
  readonly sender?: string;
  readonly messageId?: string;
  readonly turnId?: string;
  readonly at?: Date;
  readonly held: boolean;
  readonly deferred: boolean;
  readonly detail?: string;
}

export interface Delegation {
  readonly messageId: string;
  readonly parent: string;
  readonly child: string;
  readonly link?: string;
  readonly state?: DeliveryState;
  readonly outcome?: Outcome;
  readonly resultState?: DeliveryState;
}

export interface Continuation {
  readonly enabled: boolean;
  readonly source: string;
  readonly candidateTurnId?: string;
  readonly candidates: Item[];
  readonly prepared: Item[];
}

export interface PredictedTurn {
  readonly session: string;
  readonly trigger: Trigger;
  readonly messageId?: string;
}

/** What a restart would start, if no worker re-attached. */
export interface Recovery {
  readonly evaluatedAt: Date;
  readonly eventSequence: number;
  readonly serverVersion: string;
  readonly offers: Item[];
  readonly children: Delegation[];
  readonly continuation: Continuation;
  readonly queued: Item[];
  readonly deferred: Item[];
  readonly timers: Item[];
  readonly held: Item[];
  readonly wouldStartTurnOnRestart: boolean;
  readonly complete: boolean;
  readonly errors: string[];
  readonly turns: PredictedTurn[];
  readonly holds: HoldRecord[];
}

export interface HoldStatus {
  readonly holds: HoldRecord[];
  readonly exceptions: HoldRecord[];
  readonly items: Item[];
  readonly history: HoldRecord[];
  readonly complete: boolean;
  readonly errors: string[];
}

/** A release, and the holds that are still in force in its scope. */
export interface Release {
  readonly record: HoldRecord;
  readonly remaining: HoldRecord[];
}

export interface ContinuationSetting {
  readonly project?: string;
  readonly agent?: string;
  readonly enabled: boolean;
}

export interface ContinuationSettings {
  readonly settings: ContinuationSetting[];
  readonly defaultEnabled: boolean;
}
