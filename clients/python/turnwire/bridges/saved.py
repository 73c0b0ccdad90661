"""What a hosted session keeps in its saved state."""

from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

MOST_REMARKS = 20
_MOST_REQUESTS = 10


@dataclass(slots=True)
class Saved:
    # The agent's own id for the conversation.
    conversation: str = ""
    # The value that the session's reset label had when the conversation began.
    reset: str = ""
    # What the conversation has cost, on an agent that reports only that total.
    dollars: float = 0.0
    # That a conversation was lost, until a requester has been told.
    loss: str = ""
    # Why calls were denied, until the agent has been told.
    untold: list[str] = field(default_factory=list)
    # For each request whose turn has yielded: what its reply must say besides the answer.
    remarks: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, state: object) -> "Saved":
        """A session that another kind of worker has served starts afresh."""
        try:
            return _ADAPTER.validate_python(state)
        except ValidationError:
            return cls()

    @property
    def state(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def keep_remarks(self, request: str, remarks: list[str]) -> None:
        """A turn does not know whether it will yield, so the oldest make room for the newest."""
        self.remarks.pop(request, None)
        if remarks:
            self.remarks = dict([*self.remarks.items(), (request, remarks)][-_MOST_REQUESTS:])


_ADAPTER = TypeAdapter(Saved)
