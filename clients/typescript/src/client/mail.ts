/** Reading mail, and answering confirmations. */

import { idOf, type MessageOrId, nextPageSize, toBigInt } from "../arguments.js";
import { type Body, encodeReply } from "../bodies.js";
import { tooOld, TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Confirmation, Message, Stage } from "../records/mail.js";
import { read, readMessage } from "../records/read.js";
import type { TurnRecord } from "../records/sessions.js";
import { toTimestamp } from "../times.js";
import { newId } from "../wire/wire.js";
import { type Listing, listing } from "./base.js";
import { Sessions } from "./sessions.js";

const methods = pb.MailService.method;
const { getConfirmation, listConfirmations } = pb.ConfirmationService.method;

export interface AnswerOptions {
  approve: boolean;
  text?: string;
  option?: string;
  /** The answer applies only to a confirmation of this session. */
  session?: string;
  /** The answer applies only in this generation. */
  generation?: number;
  /** The person behind this token. */
  onBehalfOf?: string;
  /** Repeating an answer with its id is harmless. */
  requestId?: string;
}

export interface ConfirmationFilter {
  project?: string;
  /** The ended ones, each with its answer, in place of the open ones. */
  settled?: boolean;
  since?: Date;
  limit?: number;
}

function messagesOf(page: { messages: pb.Message[] }): Message[] {
  return page.messages.map((message) => readMessage(message));
}

export class Mail extends Sessions {
  /** A message's present record. A pure read. */
  async message(id: MessageOrId): Promise<Message> {
    return readMessage((await this.unary(methods.getMessage, { messageId: idOf(id) })).message);
  }

  /** The delivery states that a message has been in, oldest first. A pure read. */
  async trail(id: MessageOrId): Promise<Stage[]> {
    const { trail } = await this.unary(methods.getMessage, { messageId: idOf(id) });
    if (!trail.length) throw tooOld("trails");
    return trail.map((stage) => read(pb.StageSchema, stage));
  }

  /** A session's unread mail, oldest first. A pure read. */
  async peek(session: string, { limit }: { limit?: number } = {}): Promise<Listing<Message>> {
    return this.list(methods.peek, { session: this.qualify(session) }, messagesOf, limit);
  }

  /**
   * Consumes and gives what `peek` lists, except requests. If it is cut off part of the way, it
   * gives what it has consumed, with `errors`.
   */
  async consumeInbox(
    session: string,
    { limit }: { limit?: number } = {},
  ): Promise<Listing<Message>> {
    const messages: Message[] = [];
    for (let pageSize; (pageSize = nextPageSize(messages.length, limit));) {
      const request = { session: this.qualify(session), pageSize };
      try {
        const page = await this.unary(methods.consumeInbox, request, { once: true });
        if (!page.messages.length) break;
        messages.push(...messagesOf(page));
      } catch (error) {
        if (!(messages.length && error instanceof TurnwireError)) throw error;
        return listing(messages, [`${error.reason}: ${error.message}`]);
      }
    }
    return listing(messages);
  }

  /** Ends the turn whose token this client has, with this reply. */
  async complete(body?: Body): Promise<TurnRecord> {
    const request = { state: pb.TurnState.COMPLETED, body: encodeReply(body) };
    return read(pb.TurnSchema, (await this.call("endTurn", request)).turn);
  }

  /** Messages whose every attempt was lost. A pure read. */
  async deadLetters(
    project?: string,
    { limit }: { limit?: number } = {},
  ): Promise<Listing<Message>> {
    const request = { project: project || this.project };
    return this.list(methods.listDeadLetters, request, messagesOf, limit);
  }

  /** Sends a copy of a dead letter, once. */
  async resend(id: MessageOrId): Promise<Message> {
    return readMessage((await this.unary(methods.resend, { messageId: idOf(id) })).message);
  }

  /** The open confirmations, or those of a session and its descendants. A pure read. */
  confirmations(filter: ConfirmationFilter): Promise<Listing<Confirmation>>;
  confirmations(under?: string, filter?: ConfirmationFilter): Promise<Listing<Confirmation>>;
  async confirmations(
    first?: string | ConfirmationFilter,
    second: ConfirmationFilter = {},
  ): Promise<Listing<Confirmation>> {
    const [under, filter] =
      first && typeof first === "object" ? [undefined, first] : [first, second];
    const { project, settled, limit } = filter;
    const since = toTimestamp("since", filter.since);
    if (settled || since) await this.require("history", "filters on confirmations");
    return this.list(
      listConfirmations,
      { under: this.qualify(under), project, settled, since },
      (page) => page.confirmations.map((each) => read<Confirmation>(pb.ConfirmationSchema, each)),
      limit,
    );
  }

  /** A confirmation, open or ended. A pure read. */
  async confirmation(id: MessageOrId): Promise<Confirmation> {
    const { confirmation } = await this.unary(getConfirmation, { confirmationId: idOf(id) });
    return read(pb.ConfirmationSchema, confirmation);
  }

  /** Answers a confirmation, as an approver. */
  async answer(id: MessageOrId, options: AnswerOptions): Promise<Confirmation> {
    const { approve, text, option, onBehalfOf } = options;
    // The string "no" is truthy.
    if (typeof approve !== "boolean")
      throw new TypeError(`approve is true or false, not ${approve}`);
    if (onBehalfOf) await this.require("history", "onBehalfOf");
    const { confirmation } = await this.call("answer", {
      confirmationId: idOf(id),
      approve,
      text,
      option,
      session: this.qualify(options.session),
      generation: toBigInt("generation", options.generation),
      onBehalfOf,
      requestId: options.requestId || newId(),
    });
    return read(pb.ConfirmationSchema, confirmation);
  }
}
