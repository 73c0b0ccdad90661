import { useMemo, useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { type Session, SessionStatus } from "../../api/protos.ts";
import { MAX_SESSIONS, type Sessions, useSessions } from "../../live/sessions.ts";
import { parameter, paths, setParameter, withParameter } from "../../router.ts";
import { capital, number, shortName, word } from "../../text/format.ts";
import { StatusBadge } from "../../ui/Badge.tsx";
import { Dialog } from "../../ui/Dialog.tsx";
import { Icon } from "../../ui/Icon.tsx";
import { Page, ProjectFilter, Tabs, useFirst } from "../../ui/layout.tsx";
import { Empty, Gaps, Loaded, Warning } from "../../ui/states.tsx";
import { Cost, Doing, Queue } from "./cells.tsx";
import { type Row, rows, searcher } from "./tree.ts";
import { Why } from "./Why.tsx";

const ROWS = 60;
const STATES = ["running", "waiting", "starting", "held", "stopped", "idle", "archived"];

export const SessionViews = () =>
  may.survey() ? (
    <Tabs views={{ Tree: paths.sessions, "Who waits for whom": paths.waits }} />
  ) : null;

function SessionRow(props: { row: Row; revision?: number; collapsed: boolean; toggle(): void }) {
  const { session, depth, hasChildren, matches } = props.row;
  const { name } = session;
  const isQuiet = session.status === SessionStatus.IDLE && !session.queued && !session.firstError;
  return (
    <tr class={matches ? undefined : "context"} style={{ "--depth": Math.min(depth, 8) }}>
      <th scope="row">
        <div class="branch">
          {hasChildren ? (
            <button
              class="plain twist"
              aria-label={`Children of ${name}`}
              aria-expanded={!props.collapsed}
              onClick={props.toggle}
            >
              <Icon name="chevron" />
            </button>
          ) : (
            <span class="twist" />
          )}
          <span>
            <a class="name" href={paths.session(name)} data-item>
              {depth ? shortName(name, session.parent) : name}
            </a>{" "}
            <span class="muted small">{session.agent || "mailbox"}</span>
          </span>
        </div>
      </th>
      <td class="state">
        <StatusBadge status={session.status} />
      </td>
      <td class="doing">
        <Doing session={session} />
      </td>
      <td class="queue">
        <Queue session={session} />
      </td>
      <td class="cost">
        {(session.turnsStarted > 0 || hasChildren) && (
          <Cost name={name} revision={props.revision} />
        )}
      </td>
      <td class="why">
        {!isQuiet && may.survey() && (
          <a class="button small" href={withParameter("why", name)} aria-label={`Why ${name}`}>
            Why?
          </a>
        )}
      </td>
    </tr>
  );
}

function StateFilter({ sessions }: { sessions: Session[] }) {
  const chosen = parameter("state");
  const byStatus = Map.groupBy(sessions, (session) => session.status);
  const counts = new Map(
    [...byStatus].map(([status, all]) => [word(SessionStatus, status), all.length]),
  );
  counts.set("", sessions.length - (counts.get("archived") ?? 0));
  return (
    <div class="chips" role="group" aria-label="State">
      {["", ...STATES]
        .filter((state) => counts.has(state) || state === chosen)
        .map((state) => (
          <button
            key={state}
            aria-pressed={state === chosen}
            onClick={() => setParameter("state", state)}
          >
            {capital(state || "all")} <span class="muted">{number(counts.get(state) ?? 0)}</span>
          </button>
        ))}
    </div>
  );
}

function Tree({ sessions }: { sessions: Sessions }) {
  const [search, state] = [parameter("q"), parameter("state")];
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const found = useMemo(
    () => [...sessions.byName.values()].filter(searcher(search)),
    [sessions, search],
  );
  const all = useMemo(() => {
    const inState = ({ status }: Session) =>
      state ? word(SessionStatus, status) === state : status !== SessionStatus.ARCHIVED;
    const wanted = new Set(found.filter(inState));
    return rows(sessions.byName, (session) => wanted.has(session), collapsed);
  }, [sessions, found, state, collapsed]);
  const [shown, more] = useFirst(all, ROWS);

  function toggle(name: string) {
    const next = new Set(collapsed);
    if (!next.delete(name)) next.add(name);
    setCollapsed(next);
  }

  if (!sessions.byName.size && !sessions.errors.length) {
    return (
      <Empty icon="sessions" title="No sessions yet">
        Create one with <code>turnwire session create NAME --agent AGENT</code>.
      </Empty>
    );
  }
  return (
    <>
      <div class="filters">
        <input
          type="search"
          aria-label="Search sessions"
          placeholder="Search by name, agent, folder or label"
          value={search}
          onInput={(event) => {
            setCollapsed(new Set());
            setParameter("q", event.currentTarget.value);
          }}
          data-slash
        />
        <StateFilter sessions={found} />
        {sessions.loading && (
          <span class="muted" role="status">
            Loading more…
          </span>
        )}
      </div>
      <Gaps errors={sessions.errors} />
      {sessions.truncated && (
        <Warning>
          Only the first {number(MAX_SESSIONS)} sessions are listed and searched. Choose a project.
        </Warning>
      )}
      {shown.length ? (
        <div class="card flush">
          <table class="tree" aria-label="Sessions">
            <thead>
              <tr>
                <th>Session</th>
                <th class="state">State</th>
                <th>Doing</th>
                <th class="queue">Queue</th>
                <th class="cost" title="With its descendants">
                  Cost
                </th>
                <th class="why">
                  <span class="hidden">Why</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {shown.map((row) => {
                const { name } = row.session;
                return (
                  <SessionRow
                    key={name}
                    row={row}
                    revision={sessions.revisions.get(name)}
                    collapsed={collapsed.has(name)}
                    toggle={() => toggle(name)}
                  />
                );
              })}
            </tbody>
          </table>
        </div>
      ) : (
        !sessions.loading && <Empty icon="search" title="No session matches" />
      )}
      {more}
    </>
  );
}

export function SessionTree() {
  const [project, why] = [parameter("project"), parameter("why")];
  const query = useSessions(project);
  return (
    <Page title="Sessions" tools={<ProjectFilter value={project} />}>
      <SessionViews />
      <Loaded query={query}>{(sessions) => <Tree sessions={sessions} />}</Loaded>
      {why && (
        <Dialog title="Why" onClose={() => setParameter("why", "")}>
          <Why name={why} />
        </Dialog>
      )}
    </Page>
  );
}
