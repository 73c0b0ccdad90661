from turnwire_api.v1 import events_pb2 as _events_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import recovery_pb2 as _recovery_pb2
from turnwire_api.v1 import turns_pb2 as _turns_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Terms(_message.Message):
    __slots__ = ("in_reply_to", "outcome", "error", "reply", "stale", "superseded_by", "mode", "steer_missed", "steered_into", "riders", "wake", "disarmed", "deliver_at", "expires_at", "deadline", "cause", "mandate", "mandate_at", "scope", "turn", "delegation", "job_worker", "room", "copies", "trace_parent", "source", "source_at", "return_to", "option", "question", "interrupted", "live_answer", "interruption", "trace_state", "owner", "room_message", "shares_body", "erased", "sender_deleted", "cause_turns", "alarm", "requester", "trail")
    IN_REPLY_TO_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_BY_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    STEER_MISSED_FIELD_NUMBER: _ClassVar[int]
    STEERED_INTO_FIELD_NUMBER: _ClassVar[int]
    RIDERS_FIELD_NUMBER: _ClassVar[int]
    WAKE_FIELD_NUMBER: _ClassVar[int]
    DISARMED_FIELD_NUMBER: _ClassVar[int]
    DELIVER_AT_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    MANDATE_FIELD_NUMBER: _ClassVar[int]
    MANDATE_AT_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    DELEGATION_FIELD_NUMBER: _ClassVar[int]
    JOB_WORKER_FIELD_NUMBER: _ClassVar[int]
    ROOM_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    TRACE_PARENT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SOURCE_AT_FIELD_NUMBER: _ClassVar[int]
    RETURN_TO_FIELD_NUMBER: _ClassVar[int]
    OPTION_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    LIVE_ANSWER_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTION_FIELD_NUMBER: _ClassVar[int]
    TRACE_STATE_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    ROOM_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    SHARES_BODY_FIELD_NUMBER: _ClassVar[int]
    ERASED_FIELD_NUMBER: _ClassVar[int]
    SENDER_DELETED_FIELD_NUMBER: _ClassVar[int]
    CAUSE_TURNS_FIELD_NUMBER: _ClassVar[int]
    ALARM_FIELD_NUMBER: _ClassVar[int]
    REQUESTER_FIELD_NUMBER: _ClassVar[int]
    TRAIL_FIELD_NUMBER: _ClassVar[int]
    in_reply_to: int
    outcome: _message_pb2.Outcome
    error: str
    reply: int
    stale: bool
    superseded_by: int
    mode: _message_pb2.Mode
    steer_missed: bool
    steered_into: int
    riders: _containers.RepeatedScalarFieldContainer[int]
    wake: bool
    disarmed: bool
    deliver_at: float
    expires_at: float
    deadline: float
    cause: str
    mandate: int
    mandate_at: float
    scope: int
    turn: int
    delegation: bool
    job_worker: str
    room: str
    copies: _containers.RepeatedScalarFieldContainer[int]
    trace_parent: str
    source: str
    source_at: float
    return_to: str
    option: str
    question: Question
    interrupted: bool
    live_answer: bool
    interruption: bytes
    trace_state: str
    owner: str
    room_message: int
    shares_body: bool
    erased: bool
    sender_deleted: bool
    cause_turns: int
    alarm: bool
    requester: Requester
    trail: bytes
    def __init__(self, in_reply_to: _Optional[int] = ..., outcome: _Optional[_Union[_message_pb2.Outcome, str]] = ..., error: _Optional[str] = ..., reply: _Optional[int] = ..., stale: bool = ..., superseded_by: _Optional[int] = ..., mode: _Optional[_Union[_message_pb2.Mode, str]] = ..., steer_missed: bool = ..., steered_into: _Optional[int] = ..., riders: _Optional[_Iterable[int]] = ..., wake: bool = ..., disarmed: bool = ..., deliver_at: _Optional[float] = ..., expires_at: _Optional[float] = ..., deadline: _Optional[float] = ..., cause: _Optional[str] = ..., mandate: _Optional[int] = ..., mandate_at: _Optional[float] = ..., scope: _Optional[int] = ..., turn: _Optional[int] = ..., delegation: bool = ..., job_worker: _Optional[str] = ..., room: _Optional[str] = ..., copies: _Optional[_Iterable[int]] = ..., trace_parent: _Optional[str] = ..., source: _Optional[str] = ..., source_at: _Optional[float] = ..., return_to: _Optional[str] = ..., option: _Optional[str] = ..., question: _Optional[_Union[Question, _Mapping]] = ..., interrupted: bool = ..., live_answer: bool = ..., interruption: _Optional[bytes] = ..., trace_state: _Optional[str] = ..., owner: _Optional[str] = ..., room_message: _Optional[int] = ..., shares_body: bool = ..., erased: bool = ..., sender_deleted: bool = ..., cause_turns: _Optional[int] = ..., alarm: bool = ..., requester: _Optional[_Union[Requester, _Mapping]] = ..., trail: _Optional[bytes] = ...) -> None: ...

