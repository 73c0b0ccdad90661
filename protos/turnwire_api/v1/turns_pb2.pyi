import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import output_pb2 as _output_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Trigger(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TRIGGER_UNSPECIFIED: _ClassVar[Trigger]
    TRIGGER_REQUEST: _ClassVar[Trigger]
    TRIGGER_RESULT: _ClassVar[Trigger]
    TRIGGER_SUPERVISION: _ClassVar[Trigger]
    TRIGGER_SELF: _ClassVar[Trigger]
    TRIGGER_CONTINUATION: _ClassVar[Trigger]

class TurnState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TURN_STATE_UNSPECIFIED: _ClassVar[TurnState]
    TURN_STATE_STARTING: _ClassVar[TurnState]
    TURN_STATE_RUNNING: _ClassVar[TurnState]
    TURN_STATE_COMPLETED: _ClassVar[TurnState]
    TURN_STATE_YIELDED: _ClassVar[TurnState]
    TURN_STATE_FAILED: _ClassVar[TurnState]
    TURN_STATE_CANCELLED: _ClassVar[TurnState]
    TURN_STATE_LOST: _ClassVar[TurnState]

class ReportKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REPORT_KIND_UNSPECIFIED: _ClassVar[ReportKind]
    REPORT_KIND_MILESTONE: _ClassVar[ReportKind]
    REPORT_KIND_SUMMARY: _ClassVar[ReportKind]
    REPORT_KIND_STALL: _ClassVar[ReportKind]
    REPORT_KIND_ESCALATION: _ClassVar[ReportKind]
    REPORT_KIND_BUDGET: _ClassVar[ReportKind]
    REPORT_KIND_TIMER: _ClassVar[ReportKind]
TRIGGER_UNSPECIFIED: Trigger
TRIGGER_REQUEST: Trigger
TRIGGER_RESULT: Trigger
TRIGGER_SUPERVISION: Trigger
TRIGGER_SELF: Trigger
TRIGGER_CONTINUATION: Trigger
TURN_STATE_UNSPECIFIED: TurnState
TURN_STATE_STARTING: TurnState
TURN_STATE_RUNNING: TurnState
TURN_STATE_COMPLETED: TurnState
TURN_STATE_YIELDED: TurnState
TURN_STATE_FAILED: TurnState
TURN_STATE_CANCELLED: TurnState
TURN_STATE_LOST: TurnState
REPORT_KIND_UNSPECIFIED: ReportKind
REPORT_KIND_MILESTONE: ReportKind
REPORT_KIND_SUMMARY: ReportKind
REPORT_KIND_STALL: ReportKind
REPORT_KIND_ESCALATION: ReportKind
REPORT_KIND_BUDGET: ReportKind
REPORT_KIND_TIMER: ReportKind

class Turn(_message.Message):
    __slots__ = ("id", "session", "epoch", "trigger", "attempt", "state", "message_id", "worker_id", "generation", "started_at", "ended_at", "error", "result", "previous_turn_id", "first_trigger", "handed_back", "retried", "unfinished_steps")
    ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    WORKER_ID_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_TURN_ID_FIELD_NUMBER: _ClassVar[int]
    FIRST_TRIGGER_FIELD_NUMBER: _ClassVar[int]
    HANDED_BACK_FIELD_NUMBER: _ClassVar[int]
    RETRIED_FIELD_NUMBER: _ClassVar[int]
    UNFINISHED_STEPS_FIELD_NUMBER: _ClassVar[int]
    id: str
    session: str
    epoch: int
    trigger: Trigger
    attempt: int
    state: TurnState
    message_id: str
    worker_id: str
    generation: int
    started_at: _timestamp_pb2.Timestamp
    ended_at: _timestamp_pb2.Timestamp
    error: str
    result: _message_pb2.Body
    previous_turn_id: str
    first_trigger: Trigger
    handed_back: bool
    retried: bool
    unfinished_steps: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, id: _Optional[str] = ..., session: _Optional[str] = ..., epoch: _Optional[int] = ..., trigger: _Optional[_Union[Trigger, str]] = ..., attempt: _Optional[int] = ..., state: _Optional[_Union[TurnState, str]] = ..., message_id: _Optional[str] = ..., worker_id: _Optional[str] = ..., generation: _Optional[int] = ..., started_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., ended_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., error: _Optional[str] = ..., result: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., previous_turn_id: _Optional[str] = ..., first_trigger: _Optional[_Union[Trigger, str]] = ..., handed_back: bool = ..., retried: bool = ..., unfinished_steps: _Optional[_Iterable[str]] = ...) -> None: ...

