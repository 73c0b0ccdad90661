/** What a session is doing or waiting for, with a button for each remedy. */
import { useState } from "preact/hooks";
import { may } from "../../api/account.ts";
import { api } from "../../api/client.ts";
import { isChange, useQuery } from "../../live/query.ts";
import { paths } from "../../router.ts";
import { millis } from "../../text/format.ts";
import { Text } from "../../text/Text.tsx";
import { SessionLink } from "../../ui/links.tsx";
import { Loaded } from "../../ui/states.tsx";
import { propose, tasksDone } from "../../ui/Task.tsx";
import { Age } from "../../ui/Time.tsx";
import { release, releaseItems } from "../maintenance/tasks.tsx";

function Command({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  return (
    <>
      <code>{text}</code>
      <button
        class="small"
        onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
      >
        {copied ? "Copied" : "Copy"}
      </button>
    </>
  );
}

/** The server gives a remedy as a command line. One that the console cannot do is offered as that. */
function Remedy({ command }: { command: string }) {
  const [, verb, askId] = /^turnwire (approve|respond) (\S+)$/.exec(command) ?? [];
  if (askId) {
    // It leads to the whole action, since nobody should approve a summary.
    const label = !may.approve() ? "View" : verb === "approve" ? "Review" : "Answer";
    return (
      <a class="button small primary" href={paths.ask(askId)}>
        {label}
      </a>
    );
  }
  const [, session, id] =
    /^turnwire hold release --session (\S+)(?: --item (\S+))?$/.exec(command) ?? [];
  if (!session) return <Command text={command} />;
  if (!may.operate()) return <span class="muted small">An operator can release it.</span>;
  const task = id ? releaseItems([{ id, session }]) : release({ case: "session", value: session });
  return (
    <button class="small primary" onClick={() => propose(task)}>
      Release
    </button>
  );
}

export function Why({ name }: { name: string }) {
  const query = useQuery(name, (call) => api.sessions.explain({ name }, call), {
    on: isChange,
    everyMs: 3000,
    restMs: 700,
    revision: tasksDone.value,
  });
  return (
    <Loaded query={query}>
      {({ findings }) => (
        <ul class="findings">
          {findings.map(({ session, text, since, remedy, depth }, index) => (
            <li key={`${index} ${remedy}`} style={{ "--depth": Math.min(depth, 5) }}>
              <p>
                <SessionLink name={session} beside={name} /> <Text>{text}</Text>
                {since && (
                  <span class="muted">
                    {" "}
                    · <Age of={millis(since)} />
                  </span>
                )}
              </p>
              {remedy && (
                <div class="buttons">
                  <Remedy command={remedy} />
                </div>
              )}
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}
