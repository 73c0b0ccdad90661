import { DeliveryState, type Message, Outcome, SessionStatus } from "../api/protos.ts";
import { word } from "../text/format.ts";

const TONES = {
  good: ["running", "ok", "approved", "answered", "completed", "consumed"],
  busy: ["starting", "claimed", "delivered", "open", "question", "scheduled", "yielded"],
  wait: ["waiting", "queued", "approval", "timed out", "expired", "deferred"],
  held: ["held"],
  bad: ["stopped", "failed", "denied", "dead", "lost"],
};

export const toneOf = (text: string) =>
  Object.entries(TONES).find(([, words]) => words.includes(text))?.[0] ?? "quiet";

export function Badge({ children }: { children: string }) {
  return <span class={`badge ${toneOf(children)}`}>{children}</span>;
}

export const StatusBadge = ({ status }: { status: SessionStatus }) => (
  <Badge>{word(SessionStatus, status)}</Badge>
);

/** How a message ended, or else where it is. */
export function MessageBadge({ message }: { message: Message }) {
  const { outcome, state, replyExpected } = message;
  if (outcome) return <Badge>{word(Outcome, outcome)}</Badge>;
  // A request that a session has yielded on is consumed, but not finished.
  const isTaken = replyExpected && state === DeliveryState.CONSUMED;
  return <Badge>{isTaken ? "open" : word(DeliveryState, state)}</Badge>;
}
