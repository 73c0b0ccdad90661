/** Follows a stream of events or entries, resuming after the last one seen. */

import type { DescMessage, MessageInitShape, MessageShape } from "@bufbuild/protobuf";

import { tooOld, TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Event } from "../records/events.js";
import type { Entry } from "../records/history.js";
import { read } from "../records/read.js";
import type { Connection, Method } from "../wire/connection.js";
import { Outage } from "../wire/outage.js";

export async function* watch(
  connection: Connection,
  request: pb.WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<Event, void> {
  for await (const frame of frames(connection, pb.EventService.method.watch, request, signal)) {
    for (const event of frame.events) {
      if (!request.all) request.after = event.sequence;
      else if (event.project) request.afterByProject[event.project] = event.sequence;
      // A 0.1.0 server has taken it for a watch of one project.
      else throw tooOld("watching every project");
      yield { ...read<Event>(pb.EventSchema, event), kind: event.event.case };
    }
  }
}

export async function* follow(
  connection: Connection,
  request: pb.FollowTranscriptRequest | pb.StreamReplyRequest,
  signal: AbortSignal,
): AsyncGenerator<Entry, void> {
  const { followTranscript, streamReply } = pb.HistoryService.method;
  const source =
    "messageId" in request
      ? frames(connection, streamReply, request, signal)
      : frames(connection, followTranscript, request, signal);
  for await (const frame of source) {
    for (const entry of frame.entries) {
      request.after = entry.position;
      yield read<Entry>(pb.EntrySchema, entry);
    }
    if ("done" in frame && frame.done) return;
  }
}

/** Outlasts any outage. Each attempt sends the request as the caller has left it. */
async function* frames<I extends DescMessage, O extends DescMessage>(
  connection: Connection,
  method: Method<I, O>,
  request: MessageInitShape<I>,
  signal: AbortSignal,
): AsyncGenerator<MessageShape<O>, void> {
  let outage = new Outage();
  for (;;) {
    try {
      for await (const frame of connection.responses(method, request, signal)) {
        outage = new Outage();
        yield frame;
      }
      throw new TurnwireError("UNAVAILABLE", "the server ended the stream");
    } catch (error) {
      if (outage.ends(error, connection, true)) throw error;
    }
    await connection.pause(outage.failures, signal);
  }
}
