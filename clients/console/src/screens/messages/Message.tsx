import { may, me } from "../../api/account.ts";
import { api } from "../../api/client.ts";
import {
  DeliveryState,
  Kind,
  type Message,
  Mode,
  Origin,
  Outcome,
  type Stage,
} from "../../api/protos.ts";
import { useQuery } from "../../live/query.ts";
import { paths } from "../../router.ts";
import { duration, millis, word } from "../../text/format.ts";
import { Text } from "../../text/Text.tsx";
import { Badge, MessageBadge, toneOf } from "../../ui/Badge.tsx";
import { Facts, Page, Section } from "../../ui/layout.tsx";
import { MessageLink, SessionLink } from "../../ui/links.tsx";
import { Loaded } from "../../ui/states.tsx";
import { propose, ReasonField, reasonIn, type Task, tasksDone } from "../../ui/Task.tsx";
import { Clock } from "../../ui/Time.tsx";
import { resend } from "../maintenance/tasks.tsx";
import { BodyView } from "../session/BlockView.tsx";

const MEANINGS: Partial<Record<DeliveryState, string>> = {
  [DeliveryState.SCHEDULED]: "Waiting for its time.",
  [DeliveryState.QUEUED]: "Waiting for a turn, a receiver, an approver or a link.",
  [DeliveryState.PARKED]: "Waiting to be read. It starts no turn.",
  [DeliveryState.HELD]: "It would start a turn, but waits for a release.",
  [DeliveryState.CLAIMED]: "Reserved by a turn that is starting.",
  [DeliveryState.DELIVERED]: "Handed to a turn, a receiver or another project.",
  [DeliveryState.CONSUMED]: "Acknowledged, or its turn has committed.",
  [DeliveryState.SUPERSEDED]: "Replaced by newer progress, or by the close of its task.",
  [DeliveryState.EXPIRED]: "Its time ran out before it was delivered.",
  [DeliveryState.WITHDRAWN]: "Taken back.",
  [DeliveryState.DISCARDED]: "Dropped by an operator, by archiving, or at the far end.",
  [DeliveryState.DEAD]: "Every attempt to deliver it was lost.",
};

const cancelRequest = (messageId: string): Task => ({
  title: `Cancel ${messageId}?`,
  verb: "Cancel the request",
  destructive: true,
  body: (
    <>
      <p>
        It ends as cancelled, with whatever was delegated for it. The session's other work goes on.
      </p>
      <ReasonField />
    </>
  ),
  steps: (form) => [
    {
      label: messageId,
      run: () => api.mail.cancelRequest({ messageId, tree: true, reason: reasonIn(form) }),
    },
  ],
});

const withdraw = (messageId: string): Task => ({
  title: `Withdraw ${messageId}?`,
  verb: "Withdraw",
  destructive: true,
  body: <p>It will not be delivered.</p>,
  steps: () => [{ label: messageId, run: () => api.mail.withdraw({ messageId }) }],
});

function Remedy({ message }: { message: Message }) {
  const { id, kind, state } = message;
  const offer = (label: string, task: Task) => (
    <button onClick={() => propose(task)}>{label}</button>
  );
  if (kind === Kind.CONFIRMATION)
    return (
      <a class="button" href={paths.ask(id)}>
        Show in the inbox
      </a>
    );
  if (state === DeliveryState.DEAD) return may.operate() ? offer("Resend…", resend([id])) : null;
  if (message.replyExpected) return may.cancel() ? offer("Cancel…", cancelRequest(id)) : null;
  const mayWithdraw = may.operate() || (may.send() && message.sender === me());
  const isWaiting = state <= DeliveryState.HELD && !message.inReplyTo;
  return mayWithdraw && isWaiting ? offer("Withdraw…", withdraw(id)) : null;
}

function Trail({ trail }: { trail: Stage[] }) {
  return (
    <ol class="trail">
      {trail.map(({ state, at }, index) => {
        const before = trail[index - 1]?.at;
        const name = word(DeliveryState, state);
        return (
          <li class={toneOf(name)}>
            <p>
              <Badge>{name}</Badge>
              {at && (
                <span class="when">
                  {before && <>+{duration(millis(at) - millis(before))} · </>}
                  <Clock at={millis(at)} exact />
                </span>
              )}
            </p>
            {trail.findIndex((stage) => stage.state === state) === index && (
              <p class="muted">{MEANINGS[state]}</p>
            )}
          </li>
        );
      })}
    </ol>
  );
}

function Reply({ id }: { id: string }) {
  const query = useQuery(id, (call) => api.mail.getMessage({ messageId: id }, call));
  return (
    <Section title="Reply" tools={<MessageLink id={id} />}>
      <Loaded query={query}>{({ message }) => <Content message={message} />}</Loaded>
    </Section>
  );
}

function Content({ message }: { message?: Message }) {
  if (message?.erased) return <p class="muted">It was erased with its session.</p>;
  if (!message?.body?.content.value && !message?.error) return <p class="muted">It is empty.</p>;
  return (
    <>
      <BodyView body={message.body} />
      {message.error && !message.replyId && (
        <p class="error verbatim">
          <Text>{message.error}</Text>
        </p>
      )}
    </>
  );
}

function Envelope({ message }: { message: Message }) {
  const link = (id: string) => id && id !== message.id && <MessageLink id={id} />;
  const time = (at: Message["deadline"]) => at && <Clock at={millis(at)} />;
  return (
    <Facts
      of={{
        From: (
          <>
            <SessionLink name={message.sender} />{" "}
            <span class="muted">{word(Origin, message.origin)}</span>
          </>
        ),
        To: <SessionLink name={message.to} />,
        Kind: message.kind === Kind.REPLY_REQUIRED ? "request" : word(Kind, message.kind),
        Outcome: message.outcome > 0 && <Badge>{word(Outcome, message.outcome)}</Badge>,
        Mode:
          message.mode > Mode.QUEUE &&
          word(Mode, message.mode) + (message.steerMissed ? ", but queued" : ""),
        Attempts: message.attempts,
        Task: message.task !== message.id && message.task && <Text exact>{message.task}</Text>,
        Room: message.room,
        "In reply to": link(message.inReplyTo),
        "Steered into": link(message.steeredInto),
        "Superseded by": link(message.supersededBy),
        Cause: link(message.cause),
        Due: time(message.deliverAt),
        Deadline: time(message.deadline),
        Expires: time(message.expiresAt),
      }}
    />
  );
}

export function MessageScreen({ id }: { id: string }) {
  const query = useQuery(id, (call) => api.mail.getMessage({ messageId: id }, call), {
    on: ({ event }) => event.case === "hold" || (event.case === "message" && event.value.id === id),
    everyMs: 5000,
    revision: tasksDone.value,
  });
  const message = query.data?.message;
  const tools = message && (
    <>
      <MessageBadge message={message} />
      <span class="push" />
      <Remedy message={message} />
    </>
  );
  return (
    <Page title={message ? `Message ${id}` : "Message"} tools={tools}>
      <Loaded query={query}>
        {({ trail }) =>
          message && (
            <div class="halves">
              <Section title="Trail">
                <Trail trail={trail} />
              </Section>
              <div class="stack">
                <Section title="Body">
                  <Content message={message} />
                </Section>
                {message.replyId && <Reply id={message.replyId} />}
                <Section title="Envelope">
                  <Envelope message={message} />
                </Section>
              </div>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
