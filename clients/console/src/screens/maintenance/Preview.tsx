import { api } from "../../api/client.ts";
import { type Recovery, Trigger } from "../../api/protos.ts";
import { isChange, useQuery } from "../../live/query.ts";
import { counted, millis, number, word } from "../../text/format.ts";
import { Section, useFirst } from "../../ui/layout.tsx";
import { MessageLink, SessionLink } from "../../ui/links.tsx";
import { Gaps, Loaded } from "../../ui/states.tsx";
import { tasksDone } from "../../ui/Task.tsx";
import { Clock } from "../../ui/Time.tsx";
import { type Scope, scopeName } from "./tasks.tsx";

function Prediction({ recovery }: { recovery: Recovery }) {
  const { turns, complete, continuation } = recovery;
  const [shown, more] = useFirst(turns, 10);
  const figures = {
    Queued: recovery.queued,
    "Results that wake": recovery.offers,
    "Open delegations": recovery.children,
    "Turns to resume": [...(continuation?.candidates ?? []), ...(continuation?.prepared ?? [])],
    Timers: recovery.timers,
    "Kept back": recovery.held,
  };
  const verdict = turns.length
    ? `A restart would start ${complete ? "" : "at least "}${counted(turns.length, "turn")}.`
    : complete
      ? "A restart would start no turn."
      : "A restart might start turns that cannot be seen from here.";
  return (
    <>
      <p class={`note ${turns.length || !complete ? "wait" : "good"}`}>
        <strong>{verdict}</strong>
      </p>
      <Gaps errors={recovery.errors} />
      <dl class="figures">
        {Object.entries(figures).map(([label, items]) => (
          <div>
            <dt>{label}</dt>
            <dd>{number(items.length)}</dd>
          </div>
        ))}
      </dl>
      {shown.length > 0 && (
        <ul class="rows">
          {shown.map(({ session, trigger, messageId }) => (
            <li key={session}>
              <SessionLink name={session} />
              <span class="when">
                {word(Trigger, trigger)}
                {messageId && (
                  <>
                    {" "}
                    · <MessageLink id={messageId} />
                  </>
                )}
              </span>
            </li>
          ))}
        </ul>
      )}
      {more}
      <p class="muted small">
        As of <Clock at={millis(recovery.evaluatedAt)} />, if no worker came back.
        {continuation && ` Continuation is ${continuation.enabled ? "on" : "off"}.`}
      </p>
    </>
  );
}

export function Preview({ scope }: { scope: Scope }) {
  const query = useQuery(
    scopeName(scope),
    async (call) => (await api.recovery.previewRecovery({ scope: { scope } }, call)).recovery,
    { on: isChange, revision: tasksDone.value, restMs: 2000 },
  );
  return (
    <Section title="Restart preview">
      <Loaded query={query}>{(recovery) => recovery && <Prediction recovery={recovery} />}</Loaded>
    </Section>
  );
}
