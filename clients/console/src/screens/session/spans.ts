/** The stretches of time in a transcript: turns, and what each session waited for. */
import { type Entry, EntryKind, Kind, Mode, Outcome, TurnState } from "../../api/protos.ts";
import { millis, shortName, word } from "../../text/format.ts";

export interface Span {
  session: string;
  kind: "turn" | "queue" | "person" | "session";
  label: string;
  start: number;
  /** Unset while it lasts. */
  end?: number;
  outcome?: string;
  messageId: string;
}

export const marksTime = (entry: Entry) => entry.kind < EntryKind.TEXT;

export function spans(entries: Entry[]): Span[] {
  const found = new Map<string, Span>();
  for (const entry of entries) {
    const { session, detail, messageId } = entry;
    const at = millis(entry.at);
    const begin = (kind: Span["kind"], id: string, label: string, start = at) =>
      found.set(`${session} ${kind} ${id}`, {
        session,
        kind,
        label,
        start,
        messageId: kind === "turn" ? messageId : id,
      });
    const end = (kind: Span["kind"], id: string, outcome?: string) => {
      const span = found.get(`${session} ${kind} ${id}`);
      if (span && span.end === undefined) Object.assign(span, { end: at, outcome });
    };
    switch (detail.case) {
      case "request":
        // No entry says when a steer joined its turn.
        if (detail.value.mode !== Mode.STEER) begin("queue", detail.value.id, "In the queue");
        break;
      case "reply":
        end("queue", messageId);
        break;
      case "turn": {
        const { id, epoch, startedAt, endedAt, state } = detail.value;
        end("queue", messageId);
        begin("turn", id, `Turn ${epoch}`, millis(startedAt));
        if (endedAt) end("turn", id, word(TurnState, state));
        break;
      }
      case "confirmation":
        begin("person", detail.value.id, "Waits for an approval");
        break;
      case "question":
        begin("person", detail.value.id, "Waits for an answer");
        break;
      case "answer":
        end("person", detail.value.id, word(Outcome, detail.value.outcome));
        break;
      case "mail": {
        const { id, kind, sender, to, inReplyTo, outcome } = detail.value;
        if (inReplyTo) end("session", inReplyTo, word(Outcome, outcome));
        else if (kind === Kind.REPLY_REQUIRED && sender === session) {
          begin(
            "session",
            id,
            `Waits for ${to === session ? "a job or an alarm" : shortName(to, session)}`,
          );
        }
      }
    }
  }
  return [...found.values()];
}

/** Puts spans on as few lines as they fit on without overlapping. */
export function pack(all: Span[]): Span[][] {
  const lines: Span[][] = [];
  for (const span of all.toSorted((a, b) => a.start - b.start)) {
    const line = lines.find((each) => (each.at(-1)?.end ?? Infinity) <= span.start);
    if (line) line.push(span);
    else lines.push([span]);
  }
  return lines;
}