class Requester(_message.Message):
    __slots__ = ("name", "owner", "message_id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    owner: str
    message_id: str
    def __init__(self, name: _Optional[str] = ..., owner: _Optional[str] = ..., message_id: _Optional[str] = ...) -> None: ...

class Question(_message.Message):
    __slots__ = ("action", "options", "generation", "keyed", "may_have_run", "spent", "answered_by", "on_behalf_of", "for_input", "step")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    KEYED_FIELD_NUMBER: _ClassVar[int]
    MAY_HAVE_RUN_FIELD_NUMBER: _ClassVar[int]
    SPENT_FIELD_NUMBER: _ClassVar[int]
    ANSWERED_BY_FIELD_NUMBER: _ClassVar[int]
    ON_BEHALF_OF_FIELD_NUMBER: _ClassVar[int]
    FOR_INPUT_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    action: str
    options: _containers.RepeatedScalarFieldContainer[str]
    generation: int
    keyed: bool
    may_have_run: bool
    spent: bool
    answered_by: str
    on_behalf_of: str
    for_input: bool
    step: str
    def __init__(self, action: _Optional[str] = ..., options: _Optional[_Iterable[str]] = ..., generation: _Optional[int] = ..., keyed: bool = ..., may_have_run: bool = ..., spent: bool = ..., answered_by: _Optional[str] = ..., on_behalf_of: _Optional[str] = ..., for_input: bool = ..., step: _Optional[str] = ...) -> None: ...

class Settled(_message.Message):
    __slots__ = ("key", "at")
    KEY_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    key: str
    at: float
    def __init__(self, key: _Optional[str] = ..., at: _Optional[float] = ...) -> None: ...

class Counters(_message.Message):
    __slots__ = ("key", "number", "events", "restored_at", "has_descendants", "position", "clock_at", "clock_steps", "moved_session", "moved_message")
    KEY_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    RESTORED_AT_FIELD_NUMBER: _ClassVar[int]
    HAS_DESCENDANTS_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    CLOCK_AT_FIELD_NUMBER: _ClassVar[int]
    CLOCK_STEPS_FIELD_NUMBER: _ClassVar[int]
    MOVED_SESSION_FIELD_NUMBER: _ClassVar[int]
    MOVED_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    key: str
    number: int
    events: int
    restored_at: float
    has_descendants: bool
    position: int
    clock_at: float
    clock_steps: _containers.RepeatedScalarFieldContainer[float]
    moved_session: str
    moved_message: int
    def __init__(self, key: _Optional[str] = ..., number: _Optional[int] = ..., events: _Optional[int] = ..., restored_at: _Optional[float] = ..., has_descendants: bool = ..., position: _Optional[int] = ..., clock_at: _Optional[float] = ..., clock_steps: _Optional[_Iterable[float]] = ..., moved_session: _Optional[str] = ..., moved_message: _Optional[int] = ...) -> None: ...

class Lineage(_message.Message):
    __slots__ = ("key", "restored_at", "identity")
    KEY_FIELD_NUMBER: _ClassVar[int]
    RESTORED_AT_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    key: str
    restored_at: float
    identity: str
    def __init__(self, key: _Optional[str] = ..., restored_at: _Optional[float] = ..., identity: _Optional[str] = ...) -> None: ...

class Sender(_message.Message):
    __slots__ = ("key", "sequence")
    KEY_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    key: str
    sequence: int
    def __init__(self, key: _Optional[str] = ..., sequence: _Optional[int] = ...) -> None: ...

class Marker(_message.Message):
    __slots__ = ("key",)
    KEY_FIELD_NUMBER: _ClassVar[int]
    key: str
    def __init__(self, key: _Optional[str] = ...) -> None: ...

class Unnamed(_message.Message):
    __slots__ = ("key", "session", "created_at")
    KEY_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    key: str
    session: str
    created_at: float
    def __init__(self, key: _Optional[str] = ..., session: _Optional[str] = ..., created_at: _Optional[float] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("key", "numbers", "text")
    KEY_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    key: str
    numbers: _containers.RepeatedScalarFieldContainer[int]
    text: str
    def __init__(self, key: _Optional[str] = ..., numbers: _Optional[_Iterable[int]] = ..., text: _Optional[str] = ...) -> None: ...

class Session(_message.Message):
    __slots__ = ("key", "agent", "model", "permissions", "ceiling", "worktree", "labels", "ancestors", "generation", "created_at", "archived", "state_turn", "errands", "children", "far_children", "confirmations", "groups", "owner", "first_number", "first_position", "deleted_generation", "deleted_at", "deleting", "question_count", "alarm_count")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class ChildrenEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    KEY_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PERMISSIONS_FIELD_NUMBER: _ClassVar[int]
    CEILING_FIELD_NUMBER: _ClassVar[int]
    WORKTREE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    ANCESTORS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_FIELD_NUMBER: _ClassVar[int]
    ARCHIVED_FIELD_NUMBER: _ClassVar[int]
    STATE_TURN_FIELD_NUMBER: _ClassVar[int]
    ERRANDS_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    FAR_CHILDREN_FIELD_NUMBER: _ClassVar[int]
    CONFIRMATIONS_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    FIRST_NUMBER_FIELD_NUMBER: _ClassVar[int]
    FIRST_POSITION_FIELD_NUMBER: _ClassVar[int]
    DELETED_GENERATION_FIELD_NUMBER: _ClassVar[int]
    DELETED_AT_FIELD_NUMBER: _ClassVar[int]
    DELETING_FIELD_NUMBER: _ClassVar[int]
    QUESTION_COUNT_FIELD_NUMBER: _ClassVar[int]
    ALARM_COUNT_FIELD_NUMBER: _ClassVar[int]
    key: str
    agent: str
    model: str
    permissions: _containers.RepeatedScalarFieldContainer[str]
    ceiling: _containers.RepeatedScalarFieldContainer[str]
    worktree: str
    labels: _containers.ScalarMap[str, str]
    ancestors: _containers.RepeatedScalarFieldContainer[str]
    generation: int
    created_at: float
    archived: bool
    state_turn: int
    errands: _containers.RepeatedScalarFieldContainer[int]
    children: _containers.ScalarMap[str, int]
    far_children: _containers.RepeatedScalarFieldContainer[str]
    confirmations: _containers.RepeatedScalarFieldContainer[int]
    groups: _containers.RepeatedCompositeFieldContainer[WakeGroup]
    owner: str
    first_number: int
    first_position: int
    deleted_generation: int
    deleted_at: float
    deleting: bool
    question_count: int
    alarm_count: int
    def __init__(self, key: _Optional[str] = ..., agent: _Optional[str] = ..., model: _Optional[str] = ..., permissions: _Optional[_Iterable[str]] = ..., ceiling: _Optional[_Iterable[str]] = ..., worktree: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., ancestors: _Optional[_Iterable[str]] = ..., generation: _Optional[int] = ..., created_at: _Optional[float] = ..., archived: bool = ..., state_turn: _Optional[int] = ..., errands: _Optional[_Iterable[int]] = ..., children: _Optional[_Mapping[str, int]] = ..., far_children: _Optional[_Iterable[str]] = ..., confirmations: _Optional[_Iterable[int]] = ..., groups: _Optional[_Iterable[_Union[WakeGroup, _Mapping]]] = ..., owner: _Optional[str] = ..., first_number: _Optional[int] = ..., first_position: _Optional[int] = ..., deleted_generation: _Optional[int] = ..., deleted_at: _Optional[float] = ..., deleting: bool = ..., question_count: _Optional[int] = ..., alarm_count: _Optional[int] = ...) -> None: ...

class WakeGroup(_message.Message):
    __slots__ = ("scope", "requests", "missing")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    MISSING_FIELD_NUMBER: _ClassVar[int]
    scope: int
    requests: _containers.RepeatedScalarFieldContainer[int]
    missing: int
    def __init__(self, scope: _Optional[int] = ..., requests: _Optional[_Iterable[int]] = ..., missing: _Optional[int] = ...) -> None: ...

class SavedState(_message.Message):
    __slots__ = ("key", "body")
    KEY_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    key: str
    body: bytes
    def __init__(self, key: _Optional[str] = ..., body: _Optional[bytes] = ...) -> None: ...

class OldState(_message.Message):
    __slots__ = ("key",)
    KEY_FIELD_NUMBER: _ClassVar[int]
    key: str
    def __init__(self, key: _Optional[str] = ...) -> None: ...

class DeletedName(_message.Message):
    __slots__ = ("key", "generation", "at")
    KEY_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    key: str
    generation: int
    at: float
    def __init__(self, key: _Optional[str] = ..., generation: _Optional[int] = ..., at: _Optional[float] = ...) -> None: ...

class TurnOwner(_message.Message):
    __slots__ = ("key", "epoch", "turn", "last_turn", "last_worker", "cause", "pending", "next", "gather", "exempt", "human_streak", "stopped", "errors", "lost_by")
    KEY_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    LAST_TURN_FIELD_NUMBER: _ClassVar[int]
    LAST_WORKER_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    GATHER_FIELD_NUMBER: _ClassVar[int]
    EXEMPT_FIELD_NUMBER: _ClassVar[int]
    HUMAN_STREAK_FIELD_NUMBER: _ClassVar[int]
    STOPPED_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    LOST_BY_FIELD_NUMBER: _ClassVar[int]
    key: str
    epoch: int
    turn: Turn
    last_turn: int
    last_worker: str
    cause: str
    pending: _containers.RepeatedCompositeFieldContainer[Work]
    next: _containers.RepeatedScalarFieldContainer[int]
    gather: int
    exempt: _containers.RepeatedScalarFieldContainer[int]
    human_streak: int
    stopped: bool
    errors: _containers.RepeatedScalarFieldContainer[str]
    lost_by: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, key: _Optional[str] = ..., epoch: _Optional[int] = ..., turn: _Optional[_Union[Turn, _Mapping]] = ..., last_turn: _Optional[int] = ..., last_worker: _Optional[str] = ..., cause: _Optional[str] = ..., pending: _Optional[_Iterable[_Union[Work, _Mapping]]] = ..., next: _Optional[_Iterable[int]] = ..., gather: _Optional[int] = ..., exempt: _Optional[_Iterable[int]] = ..., human_streak: _Optional[int] = ..., stopped: bool = ..., errors: _Optional[_Iterable[str]] = ..., lost_by: _Optional[_Iterable[str]] = ...) -> None: ...

class Work(_message.Message):
    __slots__ = ("number", "trigger", "scope", "request", "attempt", "cause", "mandate", "mandate_at", "note", "reports", "approvals", "first_error", "resumes", "since", "not_before", "deferred", "released", "first_trigger")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    MANDATE_FIELD_NUMBER: _ClassVar[int]
    MANDATE_AT_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    APPROVALS_FIELD_NUMBER: _ClassVar[int]
    FIRST_ERROR_FIELD_NUMBER: _ClassVar[int]
    RESUMES_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    NOT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    DEFERRED_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    FIRST_TRIGGER_FIELD_NUMBER: _ClassVar[int]
    number: int
    trigger: _turns_pb2.Trigger
    scope: int
    request: int
    attempt: int
    cause: str
    mandate: int
    mandate_at: float
    note: str
    reports: _containers.RepeatedCompositeFieldContainer[Report]
    approvals: _containers.RepeatedScalarFieldContainer[int]
    first_error: str
    resumes: int
    since: float
    not_before: float
    deferred: str
    released: bool
    first_trigger: _turns_pb2.Trigger
    def __init__(self, number: _Optional[int] = ..., trigger: _Optional[_Union[_turns_pb2.Trigger, str]] = ..., scope: _Optional[int] = ..., request: _Optional[int] = ..., attempt: _Optional[int] = ..., cause: _Optional[str] = ..., mandate: _Optional[int] = ..., mandate_at: _Optional[float] = ..., note: _Optional[str] = ..., reports: _Optional[_Iterable[_Union[Report, _Mapping]]] = ..., approvals: _Optional[_Iterable[int]] = ..., first_error: _Optional[str] = ..., resumes: _Optional[int] = ..., since: _Optional[float] = ..., not_before: _Optional[float] = ..., deferred: _Optional[str] = ..., released: bool = ..., first_trigger: _Optional[_Union[_turns_pb2.Trigger, str]] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("key", "number", "session", "epoch", "generation", "work", "state", "worker", "steers", "continues", "previous", "started_at", "results", "inbox", "steering", "steered", "last_call", "last_given", "cancelled", "interrupted", "prepared", "may_continue", "ended_at", "ended_by_worker", "error", "result", "state_turn", "lease_until", "recalled", "rearmed", "granted", "last_piece", "output_bytes", "output_cut", "open_steps", "handed_back", "retried", "step_confirmations")
    class OpenStepsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class StepConfirmationsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: str
        def __init__(self, key: _Optional[int] = ..., value: _Optional[str] = ...) -> None: ...
    KEY_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    STEERS_FIELD_NUMBER: _ClassVar[int]
    CONTINUES_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    INBOX_FIELD_NUMBER: _ClassVar[int]
    STEERING_FIELD_NUMBER: _ClassVar[int]
    STEERED_FIELD_NUMBER: _ClassVar[int]
    LAST_CALL_FIELD_NUMBER: _ClassVar[int]
    LAST_GIVEN_FIELD_NUMBER: _ClassVar[int]
    CANCELLED_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTED_FIELD_NUMBER: _ClassVar[int]
    PREPARED_FIELD_NUMBER: _ClassVar[int]
    MAY_CONTINUE_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_BY_WORKER_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    STATE_TURN_FIELD_NUMBER: _ClassVar[int]
    LEASE_UNTIL_FIELD_NUMBER: _ClassVar[int]
    RECALLED_FIELD_NUMBER: _ClassVar[int]
    REARMED_FIELD_NUMBER: _ClassVar[int]
    GRANTED_FIELD_NUMBER: _ClassVar[int]
    LAST_PIECE_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_BYTES_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_CUT_FIELD_NUMBER: _ClassVar[int]
    OPEN_STEPS_FIELD_NUMBER: _ClassVar[int]
    HANDED_BACK_FIELD_NUMBER: _ClassVar[int]
    RETRIED_FIELD_NUMBER: _ClassVar[int]
    STEP_CONFIRMATIONS_FIELD_NUMBER: _ClassVar[int]
    key: str
    number: int
    session: str
    epoch: int
    generation: int
    work: Work
    state: _turns_pb2.TurnState
    worker: str
    steers: bool
    continues: bool
    previous: int
    started_at: float
    results: _containers.RepeatedScalarFieldContainer[int]
    inbox: _containers.RepeatedScalarFieldContainer[int]
    steering: _containers.RepeatedScalarFieldContainer[int]
    steered: _containers.RepeatedScalarFieldContainer[int]
    last_call: str
    last_given: _containers.RepeatedScalarFieldContainer[int]
    cancelled: str
    interrupted: bool
    prepared: bool
    may_continue: bool
    ended_at: float
    ended_by_worker: bool
    error: str
    result: bytes
    state_turn: int
    lease_until: float
    recalled: _containers.RepeatedScalarFieldContainer[int]
    rearmed: _containers.RepeatedScalarFieldContainer[int]
    granted: int
    last_piece: int
    output_bytes: int
    output_cut: bool
    open_steps: _containers.ScalarMap[str, str]
    handed_back: bool
    retried: bool
    step_confirmations: _containers.ScalarMap[int, str]
    def __init__(self, key: _Optional[str] = ..., number: _Optional[int] = ..., session: _Optional[str] = ..., epoch: _Optional[int] = ..., generation: _Optional[int] = ..., work: _Optional[_Union[Work, _Mapping]] = ..., state: _Optional[_Union[_turns_pb2.TurnState, str]] = ..., worker: _Optional[str] = ..., steers: bool = ..., continues: bool = ..., previous: _Optional[int] = ..., started_at: _Optional[float] = ..., results: _Optional[_Iterable[int]] = ..., inbox: _Optional[_Iterable[int]] = ..., steering: _Optional[_Iterable[int]] = ..., steered: _Optional[_Iterable[int]] = ..., last_call: _Optional[str] = ..., last_given: _Optional[_Iterable[int]] = ..., cancelled: _Optional[str] = ..., interrupted: bool = ..., prepared: bool = ..., may_continue: bool = ..., ended_at: _Optional[float] = ..., ended_by_worker: bool = ..., error: _Optional[str] = ..., result: _Optional[bytes] = ..., state_turn: _Optional[int] = ..., lease_until: _Optional[float] = ..., recalled: _Optional[_Iterable[int]] = ..., rearmed: _Optional[_Iterable[int]] = ..., granted: _Optional[int] = ..., last_piece: _Optional[int] = ..., output_bytes: _Optional[int] = ..., output_cut: bool = ..., open_steps: _Optional[_Mapping[str, str]] = ..., handed_back: bool = ..., retried: bool = ..., step_confirmations: _Optional[_Mapping[int, str]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("key", "attempt", "turn", "call", "finished", "result", "approvals", "began", "requests")
    KEY_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    CALL_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    APPROVALS_FIELD_NUMBER: _ClassVar[int]
    BEGAN_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    key: str
    attempt: int
    turn: int
    call: str
    finished: bool
    result: bytes
    approvals: _containers.RepeatedScalarFieldContainer[int]
    began: int
    requests: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, key: _Optional[str] = ..., attempt: _Optional[int] = ..., turn: _Optional[int] = ..., call: _Optional[str] = ..., finished: bool = ..., result: _Optional[bytes] = ..., approvals: _Optional[_Iterable[int]] = ..., began: _Optional[int] = ..., requests: _Optional[_Iterable[int]] = ...) -> None: ...

class StepGroup(_message.Message):
    __slots__ = ("key", "session", "since", "count")
    KEY_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    key: str
    session: str
    since: float
    count: int
    def __init__(self, key: _Optional[str] = ..., session: _Optional[str] = ..., since: _Optional[float] = ..., count: _Optional[int] = ...) -> None: ...

class Spent(_message.Message):
    __slots__ = ("key", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "cost")
    KEY_FIELD_NUMBER: _ClassVar[int]
    INPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
    CACHE_READ_TOKENS_FIELD_NUMBER: _ClassVar[int]
    CACHE_WRITE_TOKENS_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    key: str
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost: float
    def __init__(self, key: _Optional[str] = ..., input_tokens: _Optional[int] = ..., output_tokens: _Optional[int] = ..., cache_read_tokens: _Optional[int] = ..., cache_write_tokens: _Optional[int] = ..., cost: _Optional[float] = ...) -> None: ...

class PeerMailbox(_message.Message):
    __slots__ = ("key", "generation", "noticed", "human_streak")
    KEY_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    NOTICED_FIELD_NUMBER: _ClassVar[int]
    HUMAN_STREAK_FIELD_NUMBER: _ClassVar[int]
    key: str
    generation: int
    noticed: int
    human_streak: int
    def __init__(self, key: _Optional[str] = ..., generation: _Optional[int] = ..., noticed: _Optional[int] = ..., human_streak: _Optional[int] = ...) -> None: ...

class ClosedTask(_message.Message):
    __slots__ = ("key",)
    KEY_FIELD_NUMBER: _ClassVar[int]
    key: str
    def __init__(self, key: _Optional[str] = ...) -> None: ...

class Room(_message.Message):
    __slots__ = ("key", "members")
    KEY_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    key: str
    members: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, key: _Optional[str] = ..., members: _Optional[_Iterable[str]] = ...) -> None: ...

class Parcel(_message.Message):
    __slots__ = ("key", "destination", "lane", "at", "message", "content")
    KEY_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    LANE_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    key: str
    destination: str
    lane: _message_pb2.Lane
    at: float
    message: int
    content: bytes
    def __init__(self, key: _Optional[str] = ..., destination: _Optional[str] = ..., lane: _Optional[_Union[_message_pb2.Lane, str]] = ..., at: _Optional[float] = ..., message: _Optional[int] = ..., content: _Optional[bytes] = ...) -> None: ...

class Supervisor(_message.Message):
    __slots__ = ("key", "boot", "boot_at", "holds", "exceptions", "history", "continuation", "globals", "policies")
    class HoldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Hold
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Hold, _Mapping]] = ...) -> None: ...
    class ExceptionsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Hold
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Hold, _Mapping]] = ...) -> None: ...
    class ContinuationEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bool
        def __init__(self, key: _Optional[str] = ..., value: bool = ...) -> None: ...
    class PoliciesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Policy
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Policy, _Mapping]] = ...) -> None: ...
    KEY_FIELD_NUMBER: _ClassVar[int]
    BOOT_FIELD_NUMBER: _ClassVar[int]
    BOOT_AT_FIELD_NUMBER: _ClassVar[int]
    HOLDS_FIELD_NUMBER: _ClassVar[int]
    EXCEPTIONS_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    CONTINUATION_FIELD_NUMBER: _ClassVar[int]
    GLOBALS_FIELD_NUMBER: _ClassVar[int]
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    key: str
    boot: int
    boot_at: float
    holds: _containers.MessageMap[str, Hold]
    exceptions: _containers.MessageMap[str, Hold]
    history: _containers.RepeatedCompositeFieldContainer[Hold]
    continuation: _containers.ScalarMap[str, bool]
    globals: Globals
    policies: _containers.MessageMap[str, Policy]
    def __init__(self, key: _Optional[str] = ..., boot: _Optional[int] = ..., boot_at: _Optional[float] = ..., holds: _Optional[_Mapping[str, Hold]] = ..., exceptions: _Optional[_Mapping[str, Hold]] = ..., history: _Optional[_Iterable[_Union[Hold, _Mapping]]] = ..., continuation: _Optional[_Mapping[str, bool]] = ..., globals: _Optional[_Union[Globals, _Mapping]] = ..., policies: _Optional[_Mapping[str, Policy]] = ...) -> None: ...

