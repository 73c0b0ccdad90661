import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import * as pb from "../../api/protos.ts";
import { type Ask, ended, inbox } from "../../live/inbox.ts";
import { paths } from "../../router.ts";
import { countChanges } from "../../text/diff.ts";
import { bodyText, duration, millis, number, usageText, word } from "../../text/format.ts";
import { Markdown } from "../../text/Markdown.tsx";
import { Code, Text } from "../../text/Text.tsx";
import { excerpt } from "../../text/visible.ts";
import { Badge } from "../../ui/Badge.tsx";
import { Icon } from "../../ui/Icon.tsx";
import { SessionLink } from "../../ui/links.tsx";
import { Clock } from "../../ui/Time.tsx";
import { AskCard, Verdict } from "../inbox/AskCard.tsx";
import type { Block } from "./blocks.ts";

/** Its content is drawn only once it is opened. */
function Fold(props: {
  summary: ComponentChildren;
  kind: string;
  children: () => ComponentChildren;
}) {
  const [open, setOpen] = useState(false);
  return (
    <details class={`fold ${props.kind}`} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {props.summary}
      </summary>
      {open && <div class="stack">{props.children()}</div>}
    </details>
  );
}

export function BodyView({ body }: { body?: pb.Body }) {
  const text = bodyText(body);
  if (!text) return null;
  return body?.content.case === "text" ? <Markdown>{text}</Markdown> : <Code>{text}</Code>;
}

function Tool({
  call,
  result,
  over,
}: {
  call?: pb.ToolCall;
  result?: pb.ToolResult;
  over: boolean;
}) {
  const changes = countChanges(result?.diffs.map((diff) => diff.patch).join("\n") ?? "");
  const summary = (
    <>
      <bdi class="tool-name">{excerpt(call?.name ?? "result", 40)}</bdi>
      <bdi class="gist">
        {excerpt(call ? call.title || bodyText(call.input) : (result?.output ?? ""), 200)}
      </bdi>
      {changes.added > 0 && <span class="plus">+{number(changes.added)}</span>}
      {changes.removed > 0 && <span class="minus">−{number(changes.removed)}</span>}
      {result?.failed && <Badge>failed</Badge>}
      {!result && <Badge>{over ? "no result" : "running"}</Badge>}
    </>
  );
  return (
    <Fold kind="tool" summary={summary}>
      {() => (
        <>
          {call && (
            <>
              <p class="label">Input</p>
              <Code>
                {[call.title, bodyText(call.input)].filter(Boolean).join("\n") || call.name}
              </Code>
            </>
          )}
          {result?.output && (
            <>
              <p class="label">Output</p>
              <Code>{result.output}</Code>
            </>
          )}
          {result?.diffs.map((diff) => (
            <>
              <p class="label">
                <Text exact>{diff.path}</Text>
              </p>
              <Code>{diff.patch}</Code>
            </>
          ))}
        </>
      )}
    </Fold>
  );
}

function Letter(props: { kind: string; message: pb.Message; entry: pb.Entry; repeats?: boolean }) {
  const { message, entry, kind } = props;
  const isSent = message.sender === entry.session;
  const isAnswer = kind === "reply" || message.inReplyTo !== "";
  const noun =
    kind === "reply"
      ? "Reply"
      : isAnswer
        ? "Result"
        : message.kind === pb.Kind.REPLY_REQUIRED
          ? "Request"
          : "Mail";
  const other = kind === "reply" || isSent ? message.to : message.sender;
  return (
    <div class={`letter ${kind}`}>
      <header>
        <span>
          {noun} {kind === "reply" || isSent ? "to" : "from"}{" "}
          <SessionLink name={other} beside={entry.session} />
        </span>
        {message.mode > pb.Mode.QUEUE && <Badge>{word(pb.Mode, message.mode)}</Badge>}
        {message.outcome > 0 && <Badge>{word(pb.Outcome, message.outcome)}</Badge>}
        <a
          class="when"
          href={paths.message(kind === "reply" ? entry.messageId : message.id)}
          title="Its trail"
        >
          <Clock at={millis(entry.at)} />
        </a>
      </header>
      {!props.repeats && <BodyView body={message.body} />}
      {message.error && (
        <p class="error verbatim">
          <Text>{message.error}</Text>
        </p>
      )}
    </div>
  );
}

