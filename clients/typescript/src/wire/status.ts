/** Reads a refusal from a gRPC status. */

import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";
import { status, type StatusObject } from "@grpc/grpc-js";

import { TurnwireError } from "../errors.js";

// What gRPC itself reports when a connection breaks under a call.
const BROKEN = [status.UNAVAILABLE, status.CANCELLED, status.INTERNAL, status.UNKNOWN];

export function fromStatus({ code, details, metadata }: StatusObject): TurnwireError {
  try {
    const refusal = fromDetails(metadata.get("grpc-status-details-bin")[0] as Buffer | undefined);
    if (refusal) return refusal;
  } catch {
    // A proxy may have cut the details short. The code and the message still say something.
  }
  if (code === status.RESOURCE_EXHAUSTED) return new TurnwireError("LIMIT_EXCEEDED", details);
  return new TurnwireError(BROKEN.includes(code) ? "UNAVAILABLE" : status[code], details);
}

function fromDetails(encoded: Buffer | undefined): TurnwireError | undefined {
  // The field numbers are those of google.rpc.Status, Any and ErrorInfo, in that order.
  for (const detail of field(encoded, 3)) {
    if (!text(detail, 1).endsWith("/google.rpc.ErrorInfo")) continue;
    const [info] = field(detail, 2);
    const entries = field(info, 3).map((entry) => [text(entry, 1), text(entry, 2)]);
    return new TurnwireError(text(info, 1), text(encoded, 2), Object.fromEntries(entries));
  }
  return undefined;
}

function field(message: Uint8Array | undefined, wanted: number): Uint8Array[] {
  const reader = new BinaryReader(message ?? new Uint8Array());
  const values = [];
  while (reader.pos < reader.len) {
    const [number, type] = reader.tag();
    if (number === wanted && type === WireType.LengthDelimited) values.push(reader.bytes());
    else reader.skip(type, number);
  }
  return values;
}

function text(message: Uint8Array | undefined, wanted: number): string {
  return new TextDecoder().decode(field(message, wanted)[0]);
}