class Hold(_message.Message):
    __slots__ = ("action", "scope", "by", "at", "reason", "tree", "mark", "count")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    MARK_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    action: _recovery_pb2.HoldAction
    scope: str
    by: str
    at: float
    reason: str
    tree: bool
    mark: int
    count: int
    def __init__(self, action: _Optional[_Union[_recovery_pb2.HoldAction, str]] = ..., scope: _Optional[str] = ..., by: _Optional[str] = ..., at: _Optional[float] = ..., reason: _Optional[str] = ..., tree: bool = ..., mark: _Optional[int] = ..., count: _Optional[int] = ...) -> None: ...

class Globals(_message.Message):
    __slots__ = ("key", "version", "hold", "continuation", "policies", "subscriptions")
    class ContinuationEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bool
        def __init__(self, key: _Optional[str] = ..., value: bool = ...) -> None: ...
    class PoliciesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Policy
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Policy, _Mapping]] = ...) -> None: ...
    class SubscriptionsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Subscription
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Subscription, _Mapping]] = ...) -> None: ...
    KEY_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    CONTINUATION_FIELD_NUMBER: _ClassVar[int]
    POLICIES_FIELD_NUMBER: _ClassVar[int]
    SUBSCRIPTIONS_FIELD_NUMBER: _ClassVar[int]
    key: str
    version: int
    hold: Hold
    continuation: _containers.ScalarMap[str, bool]
    policies: _containers.MessageMap[str, Policy]
    subscriptions: _containers.MessageMap[str, Subscription]
    def __init__(self, key: _Optional[str] = ..., version: _Optional[int] = ..., hold: _Optional[_Union[Hold, _Mapping]] = ..., continuation: _Optional[_Mapping[str, bool]] = ..., policies: _Optional[_Mapping[str, Policy]] = ..., subscriptions: _Optional[_Mapping[str, Subscription]] = ...) -> None: ...

