from turnwire_api.internal import signals_pb2 as _signals_pb2
from turnwire_api.v1 import recovery_pb2 as _recovery_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CancelTree(_message.Message):
    __slots__ = ("root", "reason", "after")
    ROOT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    root: str
    reason: str
    after: str
    def __init__(self, root: _Optional[str] = ..., reason: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...

class CancelStarted(_message.Message):
    __slots__ = ("session", "reason", "after", "before")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    session: str
    reason: str
    after: int
    before: int
    def __init__(self, session: _Optional[str] = ..., reason: _Optional[str] = ..., after: _Optional[int] = ..., before: _Optional[int] = ...) -> None: ...

class EndSent(_message.Message):
    __slots__ = ("session", "reason", "after", "before", "scope", "to", "requests", "delegations", "jobs", "confirmations", "turn", "abandon", "disarm", "children")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    DELEGATIONS_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    CONFIRMATIONS_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    ABANDON_FIELD_NUMBER: _ClassVar[int]
    DISARM_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    session: str
    reason: str
    after: int
    before: int
    scope: int
    to: str
    requests: bool
    delegations: bool
    jobs: bool
    confirmations: bool
    turn: int
    abandon: bool
    disarm: bool
    children: bool
    def __init__(self, session: _Optional[str] = ..., reason: _Optional[str] = ..., after: _Optional[int] = ..., before: _Optional[int] = ..., scope: _Optional[int] = ..., to: _Optional[str] = ..., requests: bool = ..., delegations: bool = ..., jobs: bool = ..., confirmations: bool = ..., turn: _Optional[int] = ..., abandon: bool = ..., disarm: bool = ..., children: bool = ...) -> None: ...

class ArmReplies(_message.Message):
    __slots__ = ("session", "scope", "requests", "open_requests", "after")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    OPEN_REQUESTS_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    session: str
    scope: int
    requests: _containers.RepeatedScalarFieldContainer[int]
    open_requests: _containers.RepeatedScalarFieldContainer[int]
    after: int
    def __init__(self, session: _Optional[str] = ..., scope: _Optional[int] = ..., requests: _Optional[_Iterable[int]] = ..., open_requests: _Optional[_Iterable[int]] = ..., after: _Optional[int] = ...) -> None: ...

class DisarmResults(_message.Message):
    __slots__ = ("session", "scope", "after", "before")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    session: str
    scope: int
    after: int
    before: int
    def __init__(self, session: _Optional[str] = ..., scope: _Optional[int] = ..., after: _Optional[int] = ..., before: _Optional[int] = ...) -> None: ...

class ParkStaleResults(_message.Message):
    __slots__ = ("session",)
    SESSION_FIELD_NUMBER: _ClassVar[int]
    session: str
    def __init__(self, session: _Optional[str] = ...) -> None: ...

class EmptyMailbox(_message.Message):
    __slots__ = ("session", "reason")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    session: str
    reason: str
    def __init__(self, session: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class FinishMail(_message.Message):
    __slots__ = ("session", "messages", "consumed", "unspent")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    CONSUMED_FIELD_NUMBER: _ClassVar[int]
    UNSPENT_FIELD_NUMBER: _ClassVar[int]
    session: str
    messages: _containers.RepeatedScalarFieldContainer[int]
    consumed: bool
    unspent: bool
    def __init__(self, session: _Optional[str] = ..., messages: _Optional[_Iterable[int]] = ..., consumed: bool = ..., unspent: bool = ...) -> None: ...

class CopyToMembers(_message.Message):
    __slots__ = ("message", "members")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    message: int
    members: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, message: _Optional[int] = ..., members: _Optional[_Iterable[str]] = ...) -> None: ...

class WithdrawCopies(_message.Message):
    __slots__ = ("copies", "reason")
    COPIES_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    copies: _containers.RepeatedScalarFieldContainer[int]
    reason: str
    def __init__(self, copies: _Optional[_Iterable[int]] = ..., reason: _Optional[str] = ...) -> None: ...

class DiscardHeld(_message.Message):
    __slots__ = ("scope", "by", "reason", "at", "before", "items", "after_session", "session", "after", "count")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    AFTER_SESSION_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    scope: str
    by: str
    reason: str
    at: float
    before: int
    items: _containers.RepeatedCompositeFieldContainer[_recovery_pb2.Item]
    after_session: str
    session: str
    after: int
    count: int
    def __init__(self, scope: _Optional[str] = ..., by: _Optional[str] = ..., reason: _Optional[str] = ..., at: _Optional[float] = ..., before: _Optional[int] = ..., items: _Optional[_Iterable[_Union[_recovery_pb2.Item, _Mapping]]] = ..., after_session: _Optional[str] = ..., session: _Optional[str] = ..., after: _Optional[int] = ..., count: _Optional[int] = ...) -> None: ...

class ReleaseHeld(_message.Message):
    __slots__ = ("items", "after", "before")
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[_recovery_pb2.Item]
    after: str
    before: int
    def __init__(self, items: _Optional[_Iterable[_Union[_recovery_pb2.Item, _Mapping]]] = ..., after: _Optional[str] = ..., before: _Optional[int] = ...) -> None: ...
