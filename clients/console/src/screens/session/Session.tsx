import { useMemo } from "preact/hooks";
import { may } from "../../api/account.ts";
import { api, NO_TIMEOUT } from "../../api/client.ts";
import { type Event, type Session, SessionStatus } from "../../api/protos.ts";
import { sessionsOf } from "../../live/feed.ts";
import { isChange, useQuery } from "../../live/query.ts";
import { lineage, readSession, useSessions } from "../../live/sessions.ts";
import { parameter, paths, setParameter } from "../../router.ts";
import { millis } from "../../text/format.ts";
import { StatusBadge } from "../../ui/Badge.tsx";
import { Page, Tabs, useTitle } from "../../ui/layout.tsx";
import { Path } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { propose, ReasonField, reasonIn, type Task, tasksDone } from "../../ui/Task.tsx";
import { MessageList } from "../messages/Requests.tsx";
import { Composer } from "./Composer.tsx";
import { Details } from "./Details.tsx";
import { Timeline } from "./Timeline.tsx";
import { TranscriptView } from "./TranscriptView.tsx";

const concerns = (name: string) => (event: Event) =>
  event.event.case === "hold" || (isChange(event) && sessionsOf(event).includes(name));

const cancel = (session: string): Task => ({
  title: `Cancel the work of ${session}?`,
  verb: "Cancel the work",
  destructive: true,
  body: (
    <>
      <p>
        Its turn is stopped, and the requests that it has started end as cancelled. It is then held
        until a person sends it a request, or releases it.
      </p>
      <label class="check">
        <input type="checkbox" name="tree" defaultChecked /> Also cancel what it has delegated
      </label>
      <ReasonField />
    </>
  ),
  steps: (form) => [
    {
      label: session,
      run: (requestId) =>
        api.turns.cancel(
          { session, tree: form.has("tree"), reason: reasonIn(form), requestId },
          NO_TIMEOUT,
        ),
    },
  ],
});

/** A plain mailbox has no transcript, so its waiting mail is shown instead. */
function Mailbox({ name }: { name: string }) {
  const query = useQuery(name, (call) => api.mail.peek({ session: name }, call), {
    on: concerns(name),
    restMs: 1000,
  });
  return (
    <Loaded query={query}>
      {({ messages, nextPageToken }) => (
        <>
          {messages.length ? (
            <MessageList messages={messages} />
          ) : (
            <Empty icon="messages" title="No mail is waiting" />
          )}
          {nextPageToken && <p class="muted">These are the oldest {messages.length}.</p>}
        </>
      )}
    </Loaded>
  );
}

function Opened({ session, tab }: { session: Session; tab: string }) {
  const { name, parent, status } = session;
  useTitle(name);
  const byName = useSessions("", { later: true }).data?.byName;
  const children = useMemo(
    () =>
      [...(byName?.values() ?? [])]
        .filter((each) => each.parent === name)
        .toSorted((a, b) => millis(b.createdAt) - millis(a.createdAt)),
    [byName, name],
  );
  const tree = parameter("tree") !== "" && may.survey();
  const isBusy = status >= SessionStatus.STARTING && status <= SessionStatus.WAITING;
  const hasBusyChild = children.some((child) => child.turnId || child.waitingOn.length);
  const details = <Details session={session} offspring={children} />;
  const isMain = tab !== "timeline" && tab !== "details";
  // A new session of the same name has another transcript.
  const key = `${millis(session.createdAt)} ${tree}`;
  return (
    <div class="session">
      <header>
        <p class="crumbs">
          <a href={paths.sessions}>Sessions</a>
          {parent && (
            <>
              {" "}
              › <Path names={lineage(byName ?? new Map(), parent)} />
            </>
          )}
        </p>
        <div class="heading">
          <h1>{name}</h1>
          <StatusBadge status={status} />
          {(isBusy || hasBusyChild) && may.cancel() && (
            <button class="push" onClick={() => propose(cancel(name))}>
              Cancel…
            </button>
          )}
        </div>
        <div class="views">
          <Tabs
            views={{
              [session.agent ? "Transcript" : "Mail"]: paths.session(name),
              Timeline: paths.session(name, "timeline"),
              Details: paths.session(name, "details"),
            }}
          />
          {isMain && session.agent && may.survey() && (tree || children.length > 0) && (
            <label class="check small">
              <input
                type="checkbox"
                checked={tree}
                onChange={() => setParameter("tree", tree ? "" : "1")}
              />
              With children
            </label>
          )}
        </div>
      </header>
      <div class="work">
        {isMain && session.agent ? (
          <TranscriptView key={key} name={name} tree={tree} />
        ) : (
          <div class="scroller" tabIndex={0}>
            <div class={tab === "timeline" ? "stack" : "column stack"}>
              {isMain ? (
                <Mailbox name={name} />
              ) : tab === "timeline" ? (
                <Timeline key={key} name={name} />
              ) : (
                details
              )}
            </div>
          </div>
        )}
        {isMain && may.send() && status !== SessionStatus.ARCHIVED && (
          <Composer session={session} />
        )}
      </div>
      {isMain && (
        <aside aria-label="Details" tabIndex={0}>
          {details}
        </aside>
      )}
    </div>
  );
}

export function SessionScreen({ name, tab }: { name: string; tab: string }) {
  const query = useQuery(name, (call) => readSession(name, call), {
    on: concerns(name),
    everyMs: 3000,
    revision: tasksDone.value,
  });
  if (query.data) return <Opened session={query.data} tab={tab} />;
  return (
    <Page title="Session">
      <Loaded query={query}>{() => null}</Loaded>
    </Page>
  );
}
