/** What a turn has from the moment that it is granted. */

import { create } from "@bufbuild/protobuf";

import { list } from "../arguments.js";
import { encodeState } from "../bodies.js";
import { invalid } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Answer, Approved, Confirmation } from "../records/mail.js";
import { read } from "../records/read.js";
import type { TurnRecord } from "../records/sessions.js";
import type { Trigger } from "../records/words.js";
import { Sender } from "../sender.js";
import { type Seconds, toDuration } from "../times.js";
import { newId } from "../wire/wire.js";
import { describe, type Run } from "./run.js";
import { askingFields, unstorable } from "./steps.js";

export interface ConfirmOptions {
  /** What would really run, such as a command line. */
  action?: string;
  options?: Iterable<string>;
  /** Makes it survive a yield or a lost turn. */
  key?: string;
  deadline?: Seconds;
}

export interface RetryOptions {
  /** By default, the agent's back-off. */
  after?: Seconds;
  /** Spends no attempt, as while a quota is used up. It needs `after`. */
  keepAttempt?: boolean;
}

/** A 0.1.0 server does not say, but a continuation has the input of the turn that it continues. */
function inferFirstTrigger(trigger: Trigger, { results, reports, message }: pb.Grant): Trigger {
  if (trigger !== "continuation") return trigger;
  if (results.length) return "result";
  if (reports.length) return "supervision";
  return message ? "request" : "self";
}

export class Granted<State> extends Sender {
  readonly id: string;
  readonly session: string;
  readonly trigger: Trigger;
  /** Why its work began, whatever has interrupted it since. It is never `continuation`. */
  readonly firstTrigger: Trigger;
  readonly attempt: number;
  readonly generation: number;
  readonly model: string | undefined;
  readonly permissions: string[];
  readonly worktree: string | undefined;
  readonly labels: Record<string, string>;
  readonly note: string | undefined;
  /**
   * Aborts when the turn is cancelled or ends, or its worker stops. Pass it to whatever the handler
   * awaits. The turn's own calls then reject with `STALE_TURN`.
   */
  readonly signal: AbortSignal;
  readonly #run: Run;

  /** @internal */
  constructor(run: Run) {
    super(run.wire, run);
    const { grant } = run;
    const turn = read<TurnRecord>(pb.TurnSchema, run.turn);
    this.#run = run;
    this.id = turn.id;
    this.session = turn.session;
    this.trigger = turn.trigger;
    this.firstTrigger = turn.firstTrigger ?? inferFirstTrigger(turn.trigger, grant);
    this.attempt = turn.attempt;
    this.generation = turn.generation;
    this.model = grant.model || undefined;
    this.permissions = grant.permissions;
    this.worktree = grant.worktree || undefined;
    this.labels = grant.labels;
    this.note = grant.note || undefined;
    this.signal = run.signal;
    // Logging a turn must not print its worker's token.
    Object.defineProperty(this, "wire", { enumerable: false });
  }

  /** Good for this turn alone. */
  get token(): string {
    return this.#run.token;
  }

  /** Acts as whichever turn of this session this worker is running. */
  get sessionToken(): string {
    return this.#run.grant.sessionToken;
  }

  /** The session's saved state: a body or a JSON value. It is saved on completing or yielding. */
  get state(): State | undefined {
    return this.#run.state as State | undefined;
  }

  set state(value: State) {
    this.#run.state = value;
  }

  get cancelled(): boolean {
    return this.#run.interruption !== undefined;
  }

  /** Asks an approver and waits. True only if approved. `waitForAnswer` gives the whole answer. */
  confirm(prompt: string, options: ConfirmOptions = {}): Promise<Approved> {
    const answer = this.requestConfirmation(prompt, options).then((it) => this.waitForAnswer(it));
    // An object is always truthy, so returning the answer would let `if` approve a denial.
    return unstorable(answer.then(({ approved }) => approved));
  }

  /** Asks an approver without waiting. With a `key`, the turn can yield until the answer. */
  async requestConfirmation(prompt: string, options: ConfirmOptions = {}): Promise<Confirmation> {
    const request = {
      turnToken: this.token,
      prompt,
      action: options.action,
      options: list("options", options.options),
      deadline: toDuration("deadline", options.deadline),
      requestId: newId(),
      ...askingFields(this.#run, options.key),
    };
    const { confirmation } = await this.#run.track(
      this.#run.withOutput("requestConfirmation", request, (it) =>
        this.call("requestConfirmation", it),
      ),
    );
    return unstorable(read(pb.ConfirmationSchema, confirmation));
  }

  async waitForAnswer({ id, mayHaveRun }: Confirmation): Promise<Answer> {
    const { outcome, text, option } = await this.wait(id);
    return unstorable({ approved: outcome === "approved", outcome, text, option, mayHaveRun });
  }

  /**
   * Ends the turn, and has its work run again later. It saves no state, and the session's later
   * requests wait behind it. It rejects, to unwind the handler.
   */
  async retry(error: unknown, { after, keepAttempt }: RetryOptions = {}): Promise<never> {
    this.#run.requireSteps("retry");
    if (after !== undefined && after < 0) throw invalid("after", "after must not be negative");
    this.signal.throwIfAborted(); // A handler that retries on any error may have caught its abort.
    await this.#run.end({
      state: pb.TurnState.LOST,
      error: typeof error === "string" ? error : describe(error),
      retry: create(pb.RetrySchema, { after: toDuration("after", after), keepAttempt }),
    });
    throw this.signal.reason;
  }

  /** Ends the turn as lost, as if its worker had died, so that it is retried. */
  async giveUp(error: string): Promise<never> {
    await this.#run.end({ state: pb.TurnState.LOST, error });
    throw this.signal.reason;
  }
}

export class StartingTurn<State> extends Granted<State> {
  readonly #run: Run;

  /** @internal */
  constructor(run: Run) {
    super(run);
    this.#run = run;
  }

  /**
   * Reports what the agent really has. Anything but the profile's is `NOT_ADMITTED`. A `state` is
   * saved at once, so it survives whatever becomes of the turn.
   */
  async admit(
    model: string | undefined,
    permissions: Iterable<string>,
    { state }: { state?: State } = {},
  ): Promise<void> {
    const request = { turnToken: this.token, model, permissions: list("permissions", permissions) };
    const savedState = state === undefined ? undefined : encodeState(state);
    this.#run.reported = [request.model, request.permissions];
    await this.call("admit", { ...request, savedState });
    this.#run.admitted = true;
    if (savedState) this.#run.noteSaved(state);
  }
}

/** A turn whose agent is being restored. It may ask for confirmations, and may not act. */
export type Starting<State = unknown> = Omit<StartingTurn<State>, keyof Sender>;
