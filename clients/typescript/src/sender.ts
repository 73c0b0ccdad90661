/** What a client and a turn can both do: send, wait and cancel. */

import { idOf, type MessageOrId, nextPageSize, permissionSet, someOf } from "./arguments.js";
import { type Body, encodeBody } from "./bodies.js";
import { invalid } from "./errors.js";
import * as pb from "./gen/index.js";
import type { Message } from "./records/mail.js";
import { readMessage } from "./records/read.js";
import { fromWord, type Mode } from "./records/words.js";
import { limited, type Seconds, toDuration, toTimestamp, type WaitOptions } from "./times.js";
import { waitForReplies } from "./waiting.js";
import type { CallName, Request, Response } from "./wire/calls.js";
import { qualify } from "./wire/endpoint.js";
import { newId, type Wire } from "./wire/wire.js";

export interface SendOptions {
  /** Speaks as this session. */
  sender?: string;
  task?: string;
  deliverAt?: Date;
  ttl?: Seconds;
  /** The same id gives the first message again. By default each send has its own. */
  requestId?: string;
  /** For turns: a retry or a wake that uses the same key gets the first message again. */
  key?: string;
  /** An agent. If there is no session `to`, it is created with this message. Not for a turn. */
  create?: string;
  /** A W3C `traceparent`. A turn passes on that of its request by default. */
  traceParent?: string;
  /** The W3C `tracestate` that goes with `traceParent`. */
  traceState?: string;
}

export type Trace = Pick<SendOptions, "traceParent" | "traceState">;

export interface RequestOptions extends SendOptions {
  mode?: Mode;
  /** Ends the request as `timed_out`. */
  deadline?: Seconds;
}

export interface DelegateOptions extends Pick<RequestOptions, "deadline" | "key" | keyof Trace> {
  /** The child. By default it is a new one. */
  name?: string;
  model?: string;
  permissions?: Iterable<string>;
  worktree?: string;
}

/** The turn that a sender speaks for. */
export interface Actor {
  readonly token: string;
  readonly signal: AbortSignal;
  readonly trace: Trace;
  /** Notes a call that must land before the turn commits. */
  track<T>(call: Promise<T>): Promise<T>;
  /** Lets the turn learn from a call's refusal that it is over. */
  heed<T>(call: Promise<T>): Promise<T>;
}

export class Sender {
  /** @internal */
  protected readonly wire: Wire;
  readonly #actor: Actor | undefined;

  /** @internal */
  constructor(wire: Wire, actor?: Actor) {
    this.wire = wire;
    this.#actor = actor;
  }

  /** Sends informational mail, which starts no turn. Resolves once it is durable. */
  async tell(
    to: string,
    body: Body,
    options: SendOptions & { supersede?: string } = {},
  ): Promise<Message> {
    const { sender, ...rest } = options;
    if (!this.#actor && Object.values(rest).every((option) => option === undefined)) {
      const route = { to: this.qualify(to), sender: this.qualify(sender) };
      const receipt = this.wire.tells.add(route.to, route.sender, body, orderOf(route));
      if (receipt) return receipt;
    }
    const request = this.#compose(pb.Kind.INFORMATIONAL, to, body, options);
    return this.#send({ ...request, supersede: options.supersede });
  }

  /** Sends a terminal that closes `task`. It starts no turn, and ends none. */
  async finish(to: string, body: Body, options: SendOptions & { task: string }): Promise<Message> {
    return this.#send(this.#compose(pb.Kind.TERMINAL, to, body, options));
  }

  /**
   * Sends a request, without waiting for its reply. With `wake`, a turn's default, the reply starts
   * a turn of its sender unless a wait takes it.
   */
  async request(
    to: string,
    body: Body,
    options: RequestOptions & { wake?: boolean } = {},
  ): Promise<Message> {
    const request = this.#compose(pb.Kind.REPLY_REQUIRED, to, body, options);
    return this.#send({ ...request, wake: options.wake ?? this.#actor !== undefined });
  }

