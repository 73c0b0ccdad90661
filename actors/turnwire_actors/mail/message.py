"""A message as the actors hold it."""

from dataclasses import dataclass

from turnwire_api import v1 as pb

# Where a message is filed. These numbers are stored.
DONE = 0
RESULTS = 1  # Replies that wait for a wake or a receiver.
HUMAN = 2  # Requests from humans.
WORK = 3  # Other requests.
AMBIENT = 4
REPLIES = 5  # Parked replies.
STALE = 6  # Parked mail that notices leave out.
SCHEDULED = 7
OPEN = 8  # Requests that were handed over for good, and have no outcome yet.
IN_HAND = 9  # With a turn, a retry, a receiver, an approver or the outbox. Always in memory.

RESIDENT_BODY_BYTES = 2048
"""A larger body stays in memory only until it is stored."""

REQUEST_QUEUES = (HUMAN, WORK)
DUE_QUEUES = (RESULTS, HUMAN, WORK)
PARKED_QUEUES = (AMBIENT, REPLIES, STALE)
WAITING_QUEUES = (*DUE_QUEUES, *PARKED_QUEUES, SCHEDULED)

_LANES = {
    pb.KIND_INFORMATIONAL: pb.LANE_AMBIENT,
    pb.KIND_TERMINAL: pb.LANE_AMBIENT,
    pb.KIND_REPLY_REQUIRED: pb.LANE_WORK,
    pb.KIND_CONFIRMATION: pb.LANE_RESPONSE,
}


@dataclass(slots=True)
class Question:
    """What a confirmation or a question has beyond its prompt."""

    action: str = ""
    options: tuple[str, ...] = ()
    generation: int = 0
    keyed: bool = False
    may_have_run: bool = False
    spent: bool = False
    """Its approval went to a step, or to a turn that never committed."""
    answered_by: str = ""
    on_behalf_of: str = ""
    for_input: bool = False
    """It is a question, which takes text or a choice, and not a confirmation."""
    step: str = ""
    """The key of the latest step that asked it."""


@dataclass(slots=True)
class Requester:
    """The token whose request began some work, and that request."""

    name: str
    owner: str
    message_id: str


@dataclass(slots=True)
class Details:
    """The fields that most informational mail does not need. Such mail shares `NO_DETAILS`."""

    in_reply_to: int = 0
    outcome: pb.Outcome = pb.OUTCOME_UNSPECIFIED
    error: str = ""
    reply: int = 0
    stale: bool = False
    superseded_by: int = 0
    mode: pb.Mode = pb.MODE_UNSPECIFIED
    steer_missed: bool = False
    steered_into: int = 0
    steering_requests: tuple[int, ...] = ()
    """Steering requests that share this request's outcome."""
    wake: bool = False
    disarmed: bool = False
    """The work that sent this request was abandoned, so its reply will wake nobody."""
    deliver_at: float = 0.0
    expires_at: float = 0.0
    deadline: float = 0.0
    cause: str = ""
    cause_turns: int = 0
    """The budget that policies gave its cause where it was sent, or 0."""
    human_request: int = 0
    """The human request that this one is, or descends from by delegation. Holds look at it."""
    human_request_at: float = 0.0
    scope: int = 0
    """The `Work.scope` of the turn that sent it."""
    turn: int = 0
    delegation: bool = False
    job_worker: str = ""
    interrupted: bool = False
    """A job whose worker has not been heard from since the latest restart."""
    room: str = ""
    copies: tuple[int, ...] = ()
    trace_parent: str = ""
    trace_state: str = ""
    owner: str = ""
    """The `Caller.owner` of the own token that sent it."""
    source: str = ""
    """Its id in the project that forwarded it."""
    source_at: float = 0.0
    return_to: str = ""
    """The project, perhaps behind a link, that its reply goes to."""
    option: str = ""
    question: Question | None = None
    live_answer: bool = False
    """It answers a confirmation without a key, so it is for the asking turn alone."""
    interruption: bytes = b""
    """A serialised `Interruption`, on a request that asked to interrupt and on its reply."""
    room_message: int = 0
    """On a room's copy: the message that it was made from."""
    shares_body: bool = False
    """Its body is that message's `SharedBody`."""
    erased: bool = False
    """See `Message.erased`."""
    sender_deleted: bool = False
    """Its request id, and any late reply, mean nothing to a new session of its sender's name."""
    alarm: bool = False
    """It is a request that its deadline answers, or the reply to one."""
    requester: Requester | None = None
    """Only on a question, and on a request from another project. Others lead to it by `scope`."""
    trail: bytes = b""
    """See `trail`."""


NO_DETAILS = Details()
"""Shared by all plain mail, and never changed: see `Message.own_details`."""


@dataclass(slots=True, eq=False)
class Message:
    number: int
    kind: pb.Kind
    sender: str
    to: str
    origin: pb.Origin
    sequence: int
    body: bytes | None
    """A serialised `Body`. None while a large one is in the store alone."""
    size: int
    request_id: str
    task: str
    supersede: str
    enqueued_at: float
    details: Details
    lane: pb.Lane
    state: pb.DeliveryState = pb.DELIVERY_STATE_UNSPECIFIED
    queue: int = DONE
    attempts: int = 0
    delivered_at: float = 0.0
    bundle: int = 0
    """The first number of the bundle that it is stored in, if it is in one."""
    bundle_queue: int = DONE
    """Where that bundle says that it is."""
    ended_at: float = 0.0
    stored: bool = False
    """Whether it has a row of its own."""
    in_head: bool = False

    def own_details(self) -> Details:
        if self.details is NO_DETAILS:
            self.details = Details()
        return self.details

    @property
    def expects_reply(self) -> bool:
        return self.kind >= pb.KIND_REPLY_REQUIRED

    @property
    def is_open(self) -> bool:
        return self.kind >= pb.KIND_REPLY_REQUIRED and not self.details.outcome

    @property
    def is_question(self) -> bool:
        question = self.details.question
        return question is not None and question.for_input

    @property
    def is_job_or_alarm(self) -> bool:
        """A request that its own session made, and that no turn serves."""
        return bool(self.details.job_worker) or (self.details.alarm and self.expects_reply)

    @property
    def erased(self) -> bool:
        """Its content went with a session. Mail in a run has no details, but is never empty."""
        return self.details.erased or (self.kind == pb.KIND_INFORMATIONAL and not self.size)

    @property
    def human_request(self) -> int:
        """The human request that lets it pass a hold, or 0. A peer's own request has none."""
        details = self.details
        carried = details.delegation or details.in_reply_to or self.origin == pb.ORIGIN_HUMAN
        return details.human_request if carried else 0

    @property
    def due_at(self) -> float:
        """When it is next to be delivered, or to expire. 0 if it has no such time."""
        details = self.details
        if self.queue == DONE or not (details.deliver_at or details.expires_at or details.deadline):
            return 0.0
        undelivered = self.queue in WAITING_QUEUES or not self.delivered_at
        times = (
            details.deliver_at if self.queue == SCHEDULED else 0.0,
            details.expires_at if undelivered else 0.0,
            details.deadline if self.is_open else 0.0,
        )
        return min(filter(None, times), default=0.0)


def lane_of(kind: pb.Kind, details: Details) -> pb.Lane:
    return pb.LANE_RESPONSE if details.in_reply_to else _LANES[kind]
