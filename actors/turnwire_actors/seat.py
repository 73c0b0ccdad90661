"""One session's actors, which come into memory and leave it together."""

from dataclasses import dataclass
from typing import Any, Self

from turnwire_actors.kernel.shelf import Shelf
from turnwire_actors.peer_mailbox.state import PeerMailbox
from turnwire_actors.session.state import Session
from turnwire_actors.supervisor.state import Supervision
from turnwire_actors.turn_owner.state import TurnOwner


@dataclass(slots=True)
class Marker:
    """Tells a restart to load this session."""

    key: str


@dataclass(slots=True, eq=False)
class Seat:
    name: str
    session: Session
    owner: TurnOwner
    mailbox: PeerMailbox
    supervision: Supervision
    """The project's Supervisor keeps this here, so that it leaves memory with the session."""

    @classmethod
    def new(cls, session: Session) -> Self:
        name = session.key
        return cls(name, session, TurnOwner(name), PeerMailbox(name), Supervision(name))

    @classmethod
    def load(cls, shelf: Shelf, name: str) -> Self | None:
        stored = shelf.records([Session, TurnOwner, PeerMailbox, Supervision], name)
        found: dict[type, Any] = {type(record): record for record in stored}
        if Session not in found:
            return None
        seat = cls.new(found[Session])
        seat.owner = found.get(TurnOwner, seat.owner)
        seat.mailbox = found.get(PeerMailbox, seat.mailbox)
        seat.supervision = found.get(Supervision, seat.supervision)
        return seat

    @property
    def needs_recovery(self) -> bool:
        owner, session, supervision = self.owner, self.session, self.supervision
        return bool(
            owner.turn
            or owner.pending
            or owner.stopped
            or owner.exempt
            or session.errands
            or session.confirmations
            or supervision.timers
            or supervision.reports
        )