class Notice(_message.Message):
    __slots__ = ("count", "senders", "generation")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SENDERS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    count: int
    senders: _containers.RepeatedScalarFieldContainer[str]
    generation: int
    def __init__(self, count: _Optional[int] = ..., senders: _Optional[_Iterable[str]] = ..., generation: _Optional[int] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("kind", "session", "text", "reported_at", "name")
    KIND_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    REPORTED_AT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    kind: ReportKind
    session: str
    text: str
    reported_at: _timestamp_pb2.Timestamp
    name: str
    def __init__(self, kind: _Optional[_Union[ReportKind, str]] = ..., session: _Optional[str] = ..., text: _Optional[str] = ..., reported_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., name: _Optional[str] = ...) -> None: ...

class Grant(_message.Message):
    __slots__ = ("turn", "turn_token", "session_token", "model", "permissions", "worktree", "labels", "state", "message", "results", "reports", "unread", "notice", "note", "truncated_ids", "next_piece", "piece_bytes")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    TURN_FIELD_NUMBER: _ClassVar[int]
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    SESSION_TOKEN_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PERMISSIONS_FIELD_NUMBER: _ClassVar[int]
    WORKTREE_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_IDS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PIECE_FIELD_NUMBER: _ClassVar[int]
    PIECE_BYTES_FIELD_NUMBER: _ClassVar[int]
    turn: Turn
    turn_token: str
    session_token: str
    model: str
    permissions: _containers.RepeatedScalarFieldContainer[str]
    worktree: str
    labels: _containers.ScalarMap[str, str]
    state: _message_pb2.Body
    message: _message_pb2.Message
    results: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    reports: _containers.RepeatedCompositeFieldContainer[Report]
    unread: int
    notice: Notice
    note: str
    truncated_ids: _containers.RepeatedScalarFieldContainer[str]
    next_piece: int
    piece_bytes: int
    def __init__(self, turn: _Optional[_Union[Turn, _Mapping]] = ..., turn_token: _Optional[str] = ..., session_token: _Optional[str] = ..., model: _Optional[str] = ..., permissions: _Optional[_Iterable[str]] = ..., worktree: _Optional[str] = ..., labels: _Optional[_Mapping[str, str]] = ..., state: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., results: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ..., reports: _Optional[_Iterable[_Union[Report, _Mapping]]] = ..., unread: _Optional[int] = ..., notice: _Optional[_Union[Notice, _Mapping]] = ..., note: _Optional[str] = ..., truncated_ids: _Optional[_Iterable[str]] = ..., next_piece: _Optional[int] = ..., piece_bytes: _Optional[int] = ...) -> None: ...

class AttachRequest(_message.Message):
    __slots__ = ("agent", "worker_id", "capacity", "projects", "restores", "steers", "continues", "turn_ids", "draining")
    AGENT_FIELD_NUMBER: _ClassVar[int]
    WORKER_ID_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_FIELD_NUMBER: _ClassVar[int]
    PROJECTS_FIELD_NUMBER: _ClassVar[int]
    RESTORES_FIELD_NUMBER: _ClassVar[int]
    STEERS_FIELD_NUMBER: _ClassVar[int]
    CONTINUES_FIELD_NUMBER: _ClassVar[int]
    TURN_IDS_FIELD_NUMBER: _ClassVar[int]
    DRAINING_FIELD_NUMBER: _ClassVar[int]
    agent: str
    worker_id: str
    capacity: int
    projects: _containers.RepeatedScalarFieldContainer[str]
    restores: bool
    steers: bool
    continues: bool
    turn_ids: _containers.RepeatedScalarFieldContainer[str]
    draining: bool
    def __init__(self, agent: _Optional[str] = ..., worker_id: _Optional[str] = ..., capacity: _Optional[int] = ..., projects: _Optional[_Iterable[str]] = ..., restores: bool = ..., steers: bool = ..., continues: bool = ..., turn_ids: _Optional[_Iterable[str]] = ..., draining: bool = ...) -> None: ...

class AttachResponse(_message.Message):
    __slots__ = ("lease", "grant", "cancelled", "steer_turn_id")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    GRANT_FIELD_NUMBER: _ClassVar[int]
    CANCELLED_FIELD_NUMBER: _ClassVar[int]
    STEER_TURN_ID_FIELD_NUMBER: _ClassVar[int]
    lease: _duration_pb2.Duration
    grant: Grant
    cancelled: TurnCancelled
    steer_turn_id: str
    def __init__(self, lease: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., grant: _Optional[_Union[Grant, _Mapping]] = ..., cancelled: _Optional[_Union[TurnCancelled, _Mapping]] = ..., steer_turn_id: _Optional[str] = ...) -> None: ...

class TurnCancelled(_message.Message):
    __slots__ = ("turn_id", "reason")
    TURN_ID_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    turn_id: str
    reason: str
    def __init__(self, turn_id: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class RenewLeasesRequest(_message.Message):
    __slots__ = ("worker_id", "ids")
    WORKER_ID_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    worker_id: str
    ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, worker_id: _Optional[str] = ..., ids: _Optional[_Iterable[str]] = ...) -> None: ...

class RenewLeasesResponse(_message.Message):
    __slots__ = ("stale_ids",)
    STALE_IDS_FIELD_NUMBER: _ClassVar[int]
    stale_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, stale_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class AdmitRequest(_message.Message):
    __slots__ = ("turn_token", "model", "permissions", "saved_state")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PERMISSIONS_FIELD_NUMBER: _ClassVar[int]
    SAVED_STATE_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    model: str
    permissions: _containers.RepeatedScalarFieldContainer[str]
    saved_state: _message_pb2.Body
    def __init__(self, turn_token: _Optional[str] = ..., model: _Optional[str] = ..., permissions: _Optional[_Iterable[str]] = ..., saved_state: _Optional[_Union[_message_pb2.Body, _Mapping]] = ...) -> None: ...

class AdmitResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class EndTurnRequest(_message.Message):
    __slots__ = ("turn_token", "state", "body", "saved_state", "error", "stopping", "yield_if_outstanding", "output", "retry", "unstarted", "compact")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    SAVED_STATE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    STOPPING_FIELD_NUMBER: _ClassVar[int]
    YIELD_IF_OUTSTANDING_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    RETRY_FIELD_NUMBER: _ClassVar[int]
    UNSTARTED_FIELD_NUMBER: _ClassVar[int]
    COMPACT_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    state: TurnState
    body: _message_pb2.Body
    saved_state: _message_pb2.Body
    error: str
    stopping: bool
    yield_if_outstanding: bool
    output: _output_pb2.Pieces
    retry: Retry
    unstarted: bool
    compact: bool
    def __init__(self, turn_token: _Optional[str] = ..., state: _Optional[_Union[TurnState, str]] = ..., body: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., saved_state: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., error: _Optional[str] = ..., stopping: bool = ..., yield_if_outstanding: bool = ..., output: _Optional[_Union[_output_pb2.Pieces, _Mapping]] = ..., retry: _Optional[_Union[Retry, _Mapping]] = ..., unstarted: bool = ..., compact: bool = ...) -> None: ...

class Retry(_message.Message):
    __slots__ = ("after", "keep_attempt")
    AFTER_FIELD_NUMBER: _ClassVar[int]
    KEEP_ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    after: _duration_pb2.Duration
    keep_attempt: bool
    def __init__(self, after: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., keep_attempt: bool = ...) -> None: ...

class EndTurnResponse(_message.Message):
    __slots__ = ("turn",)
    TURN_FIELD_NUMBER: _ClassVar[int]
    turn: Turn
    def __init__(self, turn: _Optional[_Union[Turn, _Mapping]] = ...) -> None: ...

class BoundaryRequest(_message.Message):
    __slots__ = ("turn_token", "request_id")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    request_id: str
    def __init__(self, turn_token: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class BoundaryResponse(_message.Message):
    __slots__ = ("steering", "notice")
    STEERING_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    steering: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    notice: Notice
    def __init__(self, steering: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ..., notice: _Optional[_Union[Notice, _Mapping]] = ...) -> None: ...

class OpenInboxRequest(_message.Message):
    __slots__ = ("turn_token", "request_id", "page_size")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    request_id: str
    page_size: int
    def __init__(self, turn_token: _Optional[str] = ..., request_id: _Optional[str] = ..., page_size: _Optional[int] = ...) -> None: ...

class OpenInboxResponse(_message.Message):
    __slots__ = ("messages", "unread")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    unread: int
    def __init__(self, messages: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ..., unread: _Optional[int] = ...) -> None: ...

class SayRequest(_message.Message):
    __slots__ = ("turn_token", "text")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    text: str
    def __init__(self, turn_token: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class SayResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RecordRequest(_message.Message):
    __slots__ = ("turn_token", "output")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    output: _output_pb2.Pieces
    def __init__(self, turn_token: _Optional[str] = ..., output: _Optional[_Union[_output_pb2.Pieces, _Mapping]] = ...) -> None: ...

class RecordResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DelegateRequest(_message.Message):
    __slots__ = ("turn_token", "agent", "body", "name", "model", "permissions", "worktree", "deadline", "key", "request_id", "trace_parent", "trace_state")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PERMISSIONS_FIELD_NUMBER: _ClassVar[int]
    WORKTREE_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    TRACE_PARENT_FIELD_NUMBER: _ClassVar[int]
    TRACE_STATE_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    agent: str
    body: _message_pb2.Body
    name: str
    model: str
    permissions: Permissions
    worktree: str
    deadline: _duration_pb2.Duration
    key: str
    request_id: str
    trace_parent: str
    trace_state: str
    def __init__(self, turn_token: _Optional[str] = ..., agent: _Optional[str] = ..., body: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., name: _Optional[str] = ..., model: _Optional[str] = ..., permissions: _Optional[_Union[Permissions, _Mapping]] = ..., worktree: _Optional[str] = ..., deadline: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., key: _Optional[str] = ..., request_id: _Optional[str] = ..., trace_parent: _Optional[str] = ..., trace_state: _Optional[str] = ...) -> None: ...

class Permissions(_message.Message):
    __slots__ = ("names",)
    NAMES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, names: _Optional[_Iterable[str]] = ...) -> None: ...

class DelegateResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...

class StartJobRequest(_message.Message):
    __slots__ = ("turn_token", "name", "key", "request_id")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    name: str
    key: str
    request_id: str
    def __init__(self, turn_token: _Optional[str] = ..., name: _Optional[str] = ..., key: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class StartJobResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...

class SetAlarmRequest(_message.Message):
    __slots__ = ("turn_token", "after", "key")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    after: _duration_pb2.Duration
    key: str
    def __init__(self, turn_token: _Optional[str] = ..., after: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., key: _Optional[str] = ...) -> None: ...

class SetAlarmResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...

class BeginStepRequest(_message.Message):
    __slots__ = ("turn_token", "key", "request_id", "parent")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    key: str
    request_id: str
    parent: str
    def __init__(self, turn_token: _Optional[str] = ..., key: _Optional[str] = ..., request_id: _Optional[str] = ..., parent: _Optional[str] = ...) -> None: ...

class BeginStepResponse(_message.Message):
    __slots__ = ("finished", "result", "attempt", "idempotency_key")
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    finished: bool
    result: _message_pb2.Body
    attempt: int
    idempotency_key: str
    def __init__(self, finished: bool = ..., result: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., attempt: _Optional[int] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class FinishStepRequest(_message.Message):
    __slots__ = ("turn_token", "key", "result", "output")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    key: str
    result: _message_pb2.Body
    output: _output_pb2.Pieces
    def __init__(self, turn_token: _Optional[str] = ..., key: _Optional[str] = ..., result: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., output: _Optional[_Union[_output_pb2.Pieces, _Mapping]] = ...) -> None: ...

class FinishStepResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class WakeWhenRequest(_message.Message):
    __slots__ = ("turn_token", "message_ids", "count")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    message_ids: _containers.RepeatedScalarFieldContainer[str]
    count: int
    def __init__(self, turn_token: _Optional[str] = ..., message_ids: _Optional[_Iterable[str]] = ..., count: _Optional[int] = ...) -> None: ...

class WakeWhenResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ReportMilestoneRequest(_message.Message):
    __slots__ = ("turn_token", "text")
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    turn_token: str
    text: str
    def __init__(self, turn_token: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class ReportMilestoneResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class RequestTurnRequest(_message.Message):
    __slots__ = ("session", "note", "model", "permissions", "request_id")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PERMISSIONS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    session: str
    note: str
    model: str
    permissions: Permissions
    request_id: str
    def __init__(self, session: _Optional[str] = ..., note: _Optional[str] = ..., model: _Optional[str] = ..., permissions: _Optional[_Union[Permissions, _Mapping]] = ..., request_id: _Optional[str] = ...) -> None: ...

class RequestTurnResponse(_message.Message):
    __slots__ = ("item_id", "deferred", "reason")
    ITEM_ID_FIELD_NUMBER: _ClassVar[int]
    DEFERRED_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    item_id: str
    deferred: bool
    reason: str
    def __init__(self, item_id: _Optional[str] = ..., deferred: bool = ..., reason: _Optional[str] = ...) -> None: ...

class ReportErrorRequest(_message.Message):
    __slots__ = ("session", "error", "unowned_activity")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    UNOWNED_ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    session: str
    error: str
    unowned_activity: bool
    def __init__(self, session: _Optional[str] = ..., error: _Optional[str] = ..., unowned_activity: bool = ...) -> None: ...

class ReportErrorResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CancelRequest(_message.Message):
    __slots__ = ("session", "turn_id", "tree", "reason", "turn_token", "request_id")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TURN_ID_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    session: str
    turn_id: str
    tree: bool
    reason: str
    turn_token: str
    request_id: str
    def __init__(self, session: _Optional[str] = ..., turn_id: _Optional[str] = ..., tree: bool = ..., reason: _Optional[str] = ..., turn_token: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class CancelResponse(_message.Message):
    __slots__ = ("message_ids",)
    MESSAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    message_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, message_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class GetTurnRequest(_message.Message):
    __slots__ = ("turn_id",)
    TURN_ID_FIELD_NUMBER: _ClassVar[int]
    turn_id: str
    def __init__(self, turn_id: _Optional[str] = ...) -> None: ...

class GetTurnResponse(_message.Message):
    __slots__ = ("turn",)
    TURN_FIELD_NUMBER: _ClassVar[int]
    turn: Turn
    def __init__(self, turn: _Optional[_Union[Turn, _Mapping]] = ...) -> None: ...
