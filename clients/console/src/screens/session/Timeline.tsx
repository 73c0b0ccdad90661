import { useMemo } from "preact/hooks";
import { may } from "../../api/account.ts";
import { PAGE_SIZE } from "../../api/client.ts";
import type { Entry } from "../../api/protos.ts";
import { useTranscript } from "../../live/transcript.ts";
import { parameter, setParameter } from "../../router.ts";
import { clock, duration } from "../../text/format.ts";
import { Badge, toneOf } from "../../ui/Badge.tsx";
import { Section, useFirst } from "../../ui/layout.tsx";
import { MessageLink, SessionLink } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Clock, now } from "../../ui/Time.tsx";
import { marksTime, pack, type Span, spans } from "./spans.ts";
import { Earlier } from "./TranscriptView.tsx";

const RANGES = {
  "": "Everything loaded",
  "60": "Last minute",
  "600": "Last 10 minutes",
  "3600": "Last hour",
};
const LEGEND = {
  turn: "Turn",
  "turn bad": "Failed or lost",
  queue: "In the queue",
  person: "Waits for a person",
  session: "Waits for a session",
};
const MAX_WAIT_LINES = 6;
/** A request that was taken at once did not wait. */
const MIN_QUEUE_MS = 20;

function Chart({ all, name, from, to }: { all: Span[]; name: string; from: number; to: number }) {
  const share = (ms: number) => `${(100 * ms) / Math.max(to - from, 1)}%`;
  const bar = (span: Span) => {
    const [start, end] = [Math.max(span.start, from), span.end ?? to];
    const failed = span.kind === "turn" && toneOf(span.outcome ?? "") === "bad";
    return (
      <span
        class={`bar ${span.kind}${failed ? " bad" : ""}`}
        style={{ left: share(start - from), width: share(end - start) }}
        title={`${span.label}: ${duration(end - span.start)}, ${span.outcome ?? (span.end ? "over" : "so far")}`}
      />
    );
  };
  const bySession = Map.groupBy(all, (span) => span.session);
  const [lanes, more] = useFirst(
    [...bySession].toSorted(([a], [b]) => Number(b === name) - Number(a === name)),
    40,
  );
  return (
    <div class="timeline">
      <div class="lane axis" aria-hidden="true">
        <span />
        <div>
          {[from, (from + to) / 2, to].map((time) => (
            <span>{clock(time, to - from < 3000)}</span>
          ))}
        </div>
      </div>
      {lanes.map(([session, own]) => {
        const waits = pack(own.filter((span) => span.kind !== "turn"));
        const lines = [
          ...waits.slice(0, MAX_WAIT_LINES - 1),
          waits.slice(MAX_WAIT_LINES - 1).flat(),
        ];
        return (
          <div class="lane" key={session}>
            <SessionLink name={session} beside={name} />
            <div aria-hidden="true">
              <div class="track turns">{own.filter((span) => span.kind === "turn").map(bar)}</div>
              {lines.map((line) => line.length > 0 && <div class="track">{line.map(bar)}</div>)}
            </div>
          </div>
        );
      })}
      {more}
      <p class="legend" aria-hidden="true">
        {Object.entries(LEGEND).map(([kind, label]) => (
          <span>
            <i class={`bar ${kind}`} /> {label}
          </span>
        ))}
      </p>
    </div>
  );
}

function Spans({ entries, name }: { entries: Entry[]; name: string }) {
  const loaded = useMemo(
    () =>
      spans(entries).filter(
        ({ kind, start, end = Infinity }) => kind !== "queue" || end - start >= MIN_QUEUE_MS,
      ),
    [entries],
  );
  const range = Object.hasOwn(RANGES, parameter("seconds")) ? parameter("seconds") : "";
  const time = now();
  const since = range ? time - Number(range) * 1000 : 0;
  const all = loaded.filter(({ end = time }) => end >= since);
  const from = since || Math.min(...all.map((span) => span.start));
  const to = Math.max(
    range ? time : 0,
    ...all.map(({ start, end = time }) => Math.max(start, end)),
  );
  const [listed, more] = useFirst(
    all.toSorted((a, b) => b.start - a.start),
    30,
  );
  if (!loaded.length) return <Empty icon="sessions" title="No turns to show" />;
  const ranges = (
    <select
      aria-label="Period"
      value={range}
      onChange={(event) => setParameter("seconds", event.currentTarget.value)}
    >
      {Object.entries(RANGES)
        .toSorted(([a], [b]) => Number(a) - Number(b))
        .map(([value, label]) => (
          <option value={value}>{label}</option>
        ))}
    </select>
  );
  return (
    <>
      <Section title="Turns and waits" tools={ranges}>
        {all.length ? (
          <Chart all={all} name={name} from={from} to={to} />
        ) : (
          <p class="muted">Nothing happened in this period.</p>
        )}
      </Section>
      {all.length > 0 && (
        <Section title="Newest first">
          <ul class="rows">
            {listed.map((span) => (
              <li>
                <span>
                  <SessionLink name={span.session} beside={name} /> {span.label}{" "}
                  {(span.outcome || !span.end) && (
                    <Badge>{span.outcome ?? (span.kind === "turn" ? "running" : "waiting")}</Badge>
                  )}
                </span>
                <span class="when">
                  {duration((span.end ?? time) - span.start)} · <Clock at={span.start} />
                  {span.messageId && (
                    <>
                      {" "}
                      · <MessageLink id={span.messageId} />
                    </>
                  )}
                </span>
              </li>
            ))}
          </ul>
          {more}
        </Section>
      )}
    </>
  );
}

export function Timeline({ name }: { name: string }) {
  const transcript = useTranscript(name, {
    tree: may.survey(),
    pageSize: PAGE_SIZE,
    keep: marksTime,
  });
  return (
    <Loaded query={transcript.state.value}>
      {({ entries, hasEarlier }) => (
        <>
          <Spans entries={entries} name={name} />
          {hasEarlier && <Earlier transcript={transcript} />}
        </>
      )}
    </Loaded>
  );
}
