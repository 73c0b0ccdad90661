"""Carries an agent's output and questions to the turn that it is running under."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from turnwire import Answer as Verdict
from turnwire import Artifact, Outcome, Starting, ToolCall, Turn, TurnwireError, Usage
from turnwire._pieces import Recordable
from turnwire.bridges.agent import Decision, Question
from turnwire.bridges.answer import Answer
from turnwire.bridges.attachments import not_text
from turnwire.bridges.prompts import notice_text, steering_prompt
from turnwire.bridges.recorder import Recorder, Speech
from turnwire.bridges.reply_file import take_reply
from turnwire.bridges.standing import Standing
from turnwire.cli.text import excerpt, visible

T = TypeVar("T")

_log = logging.getLogger(__name__)
_CANCEL_SECONDS = 5.0
_NOTICE_CHARACTERS = 4000


class TurnHost:
    def __init__(
        self,
        standing: Standing | None,
        reply_path: Path,
        wants_turn: Callable[[], None],
        acted_unowned: Callable[[str], None],
    ) -> None:
        self.turn: Starting | Turn | None = None
        self.wants_turn = wants_turn
        self.acted_unowned = acted_unowned
        self.answer = Answer()
        # What the requester must learn of this turn, whatever the agent tells it.
        self.remarks: list[str] = []
        # Whether the agent has begun a tool call in this turn.
        self.has_acted = False
        self._standing = standing
        self._reply_path = reply_path
        self._recorder = Recorder()
        self._line_open = False
        self._asking: set[asyncio.Task[Any]] = set()

    def begin(self, turn: Starting | Turn) -> None:
        self.turn, self.remarks, self.has_acted = turn, [], False
        self.answer.clear()
        self._recorder.write_to(turn if isinstance(turn, Turn) else None)

    def end(self) -> None:
        """Neither protocol finishes a cancel while a question is open, so those are dropped."""
        self.turn, self._line_open = None, False
        for asking in self._asking:
            asking.cancel()

    def stop_recording(self) -> None:
        """What comes from now on is kept for the next turn's transcript."""
        self._recorder.write_to(None)

    def output(self, text: str) -> None:
        if text:
            self.answer.add(text)
            self._line_open = not text.endswith("\n")
            self._recorder.add(Speech(text))

    def think(self, text: str) -> None:
        if text:
            self._recorder.add(Speech(text, is_thought=True))

    def record(self, item: Recordable) -> None:
        if isinstance(item, ToolCall):
            self.answer.end_passage()
            self.answer.ends_in_denial, self.has_acted = False, True
        if not (isinstance(item, Usage) and item == Usage(model=item.model)):
            self._recorder.add(item)

    def attach(self, artifact: Artifact) -> None:
        about = ", ".join(filter(None, [artifact.media_type, excerpt(artifact.uri or "", 2000)]))
        where = "" if artifact.body is None else ", in the transcript"
        self.answer.add(visible(f"[{artifact.name} ({about}){where}]"))
        self._recorder.add(artifact)

    def notice(self, text: str) -> None:
        line = visible(excerpt(text.strip(), _NOTICE_CHARACTERS))
        is_ending = isinstance(self.turn, Turn) and not self._recorder.has_turn
        if self.turn is None or is_ending:
            _log.info("between turns: %s", line)
        self._recorder.add(Speech("\n" * self._line_open + f"[{line}]\n"))
        self._line_open = False

    async def flush(self) -> None:
        await self._recorder.flush()

    async def decide(self, question: Question) -> Decision | None:
        if (turn := self.turn) is None or self._standing is None:
            return None
        decision = await self._standing.decide(turn, question)
        if self.turn is None or self.turn.id != turn.id:
            return None  # It ended while the rules were read.
        decision = decision or await self._confirm(self.turn, question, self._standing)
        if decision and decision.rule:
            self.notice(f"decided by the rule {decision.rule}")
        if decision and not decision.approved and question.permission:
            self.answer.ends_in_denial = True
            action = visible(excerpt(question.action or question.prompt, 200))
            reason = visible(excerpt(decision.text, 1000)) or "none was given"
            self.remarks.append(f"Denied, and not run: {action}\nThe reason: {reason}")
        return decision

    async def ask(
        self, prompt: str, options: Sequence[str], deadline: float | None = None
    ) -> str | None:
        shown = {_readable(option): option for option in options}
        if isinstance(turn := self.turn, Starting):  # Before its admission it may only confirm.
            decision = await self.decide(
                Question(prompt, options=tuple(options), deadline=deadline)
            )
            return (decision.option or decision.text) if decision and decision.approved else None

        async def put(turn: Turn) -> str | None:
            text = _readable(prompt) or "What now?"
            question = await turn.request_question(text, options=shown, deadline=deadline)
            _log.info("%s has a question: see `turnwire questions`", turn.session)
            response = await self._wait(turn, question.id, turn.wait_for_response(question))
            if response.outcome is not Outcome.OK:
                return None
            return shown.get(response.option or "", response.text)

        try:
            return await self._while_wanted(put(turn)) if turn else None
        except TurnwireError as refusal:
            self.notice(f"its question could not be asked: {refusal}")
            return None

    async def wait_for_steering(self) -> None:
        await (self.turn.wait_for_steering() if isinstance(self.turn, Turn) else asyncio.Future())

    async def boundary(self) -> tuple[list[str], str]:
        if not isinstance(self.turn, Turn):
            return [], ""
        boundary = await self.turn.boundary()
        if boundary.steering:
            take_reply(self._reply_path)  # It was written without them.
        for message in boundary.steering:
            if what := not_text(message):
                self.remarks.append(f"The agent was not shown {message.id}, which is {what}.")
        return list(map(steering_prompt, boundary.steering)), notice_text(boundary.notice)

    async def _confirm(
        self, turn: Starting | Turn, question: Question, standing: Standing
    ) -> Decision | None:
        offered = standing.offer_always(question)

        async def put() -> Verdict:
            confirmation = await turn.request_confirmation(
                _readable(offered.prompt) or "Go on?",
                action=_readable(offered.action),
                options=map(_readable, offered.options),
                deadline=offered.deadline,
            )
            _log.info("%s waits for an approval: see `turnwire pending`", turn.session)
            return await self._wait(turn, confirmation.id, turn.wait_for_answer(confirmation))

        try:
            verdict = await self._while_wanted(put())
        except TurnwireError as refusal:
            return Decision(approved=False, text=f"nobody could be asked: {refusal}")
        if verdict is None:
            return None
        if offered is not question:
            standing.note_answer(offered.action, verdict.outcome, verdict.option)
        shown = {_readable(option): option for option in question.options}
        option = shown.get(verdict.option or "", "")
        if verdict and shown and not option:
            return Decision(False, text=f"the approval named none of: {', '.join(shown)}")
        if verdict.outcome not in (Outcome.APPROVED, Outcome.DENIED):
            return Decision(False, text=verdict.text or f"its confirmation was {verdict.outcome}")
        return Decision(bool(verdict), option, verdict.text)

    async def _while_wanted(self, work: Coroutine[Any, Any, T]) -> T | None:
        """Ask, after the output that led up to it. Return None if the turn ends first."""
        asking = asyncio.create_task(self._after_output(work))
        self._asking.add(asking)
        try:
            await asyncio.wait([asking])
            return None if asking.cancelled() else asking.result()
        finally:
            self._asking.discard(asking)
            asking.cancel()
            asking.add_done_callback(lambda _: work.close())

    async def _after_output(self, work: Awaitable[T]) -> T:
        await self.flush()
        return await work

    async def _wait(self, turn: Starting | Turn, id: str, answer: Awaitable[T]) -> T:
        try:
            return await answer
        except TurnwireError as refusal:
            if refusal.reason == "STALE_TURN" and self.turn is turn:
                # The cancel comes on another stream, and the agent must hear of that first.
                await asyncio.sleep(_CANCEL_SECONDS)
            raise
        except asyncio.CancelledError:
            if self.turn and self.turn.id == turn.id and isinstance(self.turn, Turn):
                with suppress(TurnwireError):  # The agent has taken its question back.
                    await self.turn.withdraw(id)
            raise


def _readable(text: str) -> str:
    """Spell out control characters here, so that no approver's screen has to."""
    return "\n".join(visible(line) for line in text.split("\n"))
