/** Reading the questions that turns ask, and responding to them. */

import { idOf, type MessageOrId } from "../arguments.js";
import * as pb from "../gen/index.js";
import type { Question } from "../records/history.js";
import { read } from "../records/read.js";
import { toTimestamp } from "../times.js";
import { newId } from "../wire/wire.js";
import type { Listing } from "./base.js";
import { type ConfirmationFilter, Mail } from "./mail.js";

const { getQuestion, listQuestions } = pb.QuestionService.method;

export interface QuestionFilter extends ConfirmationFilter {
  /** Only those that were asked in the work of this request. */
  request?: MessageOrId;
}

export interface RespondOptions {
  /** Required if the question has no options. */
  text?: string;
  option?: string;
  /** The person behind this token. */
  onBehalfOf?: string;
  /** Repeating a response with the same id is harmless. */
  requestId?: string;
}

export class Questions extends Mail {
  /** The open questions, or those of a session and its descendants. A pure read. */
  questions(filter: QuestionFilter): Promise<Listing<Question>>;
  questions(under?: string, filter?: QuestionFilter): Promise<Listing<Question>>;
  async questions(
    first?: string | QuestionFilter,
    second: QuestionFilter = {},
  ): Promise<Listing<Question>> {
    const [under, filter] =
      first && typeof first === "object" ? [undefined, first] : [first, second];
    const { project, settled, request, limit } = filter;
    const since = toTimestamp("since", filter.since);
    const messageId = request === undefined ? undefined : idOf(request);
    await this.require("steps", "questions");
    return this.list(
      listQuestions,
      { under: this.qualify(under), project, settled, since, messageId },
      (page) => page.questions.map((each) => read<Question>(pb.QuestionSchema, each)),
      limit,
    );
  }

  /** A question, open or ended. A pure read. */
  async question(id: MessageOrId): Promise<Question> {
    const request = { questionId: idOf(id) };
    await this.require("steps", "questions");
    return read(pb.QuestionSchema, (await this.unary(getQuestion, request)).question);
  }

  /** Responds to a question, as an approver or as the token whose request began the work. */
  async respond(id: MessageOrId, options: RespondOptions): Promise<Question> {
    if (typeof options !== "object") {
      throw new TypeError(`respond takes { text } or { option }, not this ${typeof options}`);
    }
    const { text, option, onBehalfOf } = options;
    const requestId = options.requestId || newId();
    const request = { questionId: idOf(id), text, option, onBehalfOf, requestId };
    await this.require("steps", "questions");
    return read(pb.QuestionSchema, (await this.call("respond", request)).question);
  }
}
