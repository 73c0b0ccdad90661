import datetime

from google.protobuf import any_pb2 as _any_pb2
from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    KIND_UNSPECIFIED: _ClassVar[Kind]
    KIND_INFORMATIONAL: _ClassVar[Kind]
    KIND_TERMINAL: _ClassVar[Kind]
    KIND_REPLY_REQUIRED: _ClassVar[Kind]
    KIND_CONFIRMATION: _ClassVar[Kind]

class Lane(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    LANE_UNSPECIFIED: _ClassVar[Lane]
    LANE_RESPONSE: _ClassVar[Lane]
    LANE_WORK: _ClassVar[Lane]
    LANE_AMBIENT: _ClassVar[Lane]

class Origin(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ORIGIN_UNSPECIFIED: _ClassVar[Origin]
    ORIGIN_HUMAN: _ClassVar[Origin]
    ORIGIN_SERVICE: _ClassVar[Origin]
    ORIGIN_PEER: _ClassVar[Origin]
    ORIGIN_SYSTEM: _ClassVar[Origin]

class DeliveryState(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DELIVERY_STATE_UNSPECIFIED: _ClassVar[DeliveryState]
    DELIVERY_STATE_SCHEDULED: _ClassVar[DeliveryState]
    DELIVERY_STATE_QUEUED: _ClassVar[DeliveryState]
    DELIVERY_STATE_PARKED: _ClassVar[DeliveryState]
    DELIVERY_STATE_HELD: _ClassVar[DeliveryState]
    DELIVERY_STATE_CLAIMED: _ClassVar[DeliveryState]
    DELIVERY_STATE_DELIVERED: _ClassVar[DeliveryState]
    DELIVERY_STATE_CONSUMED: _ClassVar[DeliveryState]
    DELIVERY_STATE_SUPERSEDED: _ClassVar[DeliveryState]
    DELIVERY_STATE_EXPIRED: _ClassVar[DeliveryState]
    DELIVERY_STATE_WITHDRAWN: _ClassVar[DeliveryState]
    DELIVERY_STATE_DISCARDED: _ClassVar[DeliveryState]
    DELIVERY_STATE_DEAD: _ClassVar[DeliveryState]

class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    OUTCOME_UNSPECIFIED: _ClassVar[Outcome]
    OUTCOME_OK: _ClassVar[Outcome]
    OUTCOME_FAILED: _ClassVar[Outcome]
    OUTCOME_CANCELLED: _ClassVar[Outcome]
    OUTCOME_TIMED_OUT: _ClassVar[Outcome]
    OUTCOME_APPROVED: _ClassVar[Outcome]
    OUTCOME_DENIED: _ClassVar[Outcome]
    OUTCOME_EXPIRED: _ClassVar[Outcome]
    OUTCOME_WITHDRAWN: _ClassVar[Outcome]

class Mode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MODE_UNSPECIFIED: _ClassVar[Mode]
    MODE_QUEUE: _ClassVar[Mode]
    MODE_STEER: _ClassVar[Mode]
    MODE_INTERRUPT: _ClassVar[Mode]

class Reason(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    REASON_UNSPECIFIED: _ClassVar[Reason]
    REASON_INVALID_ARGUMENT: _ClassVar[Reason]
    REASON_UNAUTHENTICATED: _ClassVar[Reason]
    REASON_PERMISSION_DENIED: _ClassVar[Reason]
    REASON_SESSION_NOT_FOUND: _ClassVar[Reason]
    REASON_SESSION_ARCHIVED: _ClassVar[Reason]
    REASON_SESSION_EXISTS: _ClassVar[Reason]
    REASON_MESSAGE_NOT_FOUND: _ClassVar[Reason]
    REASON_NOT_FOUND: _ClassVar[Reason]
    REASON_TASK_CLOSED: _ClassVar[Reason]
    REASON_ALREADY_SETTLED: _ClassVar[Reason]
    REASON_STALE_TURN: _ClassVar[Reason]
    REASON_STALE_GENERATION: _ClassVar[Reason]
    REASON_STALE_DELIVERY: _ClassVar[Reason]
    REASON_NOT_ADMITTED: _ClassVar[Reason]
    REASON_WAIT_CYCLE: _ClassVar[Reason]
    REASON_NOTHING_PENDING: _ClassVar[Reason]
    REASON_LIMIT_EXCEEDED: _ClassVar[Reason]
    REASON_REQUEST_ID_REUSED: _ClassVar[Reason]
    REASON_REPLY_NOT_EXPECTED: _ClassVar[Reason]
    REASON_WRONG_SESSION: _ClassVar[Reason]
    REASON_WRONG_STATE: _ClassVar[Reason]
    REASON_CEILING_EXCEEDED: _ClassVar[Reason]
    REASON_UNAVAILABLE: _ClassVar[Reason]
    REASON_STORAGE_FAILED: _ClassVar[Reason]
    REASON_INTERNAL: _ClassVar[Reason]
    REASON_ALREADY_EXISTS: _ClassVar[Reason]
KIND_UNSPECIFIED: Kind
KIND_INFORMATIONAL: Kind
KIND_TERMINAL: Kind
KIND_REPLY_REQUIRED: Kind
KIND_CONFIRMATION: Kind
LANE_UNSPECIFIED: Lane
LANE_RESPONSE: Lane
LANE_WORK: Lane
LANE_AMBIENT: Lane
ORIGIN_UNSPECIFIED: Origin
ORIGIN_HUMAN: Origin
ORIGIN_SERVICE: Origin
ORIGIN_PEER: Origin
ORIGIN_SYSTEM: Origin
DELIVERY_STATE_UNSPECIFIED: DeliveryState
DELIVERY_STATE_SCHEDULED: DeliveryState
DELIVERY_STATE_QUEUED: DeliveryState
DELIVERY_STATE_PARKED: DeliveryState
DELIVERY_STATE_HELD: DeliveryState
DELIVERY_STATE_CLAIMED: DeliveryState
DELIVERY_STATE_DELIVERED: DeliveryState
DELIVERY_STATE_CONSUMED: DeliveryState
DELIVERY_STATE_SUPERSEDED: DeliveryState
DELIVERY_STATE_EXPIRED: DeliveryState
DELIVERY_STATE_WITHDRAWN: DeliveryState
DELIVERY_STATE_DISCARDED: DeliveryState
DELIVERY_STATE_DEAD: DeliveryState
OUTCOME_UNSPECIFIED: Outcome
OUTCOME_OK: Outcome
OUTCOME_FAILED: Outcome
OUTCOME_CANCELLED: Outcome
OUTCOME_TIMED_OUT: Outcome
OUTCOME_APPROVED: Outcome
OUTCOME_DENIED: Outcome
OUTCOME_EXPIRED: Outcome
OUTCOME_WITHDRAWN: Outcome
MODE_UNSPECIFIED: Mode
MODE_QUEUE: Mode
MODE_STEER: Mode
MODE_INTERRUPT: Mode
REASON_UNSPECIFIED: Reason
REASON_INVALID_ARGUMENT: Reason
REASON_UNAUTHENTICATED: Reason
REASON_PERMISSION_DENIED: Reason
REASON_SESSION_NOT_FOUND: Reason
REASON_SESSION_ARCHIVED: Reason
REASON_SESSION_EXISTS: Reason
REASON_MESSAGE_NOT_FOUND: Reason
REASON_NOT_FOUND: Reason
REASON_TASK_CLOSED: Reason
REASON_ALREADY_SETTLED: Reason
REASON_STALE_TURN: Reason
REASON_STALE_GENERATION: Reason
REASON_STALE_DELIVERY: Reason
REASON_NOT_ADMITTED: Reason
REASON_WAIT_CYCLE: Reason
REASON_NOTHING_PENDING: Reason
REASON_LIMIT_EXCEEDED: Reason
REASON_REQUEST_ID_REUSED: Reason
REASON_REPLY_NOT_EXPECTED: Reason
REASON_WRONG_SESSION: Reason
REASON_WRONG_STATE: Reason
REASON_CEILING_EXCEEDED: Reason
REASON_UNAVAILABLE: Reason
REASON_STORAGE_FAILED: Reason
REASON_INTERNAL: Reason
REASON_ALREADY_EXISTS: Reason

class Refusal(_message.Message):
    __slots__ = ("code", "reason", "message", "metadata")
    class MetadataEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    CODE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    METADATA_FIELD_NUMBER: _ClassVar[int]
    code: int
    reason: str
    message: str
    metadata: _containers.ScalarMap[str, str]
    def __init__(self, code: _Optional[int] = ..., reason: _Optional[str] = ..., message: _Optional[str] = ..., metadata: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Body(_message.Message):
    __slots__ = ("text", "data", "message", "json")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    JSON_FIELD_NUMBER: _ClassVar[int]
    text: str
    data: bytes
    message: _any_pb2.Any
    json: str
    def __init__(self, text: _Optional[str] = ..., data: _Optional[bytes] = ..., message: _Optional[_Union[_any_pb2.Any, _Mapping]] = ..., json: _Optional[str] = ...) -> None: ...

class Message(_message.Message):
    __slots__ = ("id", "kind", "sender", "to", "origin", "sequence", "body", "state", "enqueued_at", "delivered_at", "attempts", "task", "stale", "reply_expected", "in_reply_to", "supersede", "superseded_by", "outcome", "error", "reply_id", "mode", "steer_missed", "steered_into", "wake", "deliver_at", "expires_at", "deadline", "age", "cause", "room", "copies", "option", "trace_parent", "interruption", "trace_state", "erased")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ENQUEUED_AT_FIELD_NUMBER: _ClassVar[int]
    DELIVERED_AT_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    REPLY_EXPECTED_FIELD_NUMBER: _ClassVar[int]
    IN_REPLY_TO_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDE_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDED_BY_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    REPLY_ID_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    STEER_MISSED_FIELD_NUMBER: _ClassVar[int]
    STEERED_INTO_FIELD_NUMBER: _ClassVar[int]
    WAKE_FIELD_NUMBER: _ClassVar[int]
    DELIVER_AT_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    AGE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    ROOM_FIELD_NUMBER: _ClassVar[int]
    COPIES_FIELD_NUMBER: _ClassVar[int]
    OPTION_FIELD_NUMBER: _ClassVar[int]
    TRACE_PARENT_FIELD_NUMBER: _ClassVar[int]
    INTERRUPTION_FIELD_NUMBER: _ClassVar[int]
    TRACE_STATE_FIELD_NUMBER: _ClassVar[int]
    ERASED_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: Kind
    sender: str
    to: str
    origin: Origin
    sequence: int
    body: Body
    state: DeliveryState
    enqueued_at: _timestamp_pb2.Timestamp
    delivered_at: _timestamp_pb2.Timestamp
    attempts: int
    task: str
    stale: bool
    reply_expected: bool
    in_reply_to: str
    supersede: str
    superseded_by: str
    outcome: Outcome
    error: str
    reply_id: str
    mode: Mode
    steer_missed: bool
    steered_into: str
    wake: bool
    deliver_at: _timestamp_pb2.Timestamp
    expires_at: _timestamp_pb2.Timestamp
    deadline: _timestamp_pb2.Timestamp
    age: _duration_pb2.Duration
    cause: str
    room: str
    copies: _containers.RepeatedScalarFieldContainer[str]
    option: str
    trace_parent: str
    interruption: Interruption
    trace_state: str
    erased: bool
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[_Union[Kind, str]] = ..., sender: _Optional[str] = ..., to: _Optional[str] = ..., origin: _Optional[_Union[Origin, str]] = ..., sequence: _Optional[int] = ..., body: _Optional[_Union[Body, _Mapping]] = ..., state: _Optional[_Union[DeliveryState, str]] = ..., enqueued_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., delivered_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., attempts: _Optional[int] = ..., task: _Optional[str] = ..., stale: bool = ..., reply_expected: bool = ..., in_reply_to: _Optional[str] = ..., supersede: _Optional[str] = ..., superseded_by: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, str]] = ..., error: _Optional[str] = ..., reply_id: _Optional[str] = ..., mode: _Optional[_Union[Mode, str]] = ..., steer_missed: bool = ..., steered_into: _Optional[str] = ..., wake: bool = ..., deliver_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., expires_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., deadline: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., age: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., cause: _Optional[str] = ..., room: _Optional[str] = ..., copies: _Optional[_Iterable[str]] = ..., option: _Optional[str] = ..., trace_parent: _Optional[str] = ..., interruption: _Optional[_Union[Interruption, _Mapping]] = ..., trace_state: _Optional[str] = ..., erased: bool = ...) -> None: ...

class Interruption(_message.Message):
    __slots__ = ("turn_id", "message_id", "open_ids", "children", "job_ids", "text")
    TURN_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    OPEN_IDS_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    JOB_IDS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    turn_id: str
    message_id: str
    open_ids: _containers.RepeatedScalarFieldContainer[str]
    children: _containers.RepeatedScalarFieldContainer[str]
    job_ids: _containers.RepeatedScalarFieldContainer[str]
    text: str
    def __init__(self, turn_id: _Optional[str] = ..., message_id: _Optional[str] = ..., open_ids: _Optional[_Iterable[str]] = ..., children: _Optional[_Iterable[str]] = ..., job_ids: _Optional[_Iterable[str]] = ..., text: _Optional[str] = ...) -> None: ...