function TurnMark({ turn, spent }: { turn: pb.Turn; spent?: pb.Usage[] }) {
  const took = duration(millis(turn.endedAt) - millis(turn.startedAt));
  const attempt = turn.attempt > 1 ? `, attempt ${turn.attempt}` : "";
  const what = turn.endedAt
    ? `${word(pb.TurnState, turn.state)} after ${took}`
    : `began (${word(pb.Trigger, turn.trigger)}${attempt})`;
  return (
    <>
      <p class="mark">
        Turn {number(turn.epoch)} {what}
        {spent?.length ? ` · ${usageText(spent)}` : ""}
      </p>
      {turn.error && turn.state === pb.TurnState.LOST && (
        <p class="error verbatim">
          <Text>{turn.error}</Text>
        </p>
      )}
    </>
  );
}

function Asked({ ask, decision }: { ask: Ask; decision?: pb.Decision }) {
  const known = decision ?? ended.value.get(ask.id);
  const open = known ? undefined : inbox.value.data?.items.find(({ id }) => id === ask.id);
  return <AskCard ask={open ?? ask} open={open !== undefined} decision={known} />;
}

function Plan({ plan }: { plan: pb.Plan }) {
  return (
    <ul class="plan" aria-label="Plan">
      {plan.items.map(({ text, status }) => (
        <li data-status={word(pb.PlanStatus, status)}>
          <span class="hidden">{word(pb.PlanStatus, status)}: </span>
          <Text>{text}</Text>
        </li>
      ))}
    </ul>
  );
}

function Artifact({ artifact }: { artifact: pb.Artifact }) {
  const summary = (
    <>
      <span class="tool-name">artifact</span>
      <bdi class="gist">{excerpt(artifact.name, 200)}</bdi>
    </>
  );
  return (
    <Fold kind="tool" summary={summary}>
      {() => (
        <>
          {artifact.description && (
            <p>
              <Text>{artifact.description}</Text>
            </p>
          )}
          <Code>{bodyText(artifact.body) || artifact.uri}</Code>
        </>
      )}
    </Fold>
  );
}

export function BlockView({ block }: { block: Block }) {
  const { entry, text } = block;
  const { detail } = entry;
  switch (detail.case) {
    case "request":
    case "reply":
    case "mail":
      return (
        <Letter kind={detail.case} message={detail.value} entry={entry} repeats={block.repeats} />
      );
    case "turn":
      return <TurnMark turn={detail.value} spent={block.spent} />;
    case "confirmation":
    case "question":
      return <Asked ask={detail.value} decision={block.decision} />;
    case "answer":
      return <Verdict of={detail.value} />;
    case "toolCall":
      return <Tool call={detail.value} result={block.result} over={block.over} />;
    case "toolResult":
      return <Tool result={detail.value} over />;
    case "plan":
      return <Plan plan={detail.value} />;

    case "artifact":
      return <Artifact artifact={detail.value} />;
  }
  if (entry.kind === pb.EntryKind.TEXT)
    return (
      <div class="said">
        <Markdown>{text}</Markdown>
      </div>
    );
  if (entry.kind !== pb.EntryKind.THOUGHT) return null;
  const summary = (
    <>
      <span>Thought</span>
      <bdi class="gist">{excerpt(text, 200)}</bdi>
    </>
  );
  return (
    <Fold kind="thought" summary={summary}>
      {() => <Markdown>{text}</Markdown>}
    </Fold>
  );
}
