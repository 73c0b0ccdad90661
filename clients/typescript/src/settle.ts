/** Replies to a request that a receiver or a worker holds. */

import { type Body, encodeReply } from "./bodies.js";
import type { Message } from "./records/mail.js";
import { readMessage } from "./records/read.js";
import { newId, type Wire } from "./wire/wire.js";

export interface Settleable {
  /** Settles the request as `ok`, and resolves once that is durable. */
  reply(body?: Body): Promise<Message>;
  /** Settles the request as `failed`. */
  fail(error: string): Promise<Message>;
}

export function settleable(wire: Wire, holder: string, id: string, letGo: () => void): Settleable {
  async function settle(body: Body | undefined, error?: string): Promise<Message> {
    const sent = encodeReply(body);
    const { message } = await wire.response.call("reply", {
      messageId: id,
      body: sent,
      error,
      receiverId: holder,
      requestId: newId(),
    });
    letGo();
    return readMessage(message, sent);
  }
  // On the wire an empty error would mean success.
  return {
    reply: (body) => settle(body),
    fail: (error) => settle(undefined, String(error ?? "") || "failed"),
  };
}
