/** A drawing of who waits for whom. */
import { Code } from "@connectrpc/connect";
import { useRef } from "preact/hooks";
import { api } from "../../api/client.ts";
import { hasCode } from "../../api/errors.ts";
import { Kind, type Message, SessionStatus } from "../../api/protos.ts";
import { inbox, isConfirmation } from "../../live/inbox.ts";
import { inBackground, useQuery } from "../../live/query.ts";
import { type Sessions, useSessions } from "../../live/sessions.ts";
import { parameter, paths } from "../../router.ts";
import { age, millis, word } from "../../text/format.ts";
import { excerpt } from "../../text/visible.ts";
import { toneOf } from "../../ui/Badge.tsx";
import { Page, ProjectFilter, Section } from "../../ui/layout.tsx";
import { MessageLink, SessionLink } from "../../ui/links.tsx";
import { Empty, Gaps, Loaded, Warning } from "../../ui/states.tsx";
import { Age, now } from "../../ui/Time.tsx";
import { layers } from "./layers.ts";
import { SessionViews } from "./Sessions.tsx";

const MAX_WAITS = 200;
const IS_NARROW = matchMedia("(width < 760px)").matches;
const BOX = { width: IS_NARROW ? 124 : 188, height: 50 };
const STEP = { x: BOX.width + 64, y: 66 };
const CHARS = IS_NARROW ? 14 : 23;

interface Wait {
  id: string;
  from: string;
  /** A session, or else the id of what is waited for. */
  to: string;
  since: number;
  /** Set if `to` is no session. */
  thing?: { title: string; detail: string; path: string; tone: string };
}

function waitFor(from: string, message: Message): Wait {
  const { id, to } = message;
  const wait = { id, from, to, since: millis(message.enqueuedAt) };
  if (to !== from) return wait;
  const thing = { title: "a job or an alarm", detail: id, path: paths.message(id), tone: "quiet" };
  return { ...wait, to: id, thing };
}

function waitsForPeople(sessions: Sessions): Wait[] {
  const asks = inbox.value.data?.items.filter((ask) => sessions.byName.has(ask.session)) ?? [];
  return asks.map((ask) => {
    const title = isConfirmation(ask) ? "an approval" : "an answer";
    const thing = { title, detail: ask.prompt, path: paths.ask(ask.id), tone: "person" };
    return { id: ask.id, from: ask.session, to: ask.id, since: millis(ask.askedAt), thing };
  });
}

/** A session names only the ids that it waits for. Their recipients never change. */
function useWaitsForSessions(sessions: Sessions) {
  const known = useRef(new Map<string, Wait | undefined>());
  const wanted = [...sessions.byName.values()].flatMap(({ name, waitingOn }) =>
    waitingOn.map((id) => ({ name, id })),
  );
  async function readOne(name: string, id: string, call: { signal: AbortSignal }) {
    if (known.current.has(id)) return known.current.get(id);
    try {
      const { message } = await inBackground(() => api.mail.getMessage({ messageId: id }, call));
      return message && message.kind !== Kind.CONFIRMATION ? waitFor(name, message) : undefined;
    } catch (error) {
      if (hasCode(error, Code.NotFound)) return undefined;
      throw error;
    }
  }
  async function read(call: { signal: AbortSignal }) {
    const reads = wanted
      .slice(0, MAX_WAITS)
      .map(async ({ name, id }) => [id, await readOne(name, id, call)] as const);
    known.current = new Map(await Promise.all(reads));
    return {
      waits: [...known.current.values()].flatMap((wait) => wait ?? []),
      truncated: wanted.length > MAX_WAITS,
    };
  }
  return useQuery("waits", read, { revision: wanted.map(({ id }) => id).join() });
}

const fit = (name: string) => (name.length > CHARS ? `…${name.slice(1 - CHARS)}` : name);

