"""Who gives a command, as their token proves it."""

from dataclasses import dataclass, field

from turnwire_actors.kernel.address import DEFAULT_PROJECT, SYSTEM
from turnwire_api import v1 as pb


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    """`@token-name`, or a turn's session."""
    origin: pb.Origin
    roles: frozenset[pb.Role] = frozenset()
    projects: frozenset[str] | None = None
    """None covers every project."""
    home: str = DEFAULT_PROJECT
    """The project of an address that names none."""
    token: str = ""
    """The name of the token that it descends from: its own, or a turn's worker's."""
    link: str = ""
    turn: int = 0
    worker: str = ""
    """Set, in place of `turn`, for whichever turn this worker runs in the session."""
    is_turn: bool = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_turn", bool(self.turn or self.worker))

    def covers(self, project: str) -> bool:
        return self.projects is None or project in self.projects

    def own(self, chosen_id: str) -> str:
        """Scopes an id that a client chose, so that another token cannot present it."""
        return f"{self.name[1:]}/{chosen_id}"


SERVER = Caller(SYSTEM, pb.ORIGIN_SYSTEM, frozenset(pb.Role.values()))  # type: ignore[arg-type]
