/** Encodes a request, and refuses an argument that the wire cannot carry. */

import { create, type DescMessage, type MessageInitShape, toBinary } from "@bufbuild/protobuf";

import { invalid } from "../errors.js";

// People read these fields and nothing is looked up by them, so a broken character does no harm.
const PROSE = new Set([
  "description",
  "error",
  "note",
  "output",
  "patch",
  "prompt",
  "reason",
  "text",
  "thought",
  "title",
]);

export function encode<Schema extends DescMessage>(
  schema: Schema,
  request: MessageInitShape<Schema>,
): Uint8Array {
  checkText("request", request);
  try {
    return toBinary(schema, create(schema, request));
  } catch (error) {
    const { message } = error as Error;
    throw invalid(/field [\w.]+\.(\w+)/.exec(message)?.[1] ?? "request", message);
  }
}

/** Encoding replaces each lone surrogate, which would make two different keys or names one. */
function checkText(field: string, value: unknown): void {
  if (typeof value === "string") {
    if (value.isWellFormed() || PROSE.has(field)) return;
    throw invalid(field, `${field} is not valid Unicode`);
  }
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return;
  if ("case" in value && "value" in value && field === "content") {
    return checkText(String(value.case), value.value);
  }
  if (Array.isArray(value) || field === "labels" || field === "values") {
    const items = Array.isArray(value) ? value : Object.entries(value);
    for (const item of items) checkText(field, item);
  } else {
    for (const name in value) checkText(name, (value as Record<string, unknown>)[name]);
  }
}
