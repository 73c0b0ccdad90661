/** Makes a piece of output of what a turn records, and fits it to the server's limit. */

import { create, type MessageInitShape } from "@bufbuild/protobuf";

import { list, toBigInt } from "../arguments.js";
import { encodeState } from "../bodies.js";
import { invalid, TurnwireError } from "../errors.js";
import * as pb from "../gen/index.js";
import type { Recordable } from "../records/history.js";
import { fromWord } from "../records/words.js";

type Content = NonNullable<MessageInitShape<typeof pb.PieceSchema>["content"]>;

export function speech(kind: "text" | "thought", text = ""): pb.Piece {
  if (typeof text !== "string") throw invalid("text", `text is a string, not this ${typeof text}`);
  return create(pb.PieceSchema, { content: { case: kind, value: text } });
}

export function pieceOf(item: Recordable): pb.Piece {
  // A copy, since the piece is sent later, and the handler may change bytes in place.
  return structuredClone(create(pb.PieceSchema, { content: contentOf(item) }));
}

function contentOf(item: Recordable): Content {
  if (typeof item === "object" && item && Object.keys(item).length === 1) {
    if ("toolCall" in item) {
      return { case: "toolCall", value: { ...item.toolCall, input: bodyOf(item.toolCall.input) } };
    }
    if ("toolResult" in item) return { case: "toolResult", value: { ...item.toolResult } };
    if ("artifact" in item) {
      return { case: "artifact", value: { ...item.artifact, body: bodyOf(item.artifact.body) } };
    }
    if ("plan" in item) {
      const items = list("items", item.plan.items).map(({ text, status = "pending" }) => ({
        text,
        status: fromWord("status", pb.PlanStatus, status),
      }));
      return { case: "plan", value: { items } };
    }
    if ("usage" in item) {
      const { usage } = item;
      const { cost = 0, model } = usage;
      if (!(Number.isFinite(cost) && cost >= 0)) {
        throw invalid("cost", `cost must be finite and at least 0, not ${cost}`);
      }
      const value = {
        inputTokens: toBigInt("inputTokens", usage.inputTokens),
        outputTokens: toBigInt("outputTokens", usage.outputTokens),
        cacheReadTokens: toBigInt("cacheReadTokens", usage.cacheReadTokens),
        cacheWriteTokens: toBigInt("cacheWriteTokens", usage.cacheWriteTokens),
        cost,
        model,
      };
      return { case: "usage", value };
    }
  }
  throw new TypeError("record takes one of toolCall, toolResult, plan, usage and artifact");
}

function bodyOf(value: unknown): pb.Body | undefined {
  return value === undefined ? undefined : encodeState(value);
}

/**
 * Shortens a piece's longest strings until their sum is within the limit, and marks it cut. Text
 * and artifacts are refused instead, since half of either would pass for the whole.
 */
export function fit(piece: pb.Piece, limit: number): void {
  const found = [...contents(piece)].sort((a, b) => a.size - b.size);
  const size = found.reduce((sum, each) => sum + each.size, 0);
  if (size <= limit) return;
  if (piece.content.case === "text" || piece.content.case === "artifact") {
    throw new TurnwireError(
      "LIMIT_EXCEEDED",
      `the bytes of the output would be ${size}, and the limit body_bytes is ${limit}`,
      { limit: "body_bytes", value: String(limit) },
    );
  }
  piece.cut = true;
  for (const [index, { owner, name }] of found.entries()) {
    const value = owner[name] as string | Uint8Array;
    const kept = Buffer.from(value).subarray(0, Math.floor(limit / (found.length - index)));
    limit -= kept.length;
    // As a stream, the decoder leaves out a character that has been split.
    const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
    owner[name] = typeof value === "string" ? decoder.decode(kept, { stream: true }) : kept;
  }
}

type Fields = Record<string, unknown>;

/** Every string and bytes field at any depth. */
function* contents(message: object): Generator<{ owner: Fields; name: string; size: number }> {
  for (const [name, value] of Object.entries(message)) {
    if (name === "$typeName" || name === "case") continue;
    if (typeof value === "string" || value instanceof Uint8Array) {
      yield { owner: message as Fields, name, size: Buffer.byteLength(value) };
    } else if (typeof value === "object" && value) yield* contents(value);
  }
}
