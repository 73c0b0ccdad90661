/** A running turn, as its handler sees it. */

import { list, type MessageOrId, someOf } from "../arguments.js";
import { asText, type Body, decodeBody, encodeBody } from "../bodies.js";
import {
  firstTick,
  sessionOf,
  type SuperviseOptions,
  supervision,
  type TimerOptions,
  timing,
} from "../client/sessions.js";
import { refusedAs, TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Question, Recordable, Response } from "../records/history.js";
import type { Message } from "../records/mail.js";
import { read, readMessage } from "../records/read.js";
import type { Boundary, Notice, Report, Session } from "../records/sessions.js";
import { type Settleable, settleable } from "../settle.js";
import { type Seconds, toDuration } from "../times.js";
import { newId } from "../wire/wire.js";
import { Granted } from "./granted.js";
import type { Leases } from "./leases.js";
import { pieceOf, speech } from "./pieces.js";
import type { Run } from "./run.js";
import { askingFields, keyReused, runStep, stepKey, type Stored } from "./steps.js";

export interface QuestionOptions {
  /** If there are any, the response must choose one. */
  options?: Iterable<string>;
  /** Makes it, and its response, survive a yield or a lost turn. */
  key?: string;
  deadline?: Seconds;
}

/** A request that this worker settles later, which wakes its session. It is renewed until then. */
export interface Job extends Message, Settleable {}

/** The right to act for a session. Once it has ended, its calls reject with `STALE_TURN`. */
export class Turn<State = unknown> extends Granted<State> {
  /** The request that it answers, if any. */
  readonly message: Message | undefined;
  /** That request's text, or `""`. */
  readonly text: string;
  /** Replies to the session's requests. */
  readonly results: Message[];
  readonly reports: Report[];
  readonly unread: number;
  readonly notice: Notice | undefined;
  readonly #run: Run;
  readonly #leases: Leases;

  /** @internal */
  constructor(run: Run, leases: Leases, results: Message[]) {
    super(run);
    const { message, reports, unread, notice } = run.grant;
    this.#run = run;
    this.#leases = leases;
    this.message = message && readMessage(message);
    this.text = this.message?.text ?? "";
    this.results = results;
    this.reports = reports.map((report) => read(pb.ReportSchema, report));
    this.unread = Number(unread);
    this.notice = notice && read(pb.NoticeSchema, notice);
  }

  /** Marks a safe point, and takes any steering requests and any new notice. */
  async boundary(): Promise<Boundary> {
    this.#run.clearSteering();
    const response = await this.call("boundary", { turnToken: this.token, requestId: newId() });
    return read(pb.BoundaryResponseSchema, response);
  }

  /** Resolves once a steering request waits for the next `boundary()`. */
  async waitForSteering(): Promise<void> {
    await this.#run.steered();
    this.signal.throwIfAborted();
  }

  /**
   * Writes text to the transcript, and to watchers. Like `think` and `record`, it resolves before
   * the piece is on disk, and waits only when 1,000 pieces or 512 KiB are unacknowledged. The three
   * keep the order of their calls, and need not be awaited.
   */
  async say(text: string): Promise<void> {
    await this.#write(speech("text", text));
  }

  /** Writes reasoning to the transcript. */
  async think(text: string): Promise<void> {
    await this.#write(speech("thought", text));
  }

  /** Writes a `toolCall`, `toolResult`, `plan`, `usage` or `artifact` to the transcript. */
  async record(item: Recordable): Promise<void> {
    await this.#write(pieceOf(item));
  }

  /** Resolves once all output so far is on disk. A confirmation and the end need no flush. */
  async flush(): Promise<void> {
    await this.#run.flush();
  }

