"""Turnwire: durable mail and turns for agent sessions. `__all__` is the whole public API."""

from turnwire._bodies import Body
from turnwire._client.client import Client
from turnwire._client.sync import SyncClient, SyncDeliveries, SyncDelivery, SyncFeed
from turnwire._deliveries import Deliveries, Delivery
from turnwire._enums import (
    DeliveryState,
    EventKind,
    HoldAction,
    ItemKind,
    Kind,
    Mode,
    Origin,
    Outcome,
    ReportKind,
    Role,
    SessionStatus,
    Trigger,
    TurnState,
)
from turnwire._errors import TurnwireError
from turnwire._feed import Feed
from turnwire._message import Interruption, Message
from turnwire._options import Options
from turnwire._records import (
    Answer,
    Boundary,
    Confirmation,
    Event,
    Explanation,
    Finding,
    Listing,
    Notice,
    Output,
    Report,
    RequestedTurn,
    Room,
    Session,
    Snapshot,
    TurnRecord,
)
from turnwire._recovery_records import (
    Continuation,
    ContinuationSetting,
    ContinuationSettings,
    Delegation,
    HoldRecord,
    HoldStatus,
    Item,
    PredictedTurn,
    Recovery,
    Release,
    Scope,
)
from turnwire._server_records import Cluster, IssuedToken, Link, Node, Progress, ServerInfo, Token
from turnwire._timers import Timer
from turnwire._worker.granted import Starting
from turnwire._worker.turn import Job, Turn
from turnwire._worker.worker import Worker
from turnwire_api import __version__

__all__ = [
    "Answer",
    "Body",
    "Boundary",
    "Client",
    "Cluster",
    "Confirmation",
    "Continuation",
    "ContinuationSetting",
    "ContinuationSettings",
    "Delegation",
    "Deliveries",
    "Delivery",
    "DeliveryState",
    "Event",
    "EventKind",
    "Explanation",
    "Feed",
    "Finding",
    "HoldAction",
    "HoldRecord",
    "HoldStatus",
    "Interruption",
    "IssuedToken",
    "Item",
    "ItemKind",
    "Job",
    "Kind",
    "Link",
    "Listing",
    "Message",
    "Mode",
    "Node",
    "Notice",
    "Options",
    "Origin",
    "Outcome",
    "Output",
    "PredictedTurn",
    "Progress",
    "Recovery",
    "Release",
    "Report",
    "ReportKind",
    "RequestedTurn",
    "Role",
    "Room",
    "Scope",
    "ServerInfo",
    "Session",
    "SessionStatus",
    "Snapshot",
    "Starting",
    "SyncClient",
    "SyncDeliveries",
    "SyncDelivery",
    "SyncFeed",
    "Timer",
    "Token",
    "Trigger",
    "Turn",
    "TurnRecord",
    "TurnState",
    "TurnwireError",
    "Worker",
    "__version__",
]
