/** Transcripts, usage, saved state and past requests. */

import { create } from "@bufbuild/protobuf";

import { nextPageSize } from "../arguments.js";
import { type Content, decodeBody } from "../bodies.js";
import { invalid } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Entry, Usage, UsageTotal } from "../records/history.js";
import type { Message } from "../records/mail.js";
import { read, readMessage } from "../records/read.js";
import { fromWord, type Outcome } from "../records/words.js";
import { toTimestamp } from "../times.js";
import { type Listing, listing } from "./base.js";
import { Operations } from "./operations.js";

const methods = pb.HistoryService.method;

/** A page of entries. `more` says that others lie beyond it, in the direction of the read. */
export type Transcript = Listing<Entry> & { readonly more: boolean };

export interface TranscriptOptions {
  /** Its descendants in its project too. */
  tree?: boolean;
  after?: string;
  before?: string;
  /** The latest so many. */
  last?: number;
  limit?: number;
}

export interface RequestFilter {
  session?: string;
  /** A session, or `@token`. */
  sender?: string;
  outcome?: Outcome | "open";
  since?: Date;
  project?: string;
  newestFirst?: boolean;
  limit?: number;
  pageToken?: string;
}

export class History extends Operations {
  /**
   * A page of entries, oldest first: the first page, or the one next to `after` or else `before`.
   * With neither `last` nor `limit`, it has at most 1,000 entries. A pure read.
   */
  async transcript(session: string, options: TranscriptOptions = {}): Promise<Transcript> {
    const { tree, after, before, last, limit } = options;
    if (last !== undefined && !(Number.isInteger(last) && last >= 0)) {
      throw invalid("last", `last must be a whole number of at least 0, not ${last}`);
    }
    const fromEnd = last !== undefined || Boolean(before && !after);
    const request = { session: this.qualify(session), tree, after, before, fromEnd };
    const wanted = Math.min(last ?? Infinity, limit ?? Infinity);
    const entries: Entry[] = [];
    let page = create(pb.GetTranscriptResponseSchema);
    for (let pageSize; (pageSize = nextPageSize(entries.length, wanted));) {
      page = await this.unary(methods.getTranscript, { ...request, pageSize });
      const found = page.entries.map((entry) => read<Entry>(pb.EntrySchema, entry));
      entries.splice(fromEnd ? 0 : entries.length, 0, ...found);
      if (!page.more || (last === undefined && limit === undefined)) break;
      if (fromEnd) request.before = entries[0]!.position;
      else request.after = entries.at(-1)!.position;
    }
    const more = { value: page.more };
    return Object.defineProperty(listing(entries, page.errors), "more", more) as Transcript;
  }

  /** The tokens and cost that a session or a tree has recorded, summed. A pure read. */
  async usage(session: string, { tree }: { tree?: boolean } = {}): Promise<UsageTotal> {
    const response = await this.unary(methods.getUsage, { session: this.qualify(session), tree });
    const usageOf = (usage = create(pb.UsageSchema)) => read<Usage>(pb.UsageSchema, usage);
    const shares = Object.entries(response.bySession).map(([name, its]) => [name, usageOf(its)]);
    const { total, errors } = response;
    return { ...usageOf(total), bySession: Object.fromEntries(shares), errors };
  }

  /** The saved state, as the next turn would find it. A pure read. */
  async state<State = Content>(session: string): Promise<State | undefined> {
    const { state } = await this.unary(methods.getState, { session: this.qualify(session) });
    return decodeBody(state) as State | undefined;
  }

  /** Open and ended requests, oldest first. A pure read. */
  async requests(filter: RequestFilter = {}): Promise<Listing<Message>> {
    const { sender, outcome, project, newestFirst, pageToken } = filter;
    const openOnly = outcome === "open";
    const request = {
      project,
      session: this.qualify(filter.session),
      sender: sender?.startsWith("@") ? sender : this.qualify(sender),
      outcome: outcome === undefined || openOnly ? 0 : fromWord("outcome", pb.Outcome, outcome),
      openOnly,
      since: toTimestamp("since", filter.since),
      newestFirst,
      pageToken,
    };
    const itemsOf = (page: pb.ListRequestsResponse) => page.requests.map((it) => readMessage(it));
    return this.list(methods.listRequests, request, itemsOf, filter.limit);
  }
}
