import { create, isMessage, type JsonValue } from "@bufbuild/protobuf";
import { type Any, AnySchema } from "@bufbuild/protobuf/wkt";

import { invalid } from "./errors.js";
import * as pb from "./gen/index.js";

/** Text, bytes, or a protobuf message packed with `anyPack`. */
export type Body = string | Uint8Array | Any;

/** What a body is read as. Saved state may also be any JSON value. */
export type Content = Body | JsonValue;

export function encodeBody(body: Body): pb.Body {
  if (typeof body === "string") {
    if (!body.isWellFormed()) throw invalid("body", "the text is not valid Unicode");
    return create(pb.BodySchema, { content: { case: "text", value: body } });
  }
  if (body instanceof Uint8Array) {
    return create(pb.BodySchema, { content: { case: "data", value: body } });
  }
  if (isMessage(body, AnySchema)) {
    return create(pb.BodySchema, { content: { case: "message", value: body } });
  }
  throw new TypeError(
    `a body is a string, a Uint8Array or a message packed with anyPack, not this ${typeof body}`,
  );
}

export function encodeReply(body: Body | null | void): pb.Body | undefined {
  return body === undefined || body === null ? undefined : encodeBody(body);
}

export function encodeState(state: unknown): pb.Body {
  if (typeof state === "string" || state instanceof Uint8Array || isMessage(state)) {
    return encodeBody(state as Body);
  }
  const value = JSON.stringify(state ?? null, refuseLosses);
  return create(pb.BodySchema, { content: { case: "json", value } });
}

export function decodeBody(body: pb.Body | undefined): Content | undefined {
  if (body?.content.case !== "json") return body?.content.value;
  try {
    return JSON.parse(body.content.value);
  } catch {
    return body.content.value; // One sender's mistake must not make a whole mailbox unreadable.
  }
}

export function asText(content: Content): string {
  if (typeof content === "string") return content;
  if (content instanceof Uint8Array) return new TextDecoder().decode(content);
  return isMessage(content, AnySchema) ? content.typeUrl : JSON.stringify(content);
}

/** JSON.stringify would write these as `{}` or `null`, and the next turn would find them gone. */
function refuseLosses(key: string, value: unknown): unknown {
  const lost =
    value instanceof Map ||
    value instanceof Set ||
    (typeof value === "number" && !Number.isFinite(value));
  if (lost) throw new TypeError(`the saved state cannot be JSON: "${key}" is ${value}`);
  return value;
}
