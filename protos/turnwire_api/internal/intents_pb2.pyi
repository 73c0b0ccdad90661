from turnwire_api.internal import signals_pb2 as _signals_pb2
from turnwire_api.v1 import recovery_pb2 as _recovery_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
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
    __slots__ = ("session", "reason", "after", "before", "scope", "to", "requests", "delegations", "jobs", "confirmations", "turn", "abandon", "disarm", "children", "at_any_depth")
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
    AT_ANY_DEPTH_FIELD_NUMBER: _ClassVar[int]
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
    at_any_depth: bool
    def __init__(self, session: _Optional[str] = ..., reason: _Optional[str] = ..., after: _Optional[int] = ..., before: _Optional[int] = ..., scope: _Optional[int] = ..., to: _Optional[str] = ..., requests: bool = ..., delegations: bool = ..., jobs: bool = ..., confirmations: bool = ..., turn: _Optional[int] = ..., abandon: bool = ..., disarm: bool = ..., children: bool = ..., at_any_depth: bool = ...) -> None: ...

class EraseTree(_message.Message):
    __slots__ = ("root", "reason", "result", "current")
    class Erasure(_message.Message):
        __slots__ = ("session", "first_number", "part", "after", "after_key")
        class Part(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
            __slots__ = ()
            PART_UNSPECIFIED: _ClassVar[EraseTree.Erasure.Part]
            PART_ENTRIES: _ClassVar[EraseTree.Erasure.Part]
            PART_TURNS: _ClassVar[EraseTree.Erasure.Part]
            PART_STATES: _ClassVar[EraseTree.Erasure.Part]
            PART_STEPS: _ClassVar[EraseTree.Erasure.Part]
            PART_ROOMS: _ClassVar[EraseTree.Erasure.Part]
            PART_MAIL: _ClassVar[EraseTree.Erasure.Part]
        PART_UNSPECIFIED: EraseTree.Erasure.Part
        PART_ENTRIES: EraseTree.Erasure.Part
        PART_TURNS: EraseTree.Erasure.Part
        PART_STATES: EraseTree.Erasure.Part
        PART_STEPS: EraseTree.Erasure.Part
        PART_ROOMS: EraseTree.Erasure.Part
        PART_MAIL: EraseTree.Erasure.Part
        SESSION_FIELD_NUMBER: _ClassVar[int]
        FIRST_NUMBER_FIELD_NUMBER: _ClassVar[int]
        PART_FIELD_NUMBER: _ClassVar[int]
        AFTER_FIELD_NUMBER: _ClassVar[int]
        AFTER_KEY_FIELD_NUMBER: _ClassVar[int]
        session: str
        first_number: int
        part: EraseTree.Erasure.Part
        after: int
        after_key: str
        def __init__(self, session: _Optional[str] = ..., first_number: _Optional[int] = ..., part: _Optional[_Union[EraseTree.Erasure.Part, str]] = ..., after: _Optional[int] = ..., after_key: _Optional[str] = ...) -> None: ...
    ROOT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    CURRENT_FIELD_NUMBER: _ClassVar[int]
    root: str
    reason: str
    result: str
    current: EraseTree.Erasure
    def __init__(self, root: _Optional[str] = ..., reason: _Optional[str] = ..., result: _Optional[str] = ..., current: _Optional[_Union[EraseTree.Erasure, _Mapping]] = ...) -> None: ...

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

class SweepTask(_message.Message):
    __slots__ = ("session", "sender", "task", "terminal", "withdraws", "after", "before")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    TERMINAL_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWS_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    session: str
    sender: str
    task: str
    terminal: int
    withdraws: bool
    after: int
    before: int
    def __init__(self, session: _Optional[str] = ..., sender: _Optional[str] = ..., task: _Optional[str] = ..., terminal: _Optional[int] = ..., withdraws: bool = ..., after: _Optional[int] = ..., before: _Optional[int] = ...) -> None: ...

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
