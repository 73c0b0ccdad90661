"""Who gives a command, as their token proves it."""

from dataclasses import dataclass, field

from turnwire_actors.kernel.address import DEFAULT_PROJECT, SYSTEM
from turnwire_api import v1 as pb


@dataclass(slots=True, unsafe_hash=True)
class Caller:
    """Never change one. It is not frozen, because that triples the cost of making one."""

    name: str
    """`@token-name`, or a turn's session."""
    origin: pb.Origin
    roles: frozenset[pb.Role] = frozenset()
    projects: frozenset[str] | None = None
    """None covers every project."""
    home: str = DEFAULT_PROJECT
    """The project of an address that names none."""
    token: str = ""
    """The name of the caller's token. For a turn, it is that of the turn's worker."""
    link: str = ""
    turn: int = 0
    worker: str = ""
    """Set, in place of `turn`, for whichever turn this worker runs in the session."""
    owner: str = ""
    """Set for an own token. It tells this token from any other, even of the same name."""
    generation: int = 1
    """With `worker`: the session's generation when the token was issued."""
    is_turn: bool = field(init=False)

    def __post_init__(self) -> None:
        self.is_turn = bool(self.turn or self.worker)

    def covers(self, project: str) -> bool:
        return self.projects is None or project in self.projects

    def own(self, chosen_id: str) -> str:
        """Puts the caller's name before an id that it chose, so that no other can use it."""
        return f"{self.name[1:]}/{chosen_id}"

    def scoped(self, request_id: str) -> str:
        """A request id as it is stored. An own token shares none with others of its name.

        No caller can spell the result, since it holds a tab.
        """
        return f"own\t{self.owner}\t{request_id}" if self.owner and request_id else request_id


SERVER = Caller(SYSTEM, pb.ORIGIN_SYSTEM, frozenset(pb.Role.values()))  # type: ignore[arg-type]
