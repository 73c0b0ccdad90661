"""What a deletion keeps in memory, so that one search of the project serves its whole tree."""

from collections import deque
from dataclasses import dataclass, field

from turnwire_actors.session.state import Session


@dataclass(slots=True)
class Sweep:
    """It is not stored. After a crash or a move it begins again, with the sessions that remain."""

    mail_after: int
    """The mail of every member has been erased up to this number."""
    members: dict[str, int] = field(default_factory=dict)
    """The stopped sessions that have yet to be removed, each with its `first_number`."""
    stopped_up_to: str = ""
    has_stopped_all: bool = False
    ending: deque[str] = field(default_factory=deque)
    """The members whose work may not have ended."""
    rooms_after: str = ""
    has_left_rooms: bool = False

    def has(self, session: Session) -> bool:
        return self.members.get(session.key) == session.first_number

    def add(self, session: Session) -> None:
        """The searches go back for a new member, since they have passed over what is its own."""
        self.members[session.key] = session.first_number
        self.ending.append(session.key)
        self.mail_after = min(self.mail_after, session.first_number)
        self.rooms_after, self.has_left_rooms = "", False
