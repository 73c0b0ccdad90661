"""Finds the request that each busy session is working on, for `turnwire top`."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from turnwire import Client, Session, SessionStatus, TurnwireError
from turnwire.cli.text import excerpt

MOST_SESSIONS = 200
_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Assignment:
    """`message_id` and `sender` are None for work that serves no request."""

    message_id: str | None
    sender: str | None
    text: str


class Assignments:
    def __init__(self, client: Client) -> None:
        self._client = client
        # A turn never changes its request, so each is read once while it runs.
        self._of_turn: dict[str, Assignment] = {}
        self._were_busy: set[str] | None = None

    async def of(self, sessions: Iterable[Session]) -> dict[str, Assignment]:
        """After the first sample, work that is over within one sample is not read, or shown."""
        busy = list(islice(filter(_is_busy, sessions), MOST_SESSIONS))
        before, self._were_busy = self._were_busy, {session.name for session in busy}
        busy = [session for session in busy if before is None or session.name in before]
        read = await asyncio.gather(*map(self._read, busy))
        found = [(session, work) for session, work in zip(busy, read, strict=True) if work]
        self._of_turn = {session.turn_id: work for session, work in found if session.turn_id}
        return {session.name: work for session, work in found}

    async def _read(self, session: Session) -> Assignment | None:
        if session.turn_id in self._of_turn:
            return self._of_turn[session.turn_id]
        with suppress(TurnwireError):  # Retention or a deletion may have taken it meanwhile.
            turn = await self._client.turn(session.turn_id or session.last_turn_id or "")
            if not turn.message_id:
                work = Assignment(None, None, f"({turn.first_trigger or turn.trigger})")
                return work if session.turn_id else None
            request = await self._client.message(turn.message_id)
            if session.turn_id or not request.outcome:
                text = " ".join(request.text[: 10 * _CHARACTERS].split())
                return Assignment(request.id, request.sender, excerpt(text, _CHARACTERS))
        return None


def _is_busy(session: Session) -> bool:
    """One that has yielded has no turn, and still has its request."""
    resting = session.status in (SessionStatus.IDLE, SessionStatus.ARCHIVED)
    return bool(session.turn_id or (session.last_turn_id and (session.waiting_on or not resting)))
