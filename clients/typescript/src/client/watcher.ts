/** Follows a project's events, resuming after the last one seen. */

import { TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Event } from "../records/events.js";
import { read } from "../records/read.js";
import type { Connection } from "../wire/connection.js";
import { Outage } from "../wire/outage.js";

export async function* watch(
  connection: Connection,
  request: { session: string; project: string; after: bigint | undefined },
  signal: AbortSignal,
): AsyncGenerator<Event, void> {
  let outage = new Outage();
  for (;;) {
    try {
      for await (const frame of connection.responses(
        pb.EventService.method.watch,
        request,
        signal,
      )) {
        outage = new Outage();
        for (const event of frame.events) {
          request.after = event.sequence;
          yield { ...read<Event>(pb.EventSchema, event), kind: event.event.case };
        }
      }
      throw new TurnwireError("UNAVAILABLE", "the server ended the stream");
    } catch (error) {
      if (outage.ends(error, connection, true)) throw error;
    }
    await connection.pause(outage.failures, signal);
  }
}
