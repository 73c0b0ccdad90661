"""Turnwire's decisions. Nothing here reads a clock or awaits, and only `StoreReader` does I/O.

`Project` is the door. These are the only names that the server may import.
"""

from typing import TypeAlias

from turnwire_actors.commands import arguments, cancelling, deleting, following, tells
from turnwire_actors.commands import confirmations as confirmation_service
from turnwire_actors.commands import durable as durable_service
from turnwire_actors.commands import history as history_service
from turnwire_actors.commands import mail as mail_service
from turnwire_actors.commands import output as output_service
from turnwire_actors.commands import policies as policy_service
from turnwire_actors.commands import questions as question_service
from turnwire_actors.commands import recovery as recovery_service
from turnwire_actors.commands import sessions as session_service
from turnwire_actors.commands import turns as turn_service
from turnwire_actors.commands.arguments import page_size
from turnwire_actors.commands.events import snapshot
from turnwire_actors.commands.guard import check_call, guarded
from turnwire_actors.commands.mail import abandon, ask, look_up, send
from turnwire_actors.commands.operations import list_links, list_progress
from turnwire_actors.commands.sessions import wait_until_settled
from turnwire_actors.commands.turns import wake_when
from turnwire_actors.context import Action, Context, Surroundings
from turnwire_actors.crossing import arrivals, audits, inspections, probes
from turnwire_actors.crossing.audits import Audit
from turnwire_actors.crossing.departures import PARCELS_PER_CALL, PARCELS_PER_PACK, forwarded, pack
from turnwire_actors.crossing.restores import end_lost_requests
from turnwire_actors.kernel import changes, reader
from turnwire_actors.kernel.address import (
    DEFAULT_PROJECT,
    SYSTEM,
    TURN,
    Address,
    check_name,
    parse_id,
    resolve,
)
from turnwire_actors.kernel.caller import SERVER, Caller
from turnwire_actors.kernel.changes import Answer, EventSeries, Happening, Transition
from turnwire_actors.kernel.columns import Columns
from turnwire_actors.kernel.entries import FIRST_POSITION, ROW_BYTES, ROW_ENTRIES, Entry, Passage
from turnwire_actors.kernel.intents import Intent, Progress
from turnwire_actors.kernel.limits import MIB, Limits
from turnwire_actors.kernel.reader import R, Record, Tally
from turnwire_actors.kernel.records import CommandResult, Counters, Lineage, Records
from turnwire_actors.kernel.refusal import Refusal, denied, invalid, quoted
from turnwire_actors.kernel.steps import OnSnapshot, Rest, Steps
from turnwire_actors.kernel.times import duration, seconds_of, set_time, timestamp
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery
from turnwire_actors.mail.bundles import (
    BUNDLE_SPAN,
    delivered_mail,
    queued_mail,
)
from turnwire_actors.mail.message import (
    AMBIENT,
    DONE,
    IN_HAND,
    NO_DETAILS,
    RESIDENT_BODY_BYTES,
    Details,
    Message,
    Question,
    Requester,
    lane_of,
)
from turnwire_actors.mail.outbox import Parcel
from turnwire_actors.mail.sequences import Sender
from turnwire_actors.mail.shared_bodies import SharedBody, SharedBodyUsers
from turnwire_actors.peer_mailbox.state import ClosedTask, PeerMailbox, Room
from turnwire_actors.project import Project
from turnwire_actors.recovery.clock import SMALLEST_STEP_SECONDS
from turnwire_actors.recovery.needed_results import keep_needed_results
from turnwire_actors.recovery.old_steps import remove_old_steps
from turnwire_actors.recovery.retention import remove_unnamed
from turnwire_actors.session.decisions import Settled
from turnwire_actors.session.state import (
    DeletedName,
    Descendant,
    OldState,
    SavedState,
    Session,
    Unnamed,
    WakeGroup,
)
from turnwire_actors.session_actors import RecoveryMarker
from turnwire_actors.supervisor.cycles import cycle_from, ending, sessions_in
from turnwire_actors.supervisor.holds import KEPT_HISTORY
from turnwire_actors.supervisor.policies import put_policy
from turnwire_actors.supervisor.state import (
    EVERYWHERE,
    Cause,
    Globals,
    Hold,
    Policy,
    Report,
    StoredHold,
    Subscription,
    Supervision,
    Supervisor,
    Timer,
)
from turnwire_actors.supervisor.timers import note_time
from turnwire_actors.transcripts import Spent
from turnwire_actors.turn_owner.leases import extend_leases, prepare_to_stop
from turnwire_actors.turn_owner.state import Step, StepGroup, Turn, TurnOwner, Work, Worker
from turnwire_actors.turn_owner.workers import greet_workers, reattach
from turnwire_actors.views.entries import is_piece
from turnwire_actors.views.findings import MAX_FINDINGS
from turnwire_actors.views.gauges import Gauges, count_project
from turnwire_actors.views.holds import hold_view
from turnwire_actors.views.items import MAX_ITEMS
from turnwire_actors.views.live_entries import live_frame
from turnwire_actors.views.messages import PAGE_BYTES
from turnwire_actors.views.positions import position_of
from turnwire_actors.views.status import Status
from turnwire_actors.views.trees import sessions_of, trees_of

