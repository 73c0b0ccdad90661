import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { may, me } from "../../api/account.ts";
import { api } from "../../api/client.ts";
import { reasonOf } from "../../api/errors.ts";
import { useCommand } from "../../live/command.ts";
import { type Ask, isConfirmation, noteAsks, readAsk } from "../../live/inbox.ts";
import { Text } from "../../text/Text.tsx";
import { Problem } from "../../ui/states.tsx";

/** How long clicks are ignored after a card has moved: they were meant for what was there. */
const SETTLE_MS = 500;

export const mayAnswer = (ask: Ask) =>
  may.approve() || (!isConfirmation(ask) && may.send() && ask.requester === me());

interface Answer {
  approve: boolean;
  text: string;
  option: string;
}

async function send(ask: Ask, { approve, text, option }: Answer, requestId: string) {
  try {
    if (!isConfirmation(ask)) {
      return (await api.questions.respond({ questionId: ask.id, text, option, requestId }))
        .question;
    }
    const { id: confirmationId, session, generation } = ask;
    const request = { confirmationId, session, generation, approve, text, option, requestId };
    return (await api.confirmations.answer(request)).confirmation;
  } catch (error) {
    if (reasonOf(error) !== "ALREADY_SETTLED") throw error;
    return readAsk(ask.id);
  }
}

/** `place` changes whenever the card moves on the page. */
export function AnswerForm({ ask, place }: { ask: Ask; place?: unknown }) {
  const [text, setText] = useState("");
  const [option, setOption] = useState("");
  const [moving, setMoving] = useState(false);
  const form = useRef<HTMLDivElement>(null);
  const group = useId();
  const command = useCommand();

  useLayoutEffect(() => {
    setMoving(true);
    const timer = setTimeout(() => setMoving(false), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [place]);

  // The form goes when the ask ends, and must not take the focus with it.
  useLayoutEffect(() => {
    const own = form.current;
    return () => {
      if (own?.contains(document.activeElement))
        own.closest("article")?.focus({ preventScroll: true });
    };
  }, []);

  const confirms = isConfirmation(ask);
  const isComplete = confirms || (ask.options.length ? option !== "" : text.trim() !== "");

  function answer(approve: boolean, event: UIEvent) {
    const isPointer = event.detail > 0;
    if (!isComplete || (moving && isPointer)) return;
    const given = { approve, text, option: approve ? option : "" };

    void command.run(JSON.stringify(given), async (requestId) => {
      const settled = await send(ask, given, requestId);

      if (settled) noteAsks([settled]);
    });
  }

  const button = (label: string, approve: boolean) => (
    <button
      class={approve ? "primary" : undefined}
      aria-disabled={command.busy || moving || !isComplete}
      aria-busy={command.busy}
      onClick={(event) => answer(approve, event)}
    >
      {label}
    </button>
  );
  const label = confirms
    ? "Reason (optional)"
    : ask.options.length
      ? "Note (optional)"
      : "Your answer";

  return (
    <div class="stack" ref={form}>
      {ask.options.length > 0 && (
        <div class="options" role="radiogroup" aria-label="Options">
          {ask.options.map((each) => (
            <label class="check">
              <input
                type="radio"
                name={group}
                checked={option === each}
                onChange={() => setOption(each)}
              />
              <Text exact>{each}</Text>
            </label>
          ))}
        </div>
      )}
      <div class="answer">
        <textarea
          rows={1}
          aria-label={label}
          placeholder={label}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (!confirms && event.key === "Enter" && (event.ctrlKey || event.metaKey))
              answer(true, event);
          }}
        />
        <div class="buttons">
          {confirms && button("Deny", false)}
          {button(confirms ? "Approve" : "Answer", true)}
        </div>
      </div>
      <Problem>{command.problem}</Problem>
    </div>
  );
}
