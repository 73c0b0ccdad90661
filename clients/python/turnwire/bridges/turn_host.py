"""Carries an agent's output and questions to the turn that it is running under."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from turnwire import Answer, Starting, Turn, TurnwireError
from turnwire.bridges.agent import Decision, Question
from turnwire.bridges.prompts import notice_text, steering_prompt
from turnwire.bridges.reply_file import take_reply
from turnwire.bridges.standing import Standing
from turnwire.cli.text import excerpt, visible

_log = logging.getLogger(__name__)
_CANCEL_SECONDS = 5.0
_SAY_CHARACTERS = 16_000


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
        self._standing = standing
        self._reply_path = reply_path
        self._unsaid = ""
        self._line_open = False
        self._saying: asyncio.Task[None] | None = None
        self._asking: set[asyncio.Task[Answer]] = set()

    def output(self, text: str) -> None:
        if text and isinstance(self.turn, Turn):
            self._unsaid += text
            self._line_open = not text.endswith("\n")
            if self._saying is None or self._saying.done():
                self._saying = asyncio.create_task(self._say(self.turn))

    def tool_started(self, headline: str) -> None:
        self.output("\n" * self._line_open + f"[{visible(excerpt(headline, 200))}]\n")

    async def flush(self) -> None:
        self._line_open = False
        if self._saying:
            await asyncio.shield(self._saying)

    async def decide(self, question: Question) -> Decision | None:
        if (turn := self.turn) is None or self._standing is None:
            return None
        decision = await self._standing.decide(turn, question)
        if self.turn is None or self.turn.id != turn.id:
            return None  # It ended while the rules were read.
        if decision:
            return decision
        offered = self._standing.offer_always(question)
        asking = asyncio.create_task(self._ask(self.turn, offered))
        self._asking.add(asking)
        try:
            await asyncio.wait([asking])
            if asking.cancelled():
                return None
            answer = asking.result()
        except TurnwireError as refusal:
            self.tool_started(f"not approved, since nobody could be asked: {refusal}")
            return None
        finally:
            self._asking.discard(asking)
            asking.cancel()
        if offered is not question:
            self._standing.note_answer(offered.action, answer.outcome, answer.option)
        shown = {_readable(option): option for option in question.options}
        return Decision(bool(answer), shown.get(answer.option or "", ""), answer.text)

    def drop_questions(self) -> None:
        """Neither protocol finishes a cancel while a question is open."""
        self.turn = None
        for asking in self._asking:
            asking.cancel()

    async def boundary(self) -> tuple[list[str], str]:
        if not isinstance(self.turn, Turn):
            return [], ""
        boundary = await self.turn.boundary()
        if boundary.steering:
            take_reply(self._reply_path)  # It was written without them.
        return list(map(steering_prompt, boundary.steering)), notice_text(boundary.notice)

    async def _ask(self, turn: Starting | Turn, question: Question) -> Answer:
        if self._saying:
            await asyncio.shield(self._saying)  # Its reasons come before the question.
        confirmation = await turn.request_confirmation(
            _readable(question.prompt) or "Go on?",
            action=_readable(question.action),
            options=map(_readable, question.options),
            deadline=question.deadline,
        )
        _log.info("%s waits for an approval: see `turnwire pending`", turn.session)
        try:
            return await turn.wait_for_answer(confirmation)
        except TurnwireError as refusal:
            if refusal.reason == "STALE_TURN" and self.turn is turn:
                # The cancel comes on another stream, and the agent must hear of that first.
                await asyncio.sleep(_CANCEL_SECONDS)
            raise
        except asyncio.CancelledError:
            if self.turn and self.turn.id == turn.id and isinstance(self.turn, Turn):
                with suppress(TurnwireError):  # The agent has taken its question back.
                    await self.turn.withdraw(confirmation.id)
            raise

    async def _say(self, turn: Turn) -> None:
        # What arrives during one call goes out together in the next.
        try:
            while self._unsaid:
                text, self._unsaid = self._unsaid[:_SAY_CHARACTERS], self._unsaid[_SAY_CHARACTERS:]
                await turn.say(well_formed(text))
        except TurnwireError:
            self._unsaid = ""


def well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, and protobuf cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _readable(text: str) -> str:
    """Spell out control characters here, so that no approver's screen has to."""
    return "\n".join(visible(line) for line in text.split("\n"))
