import datetime

from google.protobuf import duration_pb2 as _duration_pb2
from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SendRequest(_message.Message):
    __slots__ = ("to", "kind", "body", "request_id", "sender", "task", "supersede", "mode", "wake", "deadline", "deliver_at", "ttl", "turn_token", "key", "trace_parent", "trace_state", "create")
    TO_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDE_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    WAKE_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    DELIVER_AT_FIELD_NUMBER: _ClassVar[int]
    TTL_FIELD_NUMBER: _ClassVar[int]
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    TRACE_PARENT_FIELD_NUMBER: _ClassVar[int]
    TRACE_STATE_FIELD_NUMBER: _ClassVar[int]
    CREATE_FIELD_NUMBER: _ClassVar[int]
    to: str
    kind: _message_pb2.Kind
    body: _message_pb2.Body
    request_id: str
    sender: str
    task: str
    supersede: str
    mode: _message_pb2.Mode
    wake: bool
    deadline: _duration_pb2.Duration
    deliver_at: _timestamp_pb2.Timestamp
    ttl: _duration_pb2.Duration
    turn_token: str
    key: str
    trace_parent: str
    trace_state: str
    create: str
    def __init__(self, to: _Optional[str] = ..., kind: _Optional[_Union[_message_pb2.Kind, str]] = ..., body: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., request_id: _Optional[str] = ..., sender: _Optional[str] = ..., task: _Optional[str] = ..., supersede: _Optional[str] = ..., mode: _Optional[_Union[_message_pb2.Mode, str]] = ..., wake: bool = ..., deadline: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., deliver_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., ttl: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., turn_token: _Optional[str] = ..., key: _Optional[str] = ..., trace_parent: _Optional[str] = ..., trace_state: _Optional[str] = ..., create: _Optional[str] = ...) -> None: ...

class SendResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...

class BatchSendRequest(_message.Message):
    __slots__ = ("to", "texts", "data", "senders", "request_id")
    TO_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    SENDERS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    to: _containers.RepeatedScalarFieldContainer[str]
    texts: _containers.RepeatedScalarFieldContainer[str]
    data: _containers.RepeatedScalarFieldContainer[bytes]
    senders: _containers.RepeatedScalarFieldContainer[str]
    request_id: str
    def __init__(self, to: _Optional[_Iterable[str]] = ..., texts: _Optional[_Iterable[str]] = ..., data: _Optional[_Iterable[bytes]] = ..., senders: _Optional[_Iterable[str]] = ..., request_id: _Optional[str] = ...) -> None: ...

class BatchSendResponse(_message.Message):
    __slots__ = ("runs", "refusals")
    class RefusalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: _message_pb2.Refusal
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[_message_pb2.Refusal, _Mapping]] = ...) -> None: ...
    RUNS_FIELD_NUMBER: _ClassVar[int]
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    refusals: _containers.MessageMap[int, _message_pb2.Refusal]
    def __init__(self, runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ..., refusals: _Optional[_Mapping[int, _message_pb2.Refusal]] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("shared", "ids", "senders", "to", "sequences", "enqueued_at", "bodies")
    SHARED_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    SENDERS_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    ENQUEUED_AT_FIELD_NUMBER: _ClassVar[int]
    BODIES_FIELD_NUMBER: _ClassVar[int]
    shared: _message_pb2.Message
    ids: _containers.RepeatedScalarFieldContainer[str]
    senders: _containers.RepeatedScalarFieldContainer[str]
    to: _containers.RepeatedScalarFieldContainer[str]
    sequences: _containers.RepeatedScalarFieldContainer[int]
    enqueued_at: _containers.RepeatedScalarFieldContainer[float]
    bodies: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, shared: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., ids: _Optional[_Iterable[str]] = ..., senders: _Optional[_Iterable[str]] = ..., to: _Optional[_Iterable[str]] = ..., sequences: _Optional[_Iterable[int]] = ..., enqueued_at: _Optional[_Iterable[float]] = ..., bodies: _Optional[_Iterable[bytes]] = ...) -> None: ...