class Subscription(_message.Message):
    __slots__ = ("events", "projects")
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    PROJECTS_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedScalarFieldContainer[_events_pb2.Topic]
    projects: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, events: _Optional[_Iterable[_Union[_events_pb2.Topic, str]]] = ..., projects: _Optional[_Iterable[str]] = ...) -> None: ...

class Policy(_message.Message):
    __slots__ = ("attempts", "concurrency", "cause_turns", "backoff", "max_backoff")
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    CONCURRENCY_FIELD_NUMBER: _ClassVar[int]
    CAUSE_TURNS_FIELD_NUMBER: _ClassVar[int]
    BACKOFF_FIELD_NUMBER: _ClassVar[int]
    MAX_BACKOFF_FIELD_NUMBER: _ClassVar[int]
    attempts: int
    concurrency: int
    cause_turns: int
    backoff: float
    max_backoff: float
    def __init__(self, attempts: _Optional[int] = ..., concurrency: _Optional[int] = ..., cause_turns: _Optional[int] = ..., backoff: _Optional[float] = ..., max_backoff: _Optional[float] = ...) -> None: ...

class Supervision(_message.Message):
    __slots__ = ("key", "supervisor", "supervisor_generation", "cancel_on_failure", "outcomes", "timers", "reports", "losses", "stalled", "orphans")
    class OutcomesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class TimersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Timer
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Timer, _Mapping]] = ...) -> None: ...
    KEY_FIELD_NUMBER: _ClassVar[int]
    SUPERVISOR_FIELD_NUMBER: _ClassVar[int]
    SUPERVISOR_GENERATION_FIELD_NUMBER: _ClassVar[int]
    CANCEL_ON_FAILURE_FIELD_NUMBER: _ClassVar[int]
    OUTCOMES_FIELD_NUMBER: _ClassVar[int]
    TIMERS_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    LOSSES_FIELD_NUMBER: _ClassVar[int]
    STALLED_FIELD_NUMBER: _ClassVar[int]
    ORPHANS_FIELD_NUMBER: _ClassVar[int]
    key: str
    supervisor: str
    supervisor_generation: int
    cancel_on_failure: bool
    outcomes: _containers.ScalarMap[str, int]
    timers: _containers.MessageMap[str, Timer]
    reports: _containers.RepeatedCompositeFieldContainer[Report]
    losses: _containers.RepeatedScalarFieldContainer[float]
    stalled: bool
    orphans: _containers.RepeatedCompositeFieldContainer[Report]
    def __init__(self, key: _Optional[str] = ..., supervisor: _Optional[str] = ..., supervisor_generation: _Optional[int] = ..., cancel_on_failure: bool = ..., outcomes: _Optional[_Mapping[str, int]] = ..., timers: _Optional[_Mapping[str, Timer]] = ..., reports: _Optional[_Iterable[_Union[Report, _Mapping]]] = ..., losses: _Optional[_Iterable[float]] = ..., stalled: bool = ..., orphans: _Optional[_Iterable[_Union[Report, _Mapping]]] = ...) -> None: ...

