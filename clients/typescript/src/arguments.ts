/** Checks of what the types promise, for callers in plain JavaScript, and ids. */

import { invalid } from "./errors.js";
import type { Message } from "./records/mail.js";

export type MessageOrId = Pick<Message, "id"> | string;

export function idOf(message: MessageOrId): string {
  const id = typeof message === "string" ? message : message?.id;
  if (typeof id === "string") return id;
  throw new TypeError(`expected an id, a message or a confirmation, not this ${typeof message}`);
}

export function projectOf(id: string): string {
  return id.slice(0, Math.max(0, id.lastIndexOf(":")));
}

/** A bare string would pass for a list of its letters. */
export function list<T>(field: string, values: Iterable<T> = []): T[] {
  if (typeof values === "string") throw new TypeError(`${field} is a list, not a string`);
  return [...values];
}

/** A set where none differs from unset. */
export function permissionSet(permissions: Iterable<string> | undefined) {
  return permissions === undefined ? undefined : { names: list("permissions", permissions) };
}

const UINT32_MAX = 2 ** 32 - 1;

export function positive(field: string, value: number | undefined): number | undefined {
  if (value === undefined || (Number.isInteger(value) && value >= 1 && value <= UINT32_MAX))
    return value;
  throw invalid(field, `${field} must be a whole number from 1 to ${UINT32_MAX}, not ${value}`);
}

const PAGE_SIZE = 1000;

/** 0 once the limit is reached. */
export function nextPageSize(taken: number, limit = Infinity): number {
  if (limit !== Infinity && !(Number.isInteger(limit) && limit >= 0)) {
    throw invalid("limit", `limit must be a whole number of at least 0, not ${limit}`);
  }
  return Math.max(0, Math.min(PAGE_SIZE, limit - taken));
}

export function someOf(ids: Iterable<MessageOrId>, count: number | undefined) {
  return { messageIds: list("ids", ids).map(idOf), count: positive("count", count) };
}

export function toBigInt(field: string, value: number | undefined): bigint | undefined {
  if (value === undefined) return undefined;
  if (Number.isSafeInteger(Number(value)) && value >= 0) return BigInt(value);
  throw invalid(field, `${field} must be a whole number from 0 to 2 ** 53 - 1, not ${value}`);
}
