"""One session's actors, which come into memory and leave it together."""

from dataclasses import dataclass, field
from typing import Any, Self

from turnwire_actors.kernel.reader import StoreReader
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.state import PeerMailbox
from turnwire_actors.session.state import Sent, Session
from turnwire_actors.supervisor.state import Supervision
from turnwire_actors.turn_owner.state import TurnOwner


@dataclass(slots=True)
class RecoveryMarker:
    """Tells a restart to load this session."""

    key: str


@dataclass(slots=True, eq=False)
class SessionActors:
    name: str
    session: Session
    owner: TurnOwner
    mailbox: PeerMailbox
    supervision: Supervision
    """The project's Supervisor keeps this here, so that it leaves memory with the session."""
    sent: dict[int, Sent] = field(default_factory=dict)
    """The Session's open requests and confirmations, in order. A restart rebuilds it."""

    @classmethod
    def new(cls, session: Session) -> Self:
        name = session.key
        return cls(name, session, TurnOwner(name), PeerMailbox(name), Supervision(name))

    @classmethod
    def load(cls, reader: StoreReader[Message], *names: str) -> list[Self]:
        """Those of the sessions that exist, from one read."""
        stored = reader.records([Session, TurnOwner, PeerMailbox, Supervision], *names)
        found: dict[tuple[type, str], Any] = {(type(one), one.key): one for one in stored}
        return [
            cls(
                name,
                found[Session, name],
                found.get((TurnOwner, name)) or TurnOwner(name),
                found.get((PeerMailbox, name)) or PeerMailbox(name),
                found.get((Supervision, name)) or Supervision(name),
            )
            for name in names
            if (Session, name) in found
        ]

    @property
    def needs_recovery(self) -> bool:
        owner, session, supervision = self.owner, self.session, self.supervision
        return bool(
            owner.turn
            or owner.pending
            or owner.stopped
            or owner.exempt
            or session.sent_requests
            or session.confirmations
            or supervision.timers
            or supervision.reports
        )
