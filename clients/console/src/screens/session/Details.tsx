import { may } from "../../api/account.ts";
import { api } from "../../api/client.ts";
import type { Session } from "../../api/protos.ts";
import { useQuery } from "../../live/query.ts";
import { paths } from "../../router.ts";
import { dollars, millis, number, usageText } from "../../text/format.ts";
import { Text } from "../../text/Text.tsx";
import { StatusBadge } from "../../ui/Badge.tsx";
import { Facts, Section, useFirst } from "../../ui/layout.tsx";
import { SessionLink } from "../../ui/links.tsx";
import { Clock } from "../../ui/Time.tsx";
import { Queue } from "../sessions/cells.tsx";
import { Why } from "../sessions/Why.tsx";

function About({ session }: { session: Session }) {
  const { name, parent, worktree, model, firstError } = session;
  const { data } = useQuery(
    name,
    (call) => api.history.getUsage({ session: name, tree: may.survey() }, call),
    {
      revision: session,
      restMs: 2000,
    },
  );
  const own = data?.bySession[name];
  const treeCost = data?.total?.cost ?? 0;
  const text = (value: string) => value && <Text exact>{value}</Text>;
  return (
    <Section title="About">
      <Facts
        of={{
          Agent: session.agent || "None: a plain mailbox",
          Model: text(model),
          Parent: parent && <SessionLink name={parent} beside={name} />,
          Folder: text(worktree),
          Permissions: text(session.permissions.join(", ")),
          Labels: text(
            Object.entries(session.labels)
              .map((pair) => pair.join("="))
              .join(", "),
          ),
          Turns: number(session.turnsStarted),
          Queue: session.queued > 0 && <Queue session={session} />,
          Unread: session.unread > 0 && number(session.unread),
          Usage: own && usageText([own]),
          "With children": treeCost > (own?.cost ?? 0) && dollars(treeCost),
          Created: session.createdAt && <Clock at={millis(session.createdAt)} />,
          Error: firstError && (
            <span class="error">
              <Text>{firstError}</Text>
            </span>
          ),
        }}
      />
      <p>
        <a href={`${paths.messages}?session=${encodeURIComponent(name)}`}>Its requests</a>
      </p>
    </Section>
  );
}

export function Details({ session, offspring }: { session: Session; offspring: Session[] }) {
  const [children, more] = useFirst(offspring, 20);
  return (
    <>
      {may.survey() && (
        <Section title="Why">
          <Why name={session.name} />
        </Section>
      )}
      {children.length > 0 && (
        <Section title="Children">
          <ul class="rows">
            {children.map(({ name, status }) => (
              <li key={name}>
                <SessionLink name={name} beside={session.name} />
                <StatusBadge status={status} />
              </li>
            ))}
          </ul>
          {more}
        </Section>
      )}
      <About session={session} />
    </>
  );
}
