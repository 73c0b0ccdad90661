import { useEffect, useId, useState } from "preact/hooks";
import { api } from "../../api/client.ts";
import { Kind, type Message, Mode, type Session } from "../../api/protos.ts";
import { useCommand } from "../../live/command.ts";
import { useQuery } from "../../live/query.ts";
import { capital, word } from "../../text/format.ts";
import { Text } from "../../text/Text.tsx";
import { MessageBadge } from "../../ui/Badge.tsx";
import { MessageLink } from "../../ui/links.tsx";
import { Problem } from "../../ui/states.tsx";

const MODES = new Map([
  [Mode.QUEUE, "Runs when the present work has ended."],
  [Mode.STEER, "Joins the running turn at its next safe point."],
  [Mode.INTERRUPT, "Cancels the running turn, and goes next."],
]);

/** What was typed for each session, so that looking elsewhere does not lose it. */
const drafts = new Map<string, string>();

/** What has become of the request that was last sent. */
function Receipt({ sent }: { sent: Message }) {
  const { data } = useQuery(sent.id, (call) => api.mail.getMessage({ messageId: sent.id }, call), {
    on: ({ event }) => event.case === "message" && event.value.id === sent.id,
  });
  const message = data?.message ?? sent;
  return (
    <>
      Sent <MessageLink id={message.id} /> <MessageBadge message={message} />{" "}
      {message.steerMissed && "There was no turn to steer, so it was queued."}
      {message.interruption && <Text>{message.interruption.text}</Text>}
    </>
  );
}

export function Composer({ session }: { session: Session }) {
  const [text, setText] = useState(drafts.get(session.name) ?? "");
  const [mode, setMode] = useState(Mode.QUEUE);
  const [sent, setSent] = useState<Message>();
  const command = useCommand();
  const group = useId();
  useEffect(() => void drafts.set(session.name, text), [session.name, text]);

  function send(event: Event) {
    event.preventDefault();
    if (!text.trim()) return;
    void command.run(`${mode} ${text}`, async (requestId) => {
      const body = { content: { case: "text", value: text } } as const;
      const { message } = await api.mail.send({
        to: session.name,
        kind: Kind.REPLY_REQUIRED,
        body,
        mode,
        requestId,
      });
      setSent(message);
      setText((typed) => (typed.startsWith(text) ? typed.slice(text.length) : typed));
      setMode(Mode.QUEUE);
    });
  }

  return (
    <form class="composer column" onSubmit={send}>
      <textarea
        aria-label="Message"
        placeholder={`Message ${session.name}`}
        rows={1}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) =>
          event.key === "Enter" && (event.ctrlKey || event.metaKey) && send(event)
        }
        data-slash
      />
      <div class="buttons">
        {session.agent && (
          <div class="segments" role="radiogroup" aria-label="If it is busy">
            {[...MODES].map(([each, hint]) => (
              <label title={hint}>
                <input
                  type="radio"
                  name={group}
                  checked={mode === each}
                  onChange={() => setMode(each)}
                />
                {capital(word(Mode, each))}
              </label>
            ))}
          </div>
        )}
        <p class="hint muted small" role="status">
          {sent && !text && mode === Mode.QUEUE ? (
            <Receipt sent={sent} />
          ) : (
            session.agent && MODES.get(mode)
          )}
        </p>
        <button
          class="primary"
          aria-disabled={command.busy || !text.trim()}
          aria-busy={command.busy}
        >
          Send
        </button>
      </div>
      <Problem>{command.problem}</Problem>
    </form>
  );
}
