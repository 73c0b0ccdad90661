/** Enums, as the lower-case words that Python and `--json` use. */

import { invalid } from "../errors.js";
import type * as pb from "../gen/index.js";

type Word<Enum> = Lowercase<Exclude<keyof Enum & string, "UNSPECIFIED">>;

export type DeliveryState = Word<typeof pb.DeliveryState>;
export type EntryKind = Word<typeof pb.EntryKind>;
export type HoldAction = Word<typeof pb.HoldAction>;
export type ItemKind = Word<typeof pb.ItemKind>;
export type Kind = Word<typeof pb.Kind>;
export type Mode = Word<typeof pb.Mode>;
export type Origin = Word<typeof pb.Origin>;
export type Outcome = Word<typeof pb.Outcome>;
export type PlanStatus = Word<typeof pb.PlanStatus>;
export type ReportKind = Word<typeof pb.ReportKind>;
export type Role = Word<typeof pb.Role>;
export type SessionStatus = Word<typeof pb.SessionStatus>;
export type Topic = Word<typeof pb.Topic>;
export type Trigger = Word<typeof pb.Trigger>;
export type TurnState = Word<typeof pb.TurnState>;

export function fromWord(field: string, values: Record<number, string>, word: string): number {
  const words = Object.entries(values).filter(([number]) => Number(number) > 0);
  const found = words.find(([, name]) => name.toLowerCase() === word);
  if (found) return Number(found[0]);
  const choices = words.map(([, name]) => name.toLowerCase()).join(", ");
  throw invalid(field, `${field} is one of ${choices}, not ${JSON.stringify(word)}`);
}