function Drawing({ waits, sessions }: { waits: Wait[]; sessions: Sessions }) {
  const places = layers(waits);
  const corner = (node: string) => {
    const { column = 0, row = 0 } = places.get(node) ?? {};
    return { x: 2 + column * STEP.x, y: 2 + row * STEP.y };
  };
  const corners = [...places.keys()].map(corner);
  const width = Math.max(...corners.map(({ x }) => x)) + BOX.width + 2;
  const height = Math.max(...corners.map(({ y }) => y)) + BOX.height + 2;
  const things = new Map(waits.map((wait) => [wait.to, wait.thing]));
  const arrows = new Map(
    waits.toSorted((a, b) => b.since - a.since).map((wait) => [`${wait.from} ${wait.to}`, wait]),
  );

  function describe(node: string) {
    const session = sessions.byName.get(node);
    const detail = session ? word(SessionStatus, session.status) : "elsewhere";
    const path = node.includes("@") ? undefined : paths.session(node);
    return things.get(node) ?? { title: node, detail, path, tone: toneOf(detail) };
  }

  return (
    <div class="card drawing" role="group" aria-label="Who waits for whom" tabIndex={0}>
      <svg width={width} height={height}>
        {[...arrows].map(([key, { from, to, since }]) => {
          const [x1, y1] = [corner(from).x + BOX.width, corner(from).y + BOX.height / 2];
          const [x2, y2] = [corner(to).x - 2, corner(to).y + BOX.height / 2];
          return (
            <g key={key} class="arrow" aria-hidden="true">
              <path
                d={`M${x1} ${y1}C${x1 + 30} ${y1} ${x1 + 6} ${y2} ${x1 + 40} ${y2}H${x2}m-6 -4l6 4l-6 4`}
              />
              <text x={x2 - 6} y={y2 - 8}>
                {age(now() - since)}
              </text>
            </g>
          );
        })}
        {[...places.keys()].map((node) => {
          const { title, detail, path, tone } = describe(node);
          const { x, y } = corner(node);
          return (
            <a key={node} href={path} class={`node ${tone}`}>
              <title>{title}</title>
              <rect x={x} y={y} rx={8} {...BOX} />
              <svg x={x + 12} y={y} width={BOX.width - 18} height={BOX.height}>
                <text y={21} class="title">
                  {fit(title)}
                </text>
                <text y={38}>{excerpt(detail, CHARS + 1)}</text>
              </svg>
            </a>
          );
        })}
      </svg>
    </div>
  );
}

function Graph({ sessions }: { sessions: Sessions }) {
  const query = useWaitsForSessions(sessions);
  return (
    <Loaded query={query}>
      {(found) => {
        const all = [...found.waits, ...waitsForPeople(sessions)];
        const waits = all.slice(0, MAX_WAITS);
        if (!waits.length) return <Empty icon="check" title="No session is waiting for anything" />;
        return (
          <>
            <Gaps errors={sessions.errors} />
            {(found.truncated || all.length > MAX_WAITS) && (
              <Warning>Only the first {MAX_WAITS} waits are drawn.</Warning>
            )}
            <Drawing waits={waits} sessions={sessions} />
            <Section title="Longest first">
              <ul class="rows">
                {waits
                  .toSorted((a, b) => a.since - b.since)
                  .map(({ id, from, to, since, thing }) => (
                    <li key={id}>
                      <span>
                        <SessionLink name={from} /> waits for{" "}
                        {thing ? <a href={thing.path}>{thing.title}</a> : <SessionLink name={to} />}
                      </span>
                      <span class="when">
                        <MessageLink id={id} /> · <Age of={since} />
                      </span>
                    </li>
                  ))}
              </ul>
            </Section>
          </>
        );
      }}
    </Loaded>
  );
}

export function Waits() {
  const project = parameter("project");
  const query = useSessions(project);
  return (
    <Page title="Sessions" tools={<ProjectFilter value={project} />}>
      <SessionViews />
      <Loaded query={query}>{(sessions) => <Graph sessions={sessions} />}</Loaded>
    </Page>
  );
}