Changes: TypeAlias = changes.Changes[Message]
StoreReader: TypeAlias = reader.StoreReader[Message]

__all__ = [
    "AMBIENT",
    "BUNDLE_SPAN",
    "DEFAULT_PROJECT",
    "DONE",
    "EVERYWHERE",
    "FIRST_POSITION",
    "IN_HAND",
    "KEPT_HISTORY",
    "MAX_FINDINGS",
    "MAX_ITEMS",
    "MIB",
    "NO_DETAILS",
    "PAGE_BYTES",
    "PARCELS_PER_CALL",
    "PARCELS_PER_PACK",
    "RESIDENT_BODY_BYTES",
    "ROW_BYTES",
    "ROW_ENTRIES",
    "SERVER",
    "SMALLEST_STEP_SECONDS",
    "SYSTEM",
    "TURN",
    "Action",
    "Address",
    "Answer",
    "Audit",
    "Caller",
    "Cause",
    "Changes",
    "ClosedTask",
    "Columns",
    "CommandResult",
    "Context",
    "Counters",
    "DeletedName",
    "Descendant",
    "Details",
    "Entry",
    "EventSeries",
    "Gauges",
    "Globals",
    "Happening",
    "Hold",
    "Intent",
    "Limits",
    "Lineage",
    "Message",
    "OldState",
    "OnSnapshot",
    "Parcel",
    "Passage",
    "PeerMailbox",
    "Policy",
    "Progress",
    "Project",
    "Question",
    "R",
    "Record",
    "Records",
    "RecoveryMarker",
    "Refusal",
    "Report",
    "Requester",
    "Rest",
    "Room",
    "SavedState",
    "Sender",
    "Session",
    "Settled",
    "SharedBody",
    "SharedBodyUsers",
    "Spent",
    "Status",
    "Step",
    "StepGroup",
    "Steps",
    "StoreReader",
    "StoredHold",
    "Subscription",
    "Supervision",
    "Supervisor",
    "Surroundings",
    "Tally",
    "Timer",
    "Transition",
    "Turn",
    "TurnOwner",
    "Unnamed",
    "WakeGroup",
    "Work",
    "Worker",
    "abandon",
    "arguments",
    "arrivals",
    "ask",
    "audits",
    "cancelling",
    "check_call",
    "check_name",
    "confirmation_service",
    "count_project",
    "cycle_from",
    "deleting",
    "delivered_mail",
    "delivery",
    "denied",
    "durable_service",
    "duration",
    "end_lost_requests",
    "ending",
    "extend_leases",
    "following",
    "forwarded",
    "greet_workers",
    "guarded",
    "history_service",
    "hold_view",
    "inspections",
    "invalid",
    "is_piece",
    "keep_needed_results",
    "lane_of",
    "list_links",
    "list_progress",
    "live_frame",
    "look_up",
    "mail_service",
    "note_time",
    "output_service",
    "pack",
    "page_size",
    "parse_id",
    "policy_service",
    "position_of",
    "prepare_to_stop",
    "probes",
    "put_policy",
    "question_service",
    "queued_mail",
    "quoted",
    "reattach",
    "recovery_service",
    "remove_old_steps",
    "remove_unnamed",
    "resolve",
    "seconds_of",
    "send",
    "session_service",
    "sessions_in",
    "sessions_of",
    "set_time",
    "snapshot",
    "tells",
    "timestamp",
    "trees_of",
    "turn_service",
    "wait_until_settled",
    "wake_when",
    "word",
]  # fmt: skip
