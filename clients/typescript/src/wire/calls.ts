/** The calls that an exchange stream carries. */

import type { MessageInitShape } from "@bufbuild/protobuf";

import { TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import { encode } from "./encoding.js";
import type { Outage } from "./outage.js";

type AnyRequest = NonNullable<MessageInitShape<typeof pb.CallSchema>["request"]>;

export type CallName = Exclude<pb.Result["response"]["case"], "refusal" | undefined>;
/** These concern an open call, and mean nothing on a later stream. */
export type Remark = "abandon" | "next";
export type Request<N extends CallName> = Extract<AnyRequest, { case: N }>["value"];
export type Response<N extends CallName> = Extract<pb.Result["response"], { case: N }>["value"];

export interface Call {
  readonly id: number;
  /** It may stay open for ever, and outlasts any outage. */
  readonly patient: boolean;
  /** Calls that share one must be applied in order, also when they are retried. */
  readonly order: string | number;
  /** Whether it gets many results. */
  readonly endless: boolean;
  /** It is one attempt, whose reader does any retry. */
  readonly once?: boolean;
  outage?: Outage;
  /** What to send now, on a first attempt or a later one. */
  encode(): Uint8Array;
  resolve(response: unknown): void;
  reject(error: unknown): void;
}

export const CALL_BYTES = 4 << 20;

/**
 * Encodes a call as a frame of its own. Protobuf merges concatenated messages, so joining those
 * bytes makes a frame of many, and a call that cannot be encoded fails before it joins any.
 */
export function encodeCall(id: number, name: CallName | Remark, value: unknown): Uint8Array {
  const calls = [{ id: BigInt(id), request: { case: name, value } as AnyRequest }];
  const data = encode(pb.ExchangeRequestSchema, { calls });
  if (data.length <= CALL_BYTES) return data;
  throw new TurnwireError(
    "LIMIT_EXCEEDED",
    `this call takes ${data.length} bytes, and frame_bytes is ${CALL_BYTES}: ` +
      "store large content elsewhere and send a reference to it",
    { limit: "frame_bytes", value: String(CALL_BYTES) },
  );
}
