/** Joins a transcript's entries into what a reader sees as one thing. */
import {
  type Decision,
  type Entry,
  EntryKind,
  type ToolResult,
  TurnState,
  type Usage,
} from "../../api/protos.ts";

export interface Block {
  entry: Entry;
  /** The entry's text, and that of the pieces that continue it. */
  text: string;
  cut: boolean;
  /** For a tool call. */
  result?: ToolResult;
  /** For a confirmation or a question. */
  decision?: Decision;
  /** For a reply: it is what the turn has just said. */
  repeats?: boolean;
  /** For the end of a turn: what the turn spent, if all of it has been loaded. */
  spent?: Usage[];
  /** Its turn has ended. */
  over: boolean;
  /** Its turn was lost, so this output did not count. */
  lost: boolean;
}

export function blocks(entries: Entry[]): Block[] {
  const found: Block[] = [];
  /** By session, since a tree's sessions write at the same time. */
  const latest = new Map<string, Block>();
  const unanswered = new Map<string, Block>();
  const output = new Map<string, Block[]>();
  const spent = new Map<string, Usage[]>();
  let lastSaid = "";

  for (const entry of entries) {
    const { detail, kind, turnId, session } = entry;
    const previous = latest.get(session);
    const isProse = kind === EntryKind.TEXT || kind === EntryKind.THOUGHT;
    const continues =
      isProse &&
      previous?.entry.kind === kind &&
      previous.entry.turnId === turnId &&
      previous.entry.step === entry.step;
    if (continues) {
      previous.text += entry.text;
      previous.cut ||= entry.cut;
      if (kind === EntryKind.TEXT) lastSaid = previous.text;
      continue;
    }
    if (detail.case === "usage") {
      spent.get(turnId)?.push(detail.value);
      latest.delete(session);
      continue;
    }
    if (detail.case === "toolResult" || detail.case === "answer") {
      const key = detail.case === "answer" ? detail.value.id : `${turnId} ${detail.value.id}`;
      const opener = unanswered.get(key);
      if (opener) {
        unanswered.delete(key);
        latest.delete(session);
        opener.cut ||= entry.cut;
        if (detail.case === "answer") opener.decision = detail.value;
        else opener.result = detail.value;
        continue;
      }
    }

    const block: Block = { entry, text: entry.text, cut: entry.cut, over: false, lost: false };
    if (kind === EntryKind.TEXT) lastSaid = entry.text;
    if (detail.case === "toolCall") unanswered.set(`${turnId} ${detail.value.id}`, block);
    if (detail.case === "confirmation" || detail.case === "question")
      unanswered.set(detail.value.id, block);
    if (detail.case === "reply" && detail.value.body?.content.case === "text") {
      block.repeats = detail.value.body.content.value.trim() === lastSaid.trim();
    }
    if (detail.case === "request") lastSaid = "";
    if (kind >= EntryKind.TEXT) {
      const own = output.get(turnId);
      if (own) own.push(block);
      else output.set(turnId, [block]);
    }
    if (detail.case === "turn" && !detail.value.endedAt) spent.set(turnId, []);
    if (detail.case === "turn" && detail.value.endedAt) {
      block.spent = spent.get(turnId);
      const { state, unfinishedSteps } = detail.value;
      for (const each of output.get(turnId) ?? []) {
        const counts = each.entry.step !== "" && !unfinishedSteps.includes(each.entry.step);
        each.over = true;
        each.lost = state === TurnState.LOST && !counts;
      }
    }
    found.push(block);
    latest.set(session, block);
  }
  return found;
}
