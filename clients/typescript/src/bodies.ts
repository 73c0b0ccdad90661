import { create, isMessage, type JsonValue } from "@bufbuild/protobuf";
import { type Any, AnySchema } from "@bufbuild/protobuf/wkt";

import { invalid } from "./errors.js";
import * as pb from "./gen/index.js";

/** Text, bytes, a protobuf message packed with `anyPack`, or an object or array to send as JSON. */
export type Body = string | Uint8Array | Any | object;

/** What a body, saved state or a step's result is read as. */
export type Content = string | Uint8Array | Any | JsonValue;

const UTF8 = new TextDecoder();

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
  if (typeof body === "object" && body !== null && !isMessage(body)) return encodeValue(body);
  throw new TypeError(
    "a body is a string, a Uint8Array, an object, an array or a message packed with anyPack, " +
      `not this ${isMessage(body) ? body.$typeName : body === null ? "null" : typeof body}`,
  );
}

/** Refuses whatever JSON would not carry whole. `check` sees each object in the value. */
export function encodeValue(value: unknown, check?: (part: object) => void): pb.Body {
  if (isOwnBody(value)) return encodeBody(value);
  const json = JSON.stringify(value, (key, part: unknown) => {
    const isObject = typeof part === "object" && part !== null;
    const type = Object.prototype.toString.call(part).slice("[object ".length, -1);
    const isLost = isObject
      ? type !== "Object" && type !== "Array"
      : ["function", "symbol", "bigint"].includes(typeof part) ||
        (typeof part === "number" && !Number.isFinite(part));
    if (isLost) {
      const what = typeof part === "number" ? part : `of the type ${type}`;
      throw new TypeError(`${key ? JSON.stringify(key) : "it"} is ${what}, which JSON cannot hold`);
    }
    if (isObject) check?.(part);
    return part;
  });
  return create(pb.BodySchema, { content: { case: "json", value: json } });
}

function isOwnBody(value: unknown): value is Body {
  return typeof value === "string" || value instanceof Uint8Array || isMessage(value);
}

export function encodeReply(body: Body | null | void): pb.Body | undefined {
  return body === undefined || body === null ? undefined : encodeBody(body);
}

export function encodeState(state: unknown): pb.Body {
  if (isOwnBody(state)) return encodeBody(state);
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
  if (content instanceof Uint8Array) return UTF8.decode(content);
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
