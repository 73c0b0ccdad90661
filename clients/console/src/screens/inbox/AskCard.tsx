import { may } from "../../api/account.ts";
import { type Decision, Outcome } from "../../api/protos.ts";
import { type Ask, isConfirmation } from "../../live/inbox.ts";
import { inBackground, useQuery } from "../../live/query.ts";
import { readSession } from "../../live/sessions.ts";
import { paths } from "../../router.ts";
import { counted, millis, word } from "../../text/format.ts";
import { Code, Text } from "../../text/Text.tsx";
import { hasHidden } from "../../text/visible.ts";
import { Badge } from "../../ui/Badge.tsx";
import { Icon } from "../../ui/Icon.tsx";
import { Path } from "../../ui/links.tsx";
import { Warning } from "../../ui/states.tsx";
import { Age } from "../../ui/Time.tsx";
import { AnswerForm, mayAnswer } from "./AnswerForm.tsx";

function Folder({ session }: { session: string }) {
  const { data } = useQuery(session, (call) => inBackground(() => readSession(session, call)));
  if (!data?.worktree) return null;
  return (
    <span class="folder">
      <Icon name="folder" />
      <span class="hidden">Folder: </span>
      <Text exact>{data.worktree}</Text>
    </span>
  );
}

function Action({ text }: { text: string }) {
  const lines = text.replace(/\n$/, "").split("\n").length;
  return (
    <div class="action">
      <Code numbered>{text}</Code>
      {(lines > 3 || text.length > 200) && (
        <p class="muted small">
          The action above has {counted(lines, "line")} and {counted(text.length, "character")}.
        </p>
      )}
      {hasHidden(text) && (
        <Warning>The action has invisible characters, which are spelt out above.</Warning>
      )}
    </div>
  );
}

export function Verdict({ of }: { of: Ask | Decision }) {
  return (
    <p class="verdict">
      <Badge>{of.outcome === Outcome.OK ? "answered" : word(Outcome, of.outcome)}</Badge>{" "}
      {of.answeredBy && <span class="muted">by {of.answeredBy} </span>}
      {of.onBehalfOf && (
        <span class="muted">
          for <Text>{of.onBehalfOf}</Text>{" "}
        </span>
      )}
      {of.option && (
        <strong>
          <Text>{of.option}</Text>{" "}
        </strong>
      )}
      {of.text !== of.option && <Text>{of.text}</Text>}
    </p>
  );
}

interface Props {
  ask: Ask;
  /** How it ended, if that is known. */
  decision?: Ask | Decision;
  open: boolean;
  /** Changes whenever the card moves on the page. */
  place?: unknown;
}

export function AskCard({ ask, decision, open, place }: Props) {
  const confirms = isConfirmation(ask);
  return (
    <article
      class={open ? "card ask open" : "card ask"}
      aria-label={`${confirms ? "Approval" : "Question"} from ${ask.session}`}
      tabIndex={-1}
      data-item
    >
      <header>
        <Badge>{confirms ? "approval" : "question"}</Badge>
        <Path names={ask.path.length ? ask.path : [ask.session]} />
        {open && may.read() && <Folder session={ask.session} />}
        <span class="when">
          {open && ask.deadline && (
            <>
              expires in <Age of={millis(ask.deadline)} /> ·{" "}
            </>
          )}
          <a href={paths.ask(ask.id)}>
            <Age of={millis(ask.askedAt)} /> ago
          </a>
        </span>
      </header>
      <p class="prompt">
        <Text>{ask.prompt}</Text>
      </p>
      {confirms && ask.action && <Action text={ask.action} />}
      {confirms && ask.mayHaveRun && (
        <Warning>This may have run already: it was approved once, and that turn was lost.</Warning>
      )}
      <footer>
        {open && mayAnswer(ask) ? (
          <AnswerForm ask={ask} place={place} />
        ) : open ? (
          <p class="muted">
            {ask.options.length > 0 && (
              <>
                Options: <Text>{ask.options.join(", ")}</Text>.{" "}
              </>
            )}
            It waits for someone with the role approve.
          </p>
        ) : decision ? (
          <Verdict of={decision} />
        ) : (
          <p class="muted">No longer open.</p>
        )}
      </footer>
    </article>
  );
}
