/** Turns a proto into the plain record with the same field names. */

import {
  type DescEnum,
  type DescField,
  type DescMessage,
  fromBinary,
  type MessageShape,
} from "@bufbuild/protobuf";
import { DurationSchema, timestampDate, TimestampSchema } from "@bufbuild/protobuf/wkt";

import { asText, type Content, decodeBody } from "../bodies.js";
import * as pb from "../gen/index.js";
import { fromDuration } from "../times.js";
import type { Message } from "./mail.js";

/**
 * Counters become numbers, times `Date`s, durations seconds, and enums words. An empty string
 * becomes `undefined`, unless it is a `text`.
 */
export function read<Record, Schema extends DescMessage = DescMessage>(
  schema: Schema,
  proto: MessageShape<Schema> | undefined,
): Record {
  const source = proto as { [name: string]: any };
  const record: { [name: string]: unknown } = {};
  for (const field of schema.fields) {
    const name = field.localName;
    const choice = field.oneof && source[field.oneof.localName];
    const value = choice ? (choice.case === name ? choice.value : undefined) : source[name];
    record[name] =
      field.fieldKind === "list"
        ? value.map((item: unknown) => convert(field, item))
        : field.fieldKind === "map"
          ? value
          : value === "" && name !== "text"
            ? undefined
            : convert(field, value);
  }
  return record as Record;
}

/** A receipt has no body on the wire, so its sender supplies it. */
export function readMessage(proto: pb.Message | undefined, sent?: pb.Body): Message {
  const message = read<{ -readonly [Name in keyof Message]: Message[Name] }>(
    pb.MessageSchema,
    proto,
  );
  const body = decodeBody(sent) ?? (proto?.body?.content.case ? message.body : "");
  message.body = body;
  message.text = asText(body);
  message.age ??= ageOf(message.enqueuedAt, message.deliveredAt);
  return message;
}

/** Messages that came as columns. For receipts, `sent` gives the bodies in order. */
export function readRun(run: pb.Run, sent?: Iterator<Content, undefined>): Message[] {
  // An object that was filled key by key is slow to copy, and its copy is not.
  const shared = { ...readMessage(run.shared) };
  if (!run.ids.length) {
    const body = sent?.next().value;
    return [body === undefined ? shared : { ...shared, body, text: asText(body) }];
  }
  return run.ids.map((id, index) => {
    const stored = run.bodies[index];
    const body = stored ? decodeBody(fromBinary(pb.BodySchema, stored)) : sent?.next().value;
    const enqueuedAt = new Date(Math.round(run.enqueuedAt[index]! * 1000));
    return {
      ...shared,
      id,
      sender: run.senders[index]!,
      to: run.to[index]!,
      sequence: Number(run.sequences[index]),
      body: body === undefined ? "" : body,
      text: body === undefined ? "" : asText(body),
      enqueuedAt,
      age: run.shared?.age ? shared.age : ageOf(enqueuedAt, shared.deliveredAt),
      copies: [...shared.copies],
    };
  });
}

function ageOf(enqueuedAt: Date | undefined, deliveredAt: Date | undefined): number {
  const until = deliveredAt?.getTime() ?? Date.now();
  return Math.max(0, until - (enqueuedAt?.getTime() ?? until)) / 1000;
}

function convert(field: DescField, value: any): unknown {
  if (value === undefined) return undefined;
  if (field.enum) return word(field.enum, value);
  switch (field.message?.typeName) {
    case undefined:
      return typeof value === "bigint" ? Number(value) : value;
    case TimestampSchema.typeName:
      return timestampDate(value);
    case DurationSchema.typeName:
      return fromDuration(value);
    case pb.BodySchema.typeName:
      return decodeBody(value);
    case pb.MessageSchema.typeName:
      return readMessage(value);
    default:
      return read(field.message!, value);
  }
}

/** A value that is newer than this client reads as unset. */
function word(values: DescEnum, number: number): string | undefined {
  return number ? values.value[number]?.localName.toLowerCase() : undefined;
}
