"""Turnwire's decisions. Nothing here does I/O, reads a clock or awaits."""

# Nothing calls these modules but the scheduler, and importing them registers their handlers.
from turnwire_actors.peer_mailbox import handovers as _handovers  # noqa: F401
from turnwire_actors.peer_mailbox import notices as _notices  # noqa: F401
from turnwire_actors.peer_mailbox import tasks as _tasks  # noqa: F401
from turnwire_actors.session import cancelling as _cancelling  # noqa: F401
from turnwire_actors.session import settlement as _settlement  # noqa: F401
from turnwire_actors.supervisor import budgets as _budgets  # noqa: F401
from turnwire_actors.supervisor import child_groups as _child_groups  # noqa: F401
from turnwire_actors.turn_owner import admission as _admission  # noqa: F401
from turnwire_actors.turn_owner import inputs as _inputs  # noqa: F401