class AskRequest(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: SendRequest
    def __init__(self, request: _Optional[_Union[SendRequest, _Mapping]] = ...) -> None: ...

class AskResponse(_message.Message):
    __slots__ = ("reply",)
    REPLY_FIELD_NUMBER: _ClassVar[int]
    reply: _message_pb2.Message
    def __init__(self, reply: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...

class WaitRequest(_message.Message):
    __slots__ = ("message_ids", "count", "turn_token")
    MESSAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    message_ids: _containers.RepeatedScalarFieldContainer[str]
    count: int
    turn_token: str
    def __init__(self, message_ids: _Optional[_Iterable[str]] = ..., count: _Optional[int] = ..., turn_token: _Optional[str] = ...) -> None: ...

class WaitResponse(_message.Message):
    __slots__ = ("replies", "truncated_ids")
    REPLIES_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_IDS_FIELD_NUMBER: _ClassVar[int]
    replies: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    truncated_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, replies: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ..., truncated_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class ReceiveRequest(_message.Message):
    __slots__ = ("sessions", "receiver_id", "window", "compact")
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    RECEIVER_ID_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    COMPACT_FIELD_NUMBER: _ClassVar[int]
    sessions: _containers.RepeatedScalarFieldContainer[str]
    receiver_id: str
    window: int
    compact: bool
    def __init__(self, sessions: _Optional[_Iterable[str]] = ..., receiver_id: _Optional[str] = ..., window: _Optional[int] = ..., compact: bool = ...) -> None: ...

class ReceiveResponse(_message.Message):
    __slots__ = ("messages", "lease", "runs")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    lease: _duration_pb2.Duration
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    def __init__(self, messages: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ..., lease: _Optional[_Union[datetime.timedelta, _duration_pb2.Duration, _Mapping]] = ..., runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ...) -> None: ...

class AcknowledgeRequest(_message.Message):
    __slots__ = ("receiver_id", "message_ids")
    RECEIVER_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_IDS_FIELD_NUMBER: _ClassVar[int]
    receiver_id: str
    message_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, receiver_id: _Optional[str] = ..., message_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class AcknowledgeResponse(_message.Message):
    __slots__ = ("refusals",)
    class RefusalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _message_pb2.Refusal
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_message_pb2.Refusal, _Mapping]] = ...) -> None: ...
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    refusals: _containers.MessageMap[str, _message_pb2.Refusal]
    def __init__(self, refusals: _Optional[_Mapping[str, _message_pb2.Refusal]] = ...) -> None: ...

class UpdateDeliveriesRequest(_message.Message):
    __slots__ = ("receiver_id", "renew_ids", "return_ids", "close", "project")
    RECEIVER_ID_FIELD_NUMBER: _ClassVar[int]
    RENEW_IDS_FIELD_NUMBER: _ClassVar[int]
    RETURN_IDS_FIELD_NUMBER: _ClassVar[int]
    CLOSE_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    receiver_id: str
    renew_ids: _containers.RepeatedScalarFieldContainer[str]
    return_ids: _containers.RepeatedScalarFieldContainer[str]
    close: bool
    project: str
    def __init__(self, receiver_id: _Optional[str] = ..., renew_ids: _Optional[_Iterable[str]] = ..., return_ids: _Optional[_Iterable[str]] = ..., close: bool = ..., project: _Optional[str] = ...) -> None: ...

class UpdateDeliveriesResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ReplyRequest(_message.Message):
    __slots__ = ("message_id", "body", "error", "receiver_id", "request_id")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RECEIVER_ID_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    body: _message_pb2.Body
    error: str
    receiver_id: str
    request_id: str
    def __init__(self, message_id: _Optional[str] = ..., body: _Optional[_Union[_message_pb2.Body, _Mapping]] = ..., error: _Optional[str] = ..., receiver_id: _Optional[str] = ..., request_id: _Optional[str] = ...) -> None: ...

class ReplyResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...

class WithdrawRequest(_message.Message):
    __slots__ = ("message_id", "turn_token")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    turn_token: str
    def __init__(self, message_id: _Optional[str] = ..., turn_token: _Optional[str] = ...) -> None: ...

class WithdrawResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...

class CancelRequestRequest(_message.Message):
    __slots__ = ("message_id", "reason", "tree", "turn_token")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    TURN_TOKEN_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    reason: str
    tree: bool
    turn_token: str
    def __init__(self, message_id: _Optional[str] = ..., reason: _Optional[str] = ..., tree: bool = ..., turn_token: _Optional[str] = ...) -> None: ...

class CancelRequestResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...

class GetMessageRequest(_message.Message):
    __slots__ = ("message_id",)
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    def __init__(self, message_id: _Optional[str] = ...) -> None: ...

class GetMessageResponse(_message.Message):
    __slots__ = ("message", "trail")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    TRAIL_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    trail: _containers.RepeatedCompositeFieldContainer[Stage]
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., trail: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ...) -> None: ...

class Stage(_message.Message):
    __slots__ = ("state", "at")
    STATE_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    state: _message_pb2.DeliveryState
    at: _timestamp_pb2.Timestamp
    def __init__(self, state: _Optional[_Union[_message_pb2.DeliveryState, str]] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class PeekRequest(_message.Message):
    __slots__ = ("session", "page_size", "page_token")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    session: str
    page_size: int
    page_token: str
    def __init__(self, session: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class PeekResponse(_message.Message):
    __slots__ = ("messages", "next_page_token")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    next_page_token: str
    def __init__(self, messages: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ConsumeInboxRequest(_message.Message):
    __slots__ = ("session", "page_size")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    session: str
    page_size: int
    def __init__(self, session: _Optional[str] = ..., page_size: _Optional[int] = ...) -> None: ...

class ConsumeInboxResponse(_message.Message):
    __slots__ = ("messages",)
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    def __init__(self, messages: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ...) -> None: ...

class ListDeadLettersRequest(_message.Message):
    __slots__ = ("project", "page_size", "page_token")
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    project: str
    page_size: int
    page_token: str
    def __init__(self, project: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListDeadLettersResponse(_message.Message):
    __slots__ = ("messages", "next_page_token")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    next_page_token: str
    def __init__(self, messages: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ResendRequest(_message.Message):
    __slots__ = ("message_id",)
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    def __init__(self, message_id: _Optional[str] = ...) -> None: ...

class ResendResponse(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ...) -> None: ...