class Timer(_message.Message):
    __slots__ = ("generation", "due", "interval", "text", "cron", "timezone")
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    DUE_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CRON_FIELD_NUMBER: _ClassVar[int]
    TIMEZONE_FIELD_NUMBER: _ClassVar[int]
    generation: int
    due: float
    interval: float
    text: str
    cron: str
    timezone: str
    def __init__(self, generation: _Optional[int] = ..., due: _Optional[float] = ..., interval: _Optional[float] = ..., text: _Optional[str] = ..., cron: _Optional[str] = ..., timezone: _Optional[str] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("number", "kind", "session", "batch", "text", "name", "at")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    number: int
    kind: _turns_pb2.ReportKind
    session: str
    batch: str
    text: str
    name: str
    at: float
    def __init__(self, number: _Optional[int] = ..., kind: _Optional[_Union[_turns_pb2.ReportKind, str]] = ..., session: _Optional[str] = ..., batch: _Optional[str] = ..., text: _Optional[str] = ..., name: _Optional[str] = ..., at: _Optional[float] = ...) -> None: ...

class Cause(_message.Message):
    __slots__ = ("key", "turns", "budget")
    KEY_FIELD_NUMBER: _ClassVar[int]
    TURNS_FIELD_NUMBER: _ClassVar[int]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    key: str
    turns: int
    budget: int
    def __init__(self, key: _Optional[str] = ..., turns: _Optional[int] = ..., budget: _Optional[int] = ...) -> None: ...

class Secret(_message.Message):
    __slots__ = ("key", "value")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: bytes
    def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...

class StoredToken(_message.Message):
    __slots__ = ("key", "digest", "token")
    KEY_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    key: str
    digest: bytes
    token: bytes
    def __init__(self, key: _Optional[str] = ..., digest: _Optional[bytes] = ..., token: _Optional[bytes] = ...) -> None: ...

class Intent(_message.Message):
    __slots__ = ("key", "signal", "content", "session", "progress")
    KEY_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    key: str
    signal: str
    content: bytes
    session: str
    progress: Progress
    def __init__(self, key: _Optional[str] = ..., signal: _Optional[str] = ..., content: _Optional[bytes] = ..., session: _Optional[str] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("command", "scope", "by", "started_at", "done")
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    command: str
    scope: str
    by: str
    started_at: float
    done: int
    def __init__(self, command: _Optional[str] = ..., scope: _Optional[str] = ..., by: _Optional[str] = ..., started_at: _Optional[float] = ..., done: _Optional[int] = ...) -> None: ...

class Descendant(_message.Message):
    __slots__ = ("key",)
    KEY_FIELD_NUMBER: _ClassVar[int]
    key: str
    def __init__(self, key: _Optional[str] = ...) -> None: ...

class StoredHold(_message.Message):
    __slots__ = ("key", "hold")
    KEY_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    key: str
    hold: Hold
    def __init__(self, key: _Optional[str] = ..., hold: _Optional[_Union[Hold, _Mapping]] = ...) -> None: ...

class SharedBody(_message.Message):
    __slots__ = ("key", "body")
    KEY_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    key: str
    body: bytes
    def __init__(self, key: _Optional[str] = ..., body: _Optional[bytes] = ...) -> None: ...

class SharedBodyUsers(_message.Message):
    __slots__ = ("key", "count")
    KEY_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    key: str
    count: int
    def __init__(self, key: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...