  async #write(piece: pb.Piece): Promise<void> {
    piece.step = stepKey(this.#run) ?? "";
    try {
      if (this.#run.grant.nextPiece) await this.#run.write(piece);
      // A 0.1.0 server shows text, and has no place for the rest.
      else if (piece.content.case === "text") {
        await this.call("say", { turnToken: this.token, text: piece.content.value }, this.token);
      }
    } catch (error) {
      // Unawaited, this rejection would end the process at every cancel.
      if (!refusedAs(error, "STALE_TURN")) throw error;
    }
  }

  /**
   * Runs `work(...args)`, and stores its result for this request. Once it has finished, every later
   * turn of the request gets that result, whatever the arguments. One that threw or was cut off
   * runs again: see `currentStep`. The result is a body, a JSON value or `undefined`.
   */
  async step<Result, Args extends unknown[]>(
    key: string,
    work: (...args: Args) => Result,
    ...args: Args
  ): Promise<Stored<Awaited<Result>>> {
    if (typeof work !== "function") {
      throw new TypeError("a step takes a function and its arguments: step(key, charge, order)");
    }
    return (await runStep(this.#run, key, () => work(...args))) as Stored<Awaited<Result>>;
  }

  /** A request that ends `ok` after this long, to yield on. Its key keeps the first time. */
  async alarm(duration: Seconds, { key }: { key: string }): Promise<Message> {
    this.#run.requireSteps("alarms");
    const request = { turnToken: this.token, after: toDuration("duration", duration), key };
    return readMessage((await this.call("setAlarm", request)).message);
  }

  /** Waits for a stored time, so a later turn of the request waits only for what is left. */
  async sleep(duration: Seconds, { key }: { key: string }): Promise<void> {
    // It would not wait, and a polling loop would spin.
    if (this.#run.sleptKeys.has(key)) throw keyReused("sleep", key);
    const { outcome, error } = await this.wait(await this.alarm(duration, { key }));
    this.#run.sleptKeys.add(key);
    if (outcome === "ok") return;
    throw new TurnwireError(
      "WRONG_STATE",
      `the sleep ${JSON.stringify(key)} was cut short: ${error}`,
    );
  }

  /** Asks for text or a choice, and waits. With a `key`, a later turn does not ask again. */
  async question(prompt: string, options: QuestionOptions = {}): Promise<Response> {
    return this.waitForResponse(await this.requestQuestion(prompt, options));
  }

  /** Asks without waiting. With a `key`, the turn can yield until the response. */
  async requestQuestion(prompt: string, options: QuestionOptions = {}): Promise<Question> {
    this.#run.requireSteps("questions");
    const request = {
      turnToken: this.token,
      prompt,
      options: list("options", options.options),
      deadline: toDuration("deadline", options.deadline),
      requestId: newId(),
      ...askingFields(this.#run, options.key),
    };
    const { question } = await this.#run.track(
      this.#run.withOutput("askQuestion", request, (it) => this.call("askQuestion", it)),
    );
    return read(pb.QuestionSchema, question);
  }

  async waitForResponse({ id }: Question): Promise<Response> {
    const { outcome, text, option } = await this.wait(id);
    return { outcome: outcome!, text, option };
  }

  /** Opens a request for background work that may outlive the turn. */
  async job(name: string, { key }: { key?: string } = {}): Promise<Job> {
    const request = { turnToken: this.token, name, key, requestId: key ? undefined : newId() };
    const job = readMessage((await this.call("startJob", request)).message);
    const leases = this.#leases;
    if (!job.outcome) leases.hold(job.id);
    return {
      ...job,
      ...settleable(this.wire, leases.workerId, job.id, () => leases.release(job.id)),
    };
  }

  /** Holds back the wake for these requests until `count` (or all) have ended. */
  async wakeWhen(ids: Iterable<MessageOrId>, { count }: { count?: number } = {}): Promise<void> {
    await this.call("wakeWhen", { turnToken: this.token, ...someOf(ids, count) });
  }

  /** Reports progress to the session's supervisor, if it has one. */
  async milestone(body: Body): Promise<void> {
    const text = typeof body === "string" ? body : asText(decodeBody(encodeBody(body))!);
    await this.call("reportMilestone", { turnToken: this.token, text });
  }

  /** Has this session woken with reports on its own children, or on those of `session`. */
  async supervise(session = this.session, options: SuperviseOptions = {}): Promise<Session> {
    const request = {
      ...supervision(options),
      session,
      supervisor: this.session,
      turnToken: this.token,
    };
    const { supervise } = pb.SessionService.method;
    return sessionOf(await this.wire.connection.unary(supervise, request, { signal: this.signal }));
  }

  /** Sets a durable timer that wakes the session, and gives its first tick. No time removes it. */
  async setTimer(name: string, options: TimerOptions = {}): Promise<Date | undefined> {
    const request = { ...timing(options), session: this.session, name, turnToken: this.token };
    const { setTimer } = pb.SessionService.method;
    const response = await this.wire.connection.unary(setTimer, request, { signal: this.signal });
    return firstTick(response, options);
  }

  /**
   * Ends the turn with this reply, as returning it would, and rejects to unwind the handler. With
   * `yieldIfOutstanding` it yields instead, if there is anything to wait for.
   */
  async complete(
    body?: Body,
    { yieldIfOutstanding }: { yieldIfOutstanding?: boolean } = {},
  ): Promise<never> {
    await this.#run.commit({ state: pb.TurnState.COMPLETED, yieldIfOutstanding }, body);
    throw this.signal.reason;
  }

  /** Ends the turn as `complete` does, and leaves its request open for a wake with the results. */
  async yield(): Promise<never> {
    await this.#run.commit({ state: pb.TurnState.YIELDED });
    throw this.signal.reason;
  }
}
