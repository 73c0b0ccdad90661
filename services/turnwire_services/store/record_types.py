"""Which class is stored under which name.

Each name is that of a message in `records.proto`, and is also written in every row of `records`.
It is part of the storage format, so it stays as it is when its class is renamed.
"""

from turnwire_actors import (
    Cause,
    ClosedTask,
    CommandResult,
    Counters,
    DeletedName,
    Descendant,
    Details,
    Globals,
    Hold,
    Intent,
    Lineage,
    OldState,
    Parcel,
    PeerMailbox,
    Policy,
    Progress,
    Question,
    RecoveryMarker,
    Report,
    Requester,
    Room,
    SavedState,
    Sender,
    Session,
    Settled,
    SharedBody,
    SharedBodyUsers,
    Spent,
    Step,
    StepGroup,
    StoredHold,
    Subscription,
    Supervision,
    Supervisor,
    Timer,
    Turn,
    TurnOwner,
    Unnamed,
    WakeGroup,
    Work,
)
from turnwire_services.access.authenticator import Secret
from turnwire_services.access.tokens import StoredToken

STORED_NAMES: dict[type, str] = {
    Cause: "Cause",
    ClosedTask: "ClosedTask",
    Counters: "Counters",
    DeletedName: "DeletedName",
    Descendant: "Descendant",
    Globals: "Globals",
    Hold: "Hold",
    Intent: "Intent",
    Lineage: "Lineage",
    RecoveryMarker: "Marker",
    OldState: "OldState",
    Parcel: "Parcel",
    PeerMailbox: "PeerMailbox",
    Policy: "Policy",
    Progress: "Progress",
    Question: "Question",
    CommandResult: "Receipt",
    Report: "Report",
    Requester: "Requester",
    Room: "Room",
    SavedState: "SavedState",
    Secret: "Secret",
    Sender: "Sender",
    Session: "Session",
    Settled: "Settled",
    SharedBody: "SharedBody",
    SharedBodyUsers: "SharedBodyUsers",
    Spent: "Spent",
    Step: "Step",
    StepGroup: "StepGroup",
    StoredHold: "StoredHold",
    StoredToken: "StoredToken",
    Subscription: "Subscription",
    Supervision: "Supervision",
    Supervisor: "Supervisor",
    Details: "Terms",
    Timer: "Timer",
    Turn: "Turn",
    TurnOwner: "TurnOwner",
    Unnamed: "Unnamed",
    WakeGroup: "WakeGroup",
    Work: "Work",
}

LISTED_BY_END = (
    "ended_at != 0 AND sort NOT IN "
    "('Turn', 'Receipt', 'SavedState', 'Cause', 'ClosedTask', 'SharedBody')"
)
"""The condition of the index `ended_by_sort`, which spares the records that turns write."""

STORED_FIELDS = {
    "group": "batch",
    "human_request": "mandate",
    "human_request_at": "mandate_at",
    "resuming_request": "gather",
    "sent_requests": "errands",
    "steering_requests": "riders",
}
"""The fields whose name in `records.proto` differs from their name in the class."""
