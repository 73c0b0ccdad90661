/** Follows a stream of events or entries, resuming after the last one seen. */

import { tooOld, TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Event } from "../records/events.js";
import type { Entry } from "../records/history.js";
import { read } from "../records/read.js";
import type { Connection } from "../wire/connection.js";
import { Outage } from "../wire/outage.js";
import type { Wire } from "../wire/wire.js";

export async function* watch(
  connection: Connection,
  request: pb.WatchRequest,
  signal: AbortSignal,
): AsyncGenerator<Event, void> {
  const attempt = () => connection.responses(pb.EventService.method.watch, request, signal);
  for await (const frame of frames(connection, attempt, signal)) {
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
  { connection, reading }: Wire,
  request: pb.FollowTranscriptRequest | pb.StreamReplyRequest,
  signal: AbortSignal,
): AsyncGenerator<Entry, void> {
  type Frame = pb.FollowTranscriptResponse | pb.StreamReplyResponse;
  const name = "messageId" in request ? "streamReply" : "followTranscript";
  const { followTranscript, streamReply } = pb.HistoryService.method;
  const alone = (): AsyncIterable<Frame> =>
    "messageId" in request
      ? connection.responses(streamReply, request, signal)
      : connection.responses(followTranscript, request, signal);
  // If the exchange's node cannot reach the project, an RPC can try the other addresses.
  let goesAlone = false;
  async function* attempt(): AsyncGenerator<Frame> {
    const source = goesAlone ? alone() : reading.pull(name, request, signal);
    let isAnswered = false;
    try {
      for await (const frame of source) {
        isAnswered = true;
        yield frame;
      }
    } finally {
      goesAlone = !isAnswered && (goesAlone || reading.isOpen);
    }
  }
  for await (const frame of frames(connection, attempt, signal)) {
    for (const entry of frame.entries) {
      request.after = entry.position;
      yield read<Entry>(pb.EntrySchema, entry);
    }
    if ("done" in frame && frame.done) return;
  }
}

/** Outlasts any outage. Each attempt sends the request as the caller has left it. */
async function* frames<Frame>(
  connection: Connection,
  attempt: () => AsyncIterable<Frame>,
  signal: AbortSignal,
): AsyncGenerator<Frame, void> {
  let outage = new Outage();
  for (;;) {
    try {
      for await (const frame of attempt()) {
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
