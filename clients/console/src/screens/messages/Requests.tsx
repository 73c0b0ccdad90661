import { api, listAll } from "../../api/client.ts";
import { type Message, Outcome } from "../../api/protos.ts";
import { useQuery } from "../../live/query.ts";
import { navigate, parameter, paths, setParameter } from "../../router.ts";
import { bodyText, capital, millis, word } from "../../text/format.ts";
import { excerpt } from "../../text/visible.ts";
import { MessageBadge } from "../../ui/Badge.tsx";
import { server } from "../../api/account.ts";
import { Page, ProjectFilter } from "../../ui/layout.tsx";
import { SessionLink } from "../../ui/links.tsx";
import { Empty, Gaps, Loaded } from "../../ui/states.tsx";
import { Age } from "../../ui/Time.tsx";

const MOST = 50;
const FILTERS = {
  "": {},
  open: { openOnly: true },
  ...Object.fromEntries(
    [Outcome.OK, Outcome.FAILED, Outcome.CANCELLED, Outcome.TIMED_OUT].map((outcome) => [
      word(Outcome, outcome),
      { outcome },
    ]),
  ),
} as Record<string, { openOnly?: boolean; outcome?: Outcome }>;

export function MessageSummary({ message }: { message: Message }) {
  return (
    <span class="summary">
      <a href={paths.message(message.id)} data-item>
        <bdi>{excerpt(bodyText(message.body), 140) || message.id}</bdi>
      </a>
      <span class="muted small">
        <SessionLink name={message.sender} /> → <SessionLink name={message.to} /> · {message.id} ·{" "}
        <Age of={millis(message.enqueuedAt)} /> ago
      </span>
    </span>
  );
}

export function MessageList({ messages }: { messages: Message[] }) {
  return (
    <ul class="card rows">
      {messages.map((message) => (
        <li key={message.id}>
          <MessageSummary message={message} />
          <MessageBadge message={message} />
        </li>
      ))}
    </ul>
  );
}

function Finder() {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        navigate(paths.message(String(new FormData(event.currentTarget).get("id")).trim()));
      }}
    >
      <input
        type="search"
        name="id"
        required
        aria-label="Message id"
        placeholder="Open a message by its id"
        data-slash
      />
    </form>
  );
}

export function Requests() {
  const [project, session, show] = [parameter("project"), parameter("session"), parameter("show")];
  // The server lists project by project, so the newest of all need a page of each.
  async function read(call: { signal: AbortSignal }) {
    const listings = [];
    for (const each of project || session ? [project] : (server.value?.projects ?? [])) {
      const request = { project: each, session, newestFirst: true, ...FILTERS[show] };
      listings.push(
        await listAll(
          (page) => api.history.listRequests({ ...request, ...page }, call),
          (page) => page.requests,
          MOST,
        ),
      );
    }
    const all = listings.flatMap((listing) => listing.items);
    const requests = all
      .toSorted((a, b) => millis(b.enqueuedAt) - millis(a.enqueuedAt))
      .slice(0, MOST);
    return { requests, errors: listings.flatMap((listing) => listing.errors) };
  }
  const query = useQuery([project, session, show].join(), read, {
    on: ({ event }) => event.case === "message",
    revision: server.value?.projects.join(),
    restMs: 1000,
  });
  return (
    <Page title="Requests" tools={!session && <ProjectFilter value={project} />}>
      <div class="filters">
        <Finder />
        <div class="chips" role="group" aria-label="Outcome">
          {Object.keys(FILTERS).map((name) => (
            <button aria-pressed={name === show} onClick={() => setParameter("show", name)}>
              {capital(name || "all")}
            </button>
          ))}
        </div>
      </div>
      {session && (
        <p>
          To <SessionLink name={session} />. <a href={paths.messages}>Show all</a>
        </p>
      )}
      <Loaded query={query}>
        {({ requests, errors }) => (
          <>
            <Gaps errors={errors} />
            {requests.length ? (
              <MessageList messages={requests} />
            ) : (
              <Empty icon="messages" title="No requests" />
            )}
            {requests.length === MOST && <p class="muted">These are the newest {MOST}.</p>}
          </>
        )}
      </Loaded>
    </Page>
  );
}
