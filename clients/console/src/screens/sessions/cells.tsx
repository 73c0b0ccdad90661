/** What a session is doing, and what it has cost. */
import { may } from "../../api/account.ts";
import { api } from "../../api/client.ts";
import { EntryKind, type Session, SessionStatus } from "../../api/protos.ts";
import { inBackground, useQuery } from "../../live/query.ts";
import { queuedSince } from "../../live/sessions.ts";
import { counted, dollars, number } from "../../text/format.ts";
import { excerpt } from "../../text/visible.ts";
import { Age } from "../../ui/Time.tsx";

const CHARS = 120;

/** The latest thing that a running turn said or ran. */
function Latest({ session }: { session: Session }) {
  const request = { session: session.name, fromEnd: true, pageSize: 24 };
  const { data } = useQuery(
    session.turnId,
    (call) => inBackground(() => api.history.getTranscript(request, call)),
    { on: (event) => event.session === session.name, everyMs: 3000, restMs: 1000 },
  );
  const entries = data?.entries.filter((entry) => entry.turnId === session.turnId) ?? [];
  const shown = [EntryKind.TEXT, EntryKind.THOUGHT, EntryKind.TOOL_CALL];
  const end = entries.findLastIndex((entry) => shown.includes(entry.kind));
  const last = entries[end];
  if (!last) return <>Working</>;
  if (last.kind === EntryKind.TOOL_CALL) return <code>{excerpt(last.text, CHARS)}</code>;
  const start = entries.findLastIndex((entry, index) => index < end && entry.kind !== last.kind);
  const text = entries
    .slice(start + 1, end + 1)
    .map((entry) => entry.text)
    .join("");
  return <bdi>{excerpt(text.trim().split("\n").at(-1) ?? "", CHARS)}</bdi>;
}

export function Doing({ session }: { session: Session }) {
  const { status, waitingOn, firstError, unread } = session;
  if (session.openConfirmations) return <span class="needs">Needs an approval</span>;
  if (session.openQuestions) return <span class="needs">Has a question</span>;
  if (status === SessionStatus.RUNNING) return <Latest session={session} />;
  if (status === SessionStatus.STARTING) return <>Starting its agent</>;
  if (waitingOn.length) return <>Waits for {counted(waitingOn.length, "result")}</>;
  if (firstError) return <bdi class="error">{excerpt(firstError, CHARS)}</bdi>;
  if (status === SessionStatus.HELD) return <>Waits for a release</>;
  if (session.queued) return <>Waits for a {session.agent ? "worker" : "receiver"}</>;
  return unread ? <>{counted(unread, "unread message")}</> : null;
}

export function Queue({ session }: { session: Session }) {
  if (!session.queued) return null;
  return (
    <>
      {number(session.queued)} queued{" "}
      <span class="muted">
        · <Age of={queuedSince(session)} />
      </span>
    </>
  );
}

/** The cost of a session and its descendants. */
export function Cost({ name, revision }: { name: string; revision: unknown }) {
  const request = { session: name, tree: may.survey() };
  const { data } = useQuery(
    name,
    (call) => inBackground(() => api.history.getUsage(request, call)),
    {
      revision,
      restMs: 2000,
    },
  );
  return data?.total?.cost ? <>{dollars(data.total.cost)}</> : null;
}
