/** Turnwire: durable mail and turns for agent sessions. The generated stubs are in `turnwire/v1`. */

export { Client, type FollowOptions, type WatchOptions } from "./client/client.js";
export { type Reason, TurnwireError } from "./errors.js";
export { currentStep, type Step, type Stored } from "./worker/steps.js";
export { type RequestTurnOptions, Worker, type WorkerOptions } from "./worker/worker.js";

export type { Body, Content } from "./bodies.js";
export type { Listing } from "./client/base.js";
export type { Feed } from "./client/feed.js";
export type { RequestFilter, Transcript, TranscriptOptions } from "./client/history.js";
export type { ItemOptions } from "./client/holds.js";
export type { AnswerOptions, ConfirmationFilter } from "./client/mail.js";
export type { SubscriptionOptions, TokenOptions } from "./client/operations.js";
export type { Policy, PolicyOptions } from "./client/policies.js";
export type { QuestionFilter, RespondOptions } from "./client/questions.js";
export type { Deliveries, Delivery, ReceiveOptions } from "./client/receiver.js";
export type {
  SessionChanges,
  SessionFilter,
  SessionOptions,
  SuperviseOptions,
  TimerOptions,
} from "./client/sessions.js";
export type { Timer } from "./client/timers.js";
export type * from "./records/events.js";
export type * from "./records/history.js";
export type * from "./records/mail.js";
export type * from "./records/recovery.js";
export type * from "./records/server.js";
export type * from "./records/sessions.js";
export type {
  DeliveryState,
  EntryKind,
  HoldAction,
  ItemKind,
  Kind,
  Mode,
  Origin,
  Outcome,
  PlanStatus,
  ReportKind,
  Role,
  SessionStatus,
  Topic,
  Trigger,
  TurnState,
} from "./records/words.js";
export type { DelegateOptions, RequestOptions, SendOptions } from "./sender.js";
export type { Seconds, WaitOptions } from "./times.js";
export type { Options } from "./wire/endpoint.js";
export type { StartHandler, TurnHandler } from "./worker/attachment.js";
export type { ConfirmOptions, RetryOptions, Starting } from "./worker/granted.js";
export type { Job, QuestionOptions, Turn } from "./worker/turn.js";
