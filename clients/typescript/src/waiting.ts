/** Waits for replies. The server takes the ids of one project in a call, so this joins several. */

import { projectOf } from "./arguments.js";
import { invalid, refusedAs } from "./errors.js";
import * as pb from "./gen/index.js";
import type { Message } from "./records/mail.js";
import { readMessage } from "./records/read.js";
import type { Wire } from "./wire/wire.js";

interface Wanted {
  turnToken: string | undefined;
  messageIds: string[];
  count: number | undefined;
}

/** The messages, with the bodies that did not fit in their response. */
export async function whole(
  wire: Wire,
  messages: pb.Message[],
  truncatedIds: string[],
  signal: AbortSignal | undefined,
): Promise<Message[]> {
  const fetched = new Map<string, pb.Message | undefined>();
  for (const id of truncatedIds) fetched.set(id, await fetchMessage(wire, id, signal));
  return messages.map((message) => readMessage(fetched.get(message.id) ?? message));
}

/** The replies so far, in the order of `messageIds`, once `count` (or all) have come. */
export async function waitForReplies(
  wire: Wire,
  wanted: Wanted,
  signal: AbortSignal | undefined,
): Promise<Message[]> {
  const ids = [...new Set(wanted.messageIds)];
  const projects = [...Map.groupBy(ids, projectOf).values()];
  if (projects.length <= 1) return waitInProject(wire, wanted, signal);
  const needed = wanted.count ?? ids.length;
  if (needed > ids.length) {
    throw invalid("count", `count is more than the ${ids.length} requests that were given`);
  }

  const replies = new Map<string | undefined, Message>();
  const waits = new Map<string[], Promise<void>>();
  const enough = new AbortController();
  const untilEnough = signal ? AbortSignal.any([signal, enough.signal]) : enough.signal;
  async function gather(messageIds: string[], count: number, signal: AbortSignal | undefined) {
    const found = await waitInProject(wire, { ...wanted, messageIds, count }, signal);
    for (const reply of found) replies.set(reply.inReplyTo, reply);
  }
  try {
    while (replies.size < needed) {
      for (const own of projects.filter((each) => !waits.has(each))) {
        const left = own.filter((id) => !replies.has(id));
        if (!left.length) continue;
        // The project must give this many, even if every other request ends.
        const share = Math.max(1, left.length - (ids.length - needed));
        waits.set(
          own,
          gather(left, share, untilEnough).then(() => void waits.delete(own)),
        );
      }
      await Promise.race(waits.values());
    }
  } finally {
    enough.abort();
  }

  // A project that has not answered yet may only have been slower, and have replies too.
  for (const own of projects.filter((each) => !each.some((id) => replies.has(id)))) {
    try {
      const requests = await Promise.all(own.map((id) => fetchMessage(wire, id, signal)));
      if (requests.some((request) => request?.outcome)) await gather(own, 1, signal);
    } catch (error) {
      if (!refusedAs(error, "PERMISSION_DENIED")) throw error; // A token may wait without reading.
    }
  }
  return ids.flatMap((id) => replies.get(id) ?? []);
}

async function waitInProject(wire: Wire, wanted: Wanted, signal: AbortSignal | undefined) {
  const ended = await wire.response.call("wait", wanted, { patient: true, signal });
  return whole(wire, ended.replies, ended.truncatedIds, signal);
}

async function fetchMessage(wire: Wire, messageId: string, signal: AbortSignal | undefined) {
  const { getMessage } = pb.MailService.method;
  return (await wire.connection.unary(getMessage, { messageId }, { patient: true, signal }))
    .message;
}