  /** Sends a request and gives its reply, whatever the outcome. A `timeout` leaves it open. */
  async ask(to: string, body: Body, options: RequestOptions & WaitOptions = {}): Promise<Message> {
    const request = this.#compose(pb.Kind.REPLY_REQUIRED, to, body, options);
    const { reply } = await this.#waiting(options, (signal) =>
      this.wire.work.call("ask", { request }, { patient: true, order: orderOf(request), signal }),
    );
    return readMessage(reply);
  }

  /** A request's reply, whatever the outcome. */
  async wait(id: MessageOrId, options: WaitOptions = {}): Promise<Message> {
    return (await this.waitFor([id], options))[0]!;
  }

  /** The replies so far, in the order of `ids`, once `count` (or all) have come. */
  async waitFor(
    ids: Iterable<MessageOrId>,
    options: WaitOptions & { count?: number } = {},
  ): Promise<Message[]> {
    const request = { turnToken: this.#actor?.token, ...someOf(ids, options.count) };
    return this.#waiting(options, (signal) => waitForReplies(this.wire, request, signal));
  }

  /** Takes back mail that is still waiting. A request ends `cancelled`. */
  async withdraw(id: MessageOrId): Promise<Message> {
    const request = { messageId: idOf(id), turnToken: this.#actor?.token };
    return readMessage((await this.call("withdraw", request)).message);
  }

  /**
   * Ends one request, waiting or started, and with `tree` what was delegated for it. Gives the
   * request, whose `outcome` is `cancelled` unless it had already ended.
   */
  async cancelRequest(
    id: MessageOrId,
    { tree, reason }: { tree?: boolean; reason?: string } = {},
  ): Promise<Message> {
    const request = { messageId: idOf(id), tree, reason, turnToken: this.#actor?.token };
    return readMessage((await this.call("cancelRequest", request)).message);
  }

  /** Stops a session's work, one turn's, or a tree's. Gives the ids of the requests that ended. */
  async cancel(
    session: string,
    { turn, tree, reason }: { turn?: string; tree?: boolean; reason?: string } = {},
  ): Promise<string[]> {
    const { messageIds } = await this.call("cancel", {
      session: this.qualify(session),
      turnId: turn,
      tree,
      reason,
      turnToken: this.#actor?.token,
      requestId: newId(),
    });
    return messageIds;
  }

  /** Sends a request to a child session. For a turn, or a client with a turn's token. */
  async delegate(agent: string, body: Body, options: DelegateOptions = {}): Promise<Message> {
    const { name, model, worktree, key } = options;
    const sent = encodeBody(body);
    const { message } = await this.call("delegate", {
      turnToken: this.#actor?.token,
      agent,
      body: sent,
      name,
      model,
      permissions: permissionSet(options.permissions),
      worktree,
      deadline: toDuration("deadline", options.deadline),
      key,
      requestId: key ? undefined : newId(),
      ...this.#trace(options),
    });
    return readMessage(message, sent);
  }

  /** Takes unread mail, which is consumed when the turn commits. For a turn, or its token. */
  async inbox({ limit }: { limit?: number } = {}): Promise<Message[]> {
    const messages: Message[] = [];
    for (let pageSize; (pageSize = nextPageSize(messages.length, limit));) {
      const page = await this.call("openInbox", {
        turnToken: this.#actor?.token,
        requestId: newId(),
        pageSize,
      });
      messages.push(...page.messages.map((message) => readMessage(message)));
      if (!page.unread || !page.messages.length) break;
    }
    return messages;
  }

  /** @internal A call that ends by itself, on its lane's stream. */
  protected call<N extends CallName>(
    name: N,
    request: Request<N>,
    order?: string,
  ): Promise<Response<N>> {
    const lane = name === "send" || name === "delegate" ? this.wire.work : this.wire.response;
    const call = lane.call(name, request, { order, signal: this.#actor?.signal });
    return this.#actor?.track(call) ?? call;
  }

  /** @internal A turn's bare names belong to its own project, whatever its worker's is. */
  protected qualify(name = ""): string {
    return this.#actor ? name : qualify(this.wire.connection.endpoint, name);
  }

  #waiting<T>(options: WaitOptions, work: (signal?: AbortSignal) => Promise<T>): Promise<T> {
    const call = limited(options.timeout, [options.signal, this.#actor?.signal], work);
    return this.#actor?.heed(call) ?? call;
  }

  async #send(request: Request<"send"> & { body: pb.Body }): Promise<Message> {
    return readMessage((await this.call("send", request, orderOf(request))).message, request.body);
  }

  /** The state belongs to its trace, so a send that names another does not inherit it. */
  #trace({ traceParent, traceState }: Trace): Trace {
    const own = traceParent === undefined ? this.#actor?.trace : { traceParent };
    return { traceParent: own?.traceParent, traceState: traceState ?? own?.traceState };
  }

  #compose(kind: pb.Kind, to: string, body: Body, options: RequestOptions) {
    if (options.create === "")
      throw invalid("create", "create names an agent, and cannot be empty");
    return {
      to: this.qualify(to),
      kind,
      body: encodeBody(body),
      requestId: options.requestId || (options.key ? undefined : newId()),
      sender: this.qualify(options.sender),
      task: options.task,
      mode: options.mode && fromWord("mode", pb.Mode, options.mode),
      deadline: toDuration("deadline", options.deadline),
      deliverAt: toTimestamp("deliverAt", options.deliverAt),
      ttl: toDuration("ttl", options.ttl),
      turnToken: this.#actor?.token,
      key: options.key,
      create: options.create,
      ...this.#trace(options),
    };
  }
}

/** Sends keep their order for each turn, and otherwise for each project that accepts them. */
function orderOf({ turnToken, sender, to }: Request<"send">): string {
  const address = sender || to || "";
  return turnToken || address.slice(0, address.indexOf("/") + 1);
}
