import { may, server } from "../../api/account.ts";
import { api, listAll } from "../../api/client.ts";
import { DeliveryState, type Message } from "../../api/protos.ts";
import { useQuery } from "../../live/query.ts";
import { parameter } from "../../router.ts";
import { millis, number } from "../../text/format.ts";
import { Page, ProjectFilter, Section } from "../../ui/layout.tsx";
import { MessageLink } from "../../ui/links.tsx";
import { Empty, Loaded, Warning } from "../../ui/states.tsx";
import { tasksDone } from "../../ui/Task.tsx";
import { Age } from "../../ui/Time.tsx";
import { MessageSummary } from "../messages/Requests.tsx";
import { Holds } from "./Holds.tsx";
import { Preview } from "./Preview.tsx";
import { Selection } from "./Selection.tsx";
import { copies, resend, type Scope } from "./tasks.tsx";

const MAX_LETTERS = 1000;

function DeadLetters({ projects }: { projects: string[] }) {
  async function read(call: { signal: AbortSignal }) {
    const letters: Message[] = [];
    let truncated = false;
    for (const project of projects) {
      const listing = await listAll(
        (page) => api.mail.listDeadLetters({ ...page, project }, call),
        (page) => page.messages,
        MAX_LETTERS,
      );
      letters.push(...listing.items);
      truncated ||= listing.truncated;
    }
    return { letters, truncated };
  }
  const query = useQuery(projects.join(), read, {
    on: ({ event }) => event.case === "message" && event.value.state === DeliveryState.DEAD,
    revision: tasksDone.value,
    restMs: 1000,
  });
  const describe = (letter: Message) => {
    const copy = copies.get(letter.id);
    return (
      <>
        <MessageSummary message={letter} />
        {copy && (
          <span class="when">
            Resent as <MessageLink id={copy} />
          </span>
        )}
      </>
    );
  };
  return (
    <Section title="Dead letters">
      <Loaded query={query}>
        {({ letters, truncated }) => (
          <>
            {truncated && (
              <Warning>Only the first {number(MAX_LETTERS)} of each project are listed.</Warning>
            )}
            {letters.length ? (
              <Selection
                items={letters}
                actions={{ "Resend…": (chosen) => resend(chosen.map(({ id }) => id)) }}
              >
                {describe}
              </Selection>
            ) : (
              <p class="muted">
                There are none. A message becomes one when every attempt to deliver it is lost.
              </p>
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

/** Long commands, whoever gave them. */
function UnderWay({ project }: { project: string }) {
  const { data } = useQuery(project, (call) => api.operations.listProgress({ project }, call), {
    everyMs: 2000,
  });
  if (!data?.progress.length) return null;
  return (
    <Section title="Under way">
      <ul class="rows">
        {data.progress.map((each) => (
          <li>
            <span>
              {each.command} in {each.session || each.project}, by {each.by}
            </span>
            <span class="when">
              {number(each.done)} done · <Age of={millis(each.startedAt)} />
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function Maintenance() {
  const projects = server.value?.projects ?? [];
  const project = parameter("project") || (may.coverAll() ? "" : projects[0]);
  if (project === undefined) {
    return (
      <Page title="Maintenance">
        <Empty icon="maintenance" title="None of this token's projects exists yet" />
      </Page>
    );
  }
  const scope: Scope = project ? { case: "project", value: project } : { case: "all", value: true };
  return (
    <Page title="Maintenance" tools={<ProjectFilter value={project} all={may.coverAll()} />}>
      <UnderWay project={project} />
      <Preview scope={scope} />
      <Holds scope={scope} />
      <DeadLetters projects={project ? [project] : projects} />
    </Page>
  );
}
