from google.protobuf import descriptor_pb2 as _descriptor_pb2
from turnwire_api.v1 import events_pb2 as _events_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import turns_pb2 as _turns_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Actor(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ACTOR_UNSPECIFIED: _ClassVar[Actor]
    ACTOR_SESSION: _ClassVar[Actor]
    ACTOR_TURN_OWNER: _ClassVar[Actor]
    ACTOR_PEER_MAILBOX: _ClassVar[Actor]
    ACTOR_SUPERVISOR: _ClassVar[Actor]
ACTOR_UNSPECIFIED: Actor
ACTOR_SESSION: Actor
ACTOR_TURN_OWNER: Actor
ACTOR_PEER_MAILBOX: Actor
ACTOR_SUPERVISOR: Actor
SIGNAL_FIELD_NUMBER: _ClassVar[int]
signal: _descriptor.FieldDescriptor

class Signal(_message.Message):
    __slots__ = ("kind", "to", "timer")
    KIND_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    FROM_FIELD_NUMBER: _ClassVar[int]
    TIMER_FIELD_NUMBER: _ClassVar[int]
    kind: _message_pb2.Kind
    to: Actor
    timer: bool
    def __init__(self, kind: _Optional[_Union[_message_pb2.Kind, str]] = ..., to: _Optional[_Union[Actor, str]] = ..., timer: bool = ..., **kwargs) -> None: ...

class Post(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: int
    def __init__(self, message: _Optional[int] = ...) -> None: ...

class Notify(_message.Message):
    __slots__ = ("topic", "message")
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    topic: _events_pb2.Topic
    message: int
    def __init__(self, topic: _Optional[_Union[_events_pb2.Topic, str]] = ..., message: _Optional[int] = ...) -> None: ...

class Move(_message.Message):
    __slots__ = ("messages", "state", "unspent", "message")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    UNSPENT_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedScalarFieldContainer[int]
    state: _message_pb2.DeliveryState
    unspent: bool
    message: int
    def __init__(self, messages: _Optional[_Iterable[int]] = ..., state: _Optional[_Union[_message_pb2.DeliveryState, str]] = ..., unspent: bool = ..., message: _Optional[int] = ...) -> None: ...

class Return(_message.Message):
    __slots__ = ("messages", "unspent")
    MESSAGES_FIELD_NUMBER: _ClassVar[int]
    UNSPENT_FIELD_NUMBER: _ClassVar[int]
    messages: _containers.RepeatedScalarFieldContainer[int]
    unspent: bool
    def __init__(self, messages: _Optional[_Iterable[int]] = ..., unspent: bool = ...) -> None: ...

class Retire(_message.Message):
    __slots__ = ("request", "state")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    request: int
    state: _message_pb2.DeliveryState
    def __init__(self, request: _Optional[int] = ..., state: _Optional[_Union[_message_pb2.DeliveryState, str]] = ...) -> None: ...

class CloseTask(_message.Message):
    __slots__ = ("one", "other", "task", "terminal")
    ONE_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    TERMINAL_FIELD_NUMBER: _ClassVar[int]
    one: str
    other: str
    task: str
    terminal: int
    def __init__(self, one: _Optional[str] = ..., other: _Optional[str] = ..., task: _Optional[str] = ..., terminal: _Optional[int] = ...) -> None: ...

class RetireNotice(_message.Message):
    __slots__ = ("session",)
    SESSION_FIELD_NUMBER: _ClassVar[int]
    session: str
    def __init__(self, session: _Optional[str] = ...) -> None: ...

class MissSteering(_message.Message):
    __slots__ = ("requests",)
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, requests: _Optional[_Iterable[int]] = ...) -> None: ...

class DiscardMail(_message.Message):
    __slots__ = ("message", "reason")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    message: int
    reason: str
    def __init__(self, message: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class CloseMailbox(_message.Message):
    __slots__ = ("session", "rooms")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    ROOMS_FIELD_NUMBER: _ClassVar[int]
    session: str
    rooms: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, session: _Optional[str] = ..., rooms: _Optional[_Iterable[str]] = ...) -> None: ...

class MessageDue(_message.Message):
    __slots__ = ("message",)
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    message: int
    def __init__(self, message: _Optional[int] = ...) -> None: ...

class DeliveriesDue(_message.Message):
    __slots__ = ("receiver",)
    RECEIVER_FIELD_NUMBER: _ClassVar[int]
    receiver: str
    def __init__(self, receiver: _Optional[str] = ...) -> None: ...

class Settle(_message.Message):
    __slots__ = ("request", "outcome", "error", "reply", "state", "disarm")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    DISARM_FIELD_NUMBER: _ClassVar[int]
    request: int
    outcome: _message_pb2.Outcome
    error: str
    reply: int
    state: _message_pb2.DeliveryState
    disarm: bool
    def __init__(self, request: _Optional[int] = ..., outcome: _Optional[_Union[_message_pb2.Outcome, str]] = ..., error: _Optional[str] = ..., reply: _Optional[int] = ..., state: _Optional[_Union[_message_pb2.DeliveryState, str]] = ..., disarm: bool = ...) -> None: ...

class Undelivered(_message.Message):
    __slots__ = ("message", "outcome", "error")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    message: int
    outcome: _message_pb2.Outcome
    error: str
    def __init__(self, message: _Optional[int] = ..., outcome: _Optional[_Union[_message_pb2.Outcome, str]] = ..., error: _Optional[str] = ...) -> None: ...

class RequestSent(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: int
    def __init__(self, request: _Optional[int] = ...) -> None: ...

class SentRequestEnded(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: int
    def __init__(self, request: _Optional[int] = ...) -> None: ...

class StateSaved(_message.Message):
    __slots__ = ("session", "turn")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    session: str
    turn: int
    def __init__(self, session: _Optional[str] = ..., turn: _Optional[int] = ...) -> None: ...

class ScopeEnded(_message.Message):
    __slots__ = ("session", "scope", "abandoned")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    ABANDONED_FIELD_NUMBER: _ClassVar[int]
    session: str
    scope: int
    abandoned: bool
    def __init__(self, session: _Optional[str] = ..., scope: _Optional[int] = ..., abandoned: bool = ...) -> None: ...

class TurnEnded(_message.Message):
    __slots__ = ("session", "turn", "state", "scope", "spent")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    SPENT_FIELD_NUMBER: _ClassVar[int]
    session: str
    turn: int
    state: _turns_pb2.TurnState
    scope: int
    spent: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, session: _Optional[str] = ..., turn: _Optional[int] = ..., state: _Optional[_Union[_turns_pb2.TurnState, str]] = ..., scope: _Optional[int] = ..., spent: _Optional[_Iterable[int]] = ...) -> None: ...

class SpendApprovals(_message.Message):
    __slots__ = ("confirmations",)
    CONFIRMATIONS_FIELD_NUMBER: _ClassVar[int]
    confirmations: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, confirmations: _Optional[_Iterable[int]] = ...) -> None: ...

class Steered(_message.Message):
    __slots__ = ("request", "steering_requests", "undo")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    STEERING_REQUESTS_FIELD_NUMBER: _ClassVar[int]
    UNDO_FIELD_NUMBER: _ClassVar[int]
    request: int
    steering_requests: _containers.RepeatedScalarFieldContainer[int]
    undo: bool
    def __init__(self, request: _Optional[int] = ..., steering_requests: _Optional[_Iterable[int]] = ..., undo: bool = ...) -> None: ...

class CancelSession(_message.Message):
    __slots__ = ("session", "reason", "tree")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    session: str
    reason: str
    tree: bool
    def __init__(self, session: _Optional[str] = ..., reason: _Optional[str] = ..., tree: bool = ...) -> None: ...

class CancelDelegations(_message.Message):
    __slots__ = ("session", "reason")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    session: str
    reason: str
    def __init__(self, session: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class Take(_message.Message):
    __slots__ = ("session", "turn", "replies")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    REPLIES_FIELD_NUMBER: _ClassVar[int]
    session: str
    turn: int
    replies: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, session: _Optional[str] = ..., turn: _Optional[int] = ..., replies: _Optional[_Iterable[int]] = ...) -> None: ...

class RequestEnded(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: int
    def __init__(self, request: _Optional[int] = ...) -> None: ...

class UrgentRequest(_message.Message):
    __slots__ = ("request", "resuming_request", "exempt")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    RESUMING_REQUEST_FIELD_NUMBER: _ClassVar[int]
    EXEMPT_FIELD_NUMBER: _ClassVar[int]
    request: int
    resuming_request: bool
    exempt: bool
    def __init__(self, request: _Optional[int] = ..., resuming_request: bool = ..., exempt: bool = ...) -> None: ...

class StopWork(_message.Message):
    __slots__ = ("session", "reason", "fence")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    FENCE_FIELD_NUMBER: _ClassVar[int]
    session: str
    reason: str
    fence: bool
    def __init__(self, session: _Optional[str] = ..., reason: _Optional[str] = ..., fence: bool = ...) -> None: ...

class Restart(_message.Message):
    __slots__ = ("session", "work", "delay", "give_up")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    DELAY_FIELD_NUMBER: _ClassVar[int]
    GIVE_UP_FIELD_NUMBER: _ClassVar[int]
    session: str
    work: int
    delay: float
    give_up: str
    def __init__(self, session: _Optional[str] = ..., work: _Optional[int] = ..., delay: _Optional[float] = ..., give_up: _Optional[str] = ...) -> None: ...

class Waiting(_message.Message):
    __slots__ = ("turn",)
    TURN_FIELD_NUMBER: _ClassVar[int]
    turn: int
    def __init__(self, turn: _Optional[int] = ...) -> None: ...

class LeaseDue(_message.Message):
    __slots__ = ("session", "epoch")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    session: str
    epoch: int
    def __init__(self, session: _Optional[str] = ..., epoch: _Optional[int] = ...) -> None: ...

class BackoffDue(_message.Message):
    __slots__ = ("session",)
    SESSION_FIELD_NUMBER: _ClassVar[int]
    session: str
    def __init__(self, session: _Optional[str] = ...) -> None: ...

class JobDue(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: int
    def __init__(self, job: _Optional[int] = ...) -> None: ...

class ReleaseWork(_message.Message):
    __slots__ = ("session", "work", "by_name")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    BY_NAME_FIELD_NUMBER: _ClassVar[int]
    session: str
    work: _containers.RepeatedScalarFieldContainer[int]
    by_name: bool
    def __init__(self, session: _Optional[str] = ..., work: _Optional[_Iterable[int]] = ..., by_name: bool = ...) -> None: ...

class DiscardWork(_message.Message):
    __slots__ = ("session", "work", "reason", "fence")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    FENCE_FIELD_NUMBER: _ClassVar[int]
    session: str
    work: int
    reason: str
    fence: bool
    def __init__(self, session: _Optional[str] = ..., work: _Optional[int] = ..., reason: _Optional[str] = ..., fence: bool = ...) -> None: ...

class TurnStarted(_message.Message):
    __slots__ = ("session", "cause", "took_reports", "cause_turns")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    TOOK_REPORTS_FIELD_NUMBER: _ClassVar[int]
    CAUSE_TURNS_FIELD_NUMBER: _ClassVar[int]
    session: str
    cause: str
    took_reports: bool
    cause_turns: int
    def __init__(self, session: _Optional[str] = ..., cause: _Optional[str] = ..., took_reports: bool = ..., cause_turns: _Optional[int] = ...) -> None: ...

class TurnLost(_message.Message):
    __slots__ = ("session", "work", "asked", "delay")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELD_NUMBER: _ClassVar[int]
    ASKED_FIELD_NUMBER: _ClassVar[int]
    DELAY_FIELD_NUMBER: _ClassVar[int]
    session: str
    work: int
    asked: bool
    delay: float
    def __init__(self, session: _Optional[str] = ..., work: _Optional[int] = ..., asked: bool = ..., delay: _Optional[float] = ...) -> None: ...

class Answered(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: int
    def __init__(self, request: _Optional[int] = ...) -> None: ...

class EndWaits(_message.Message):
    __slots__ = ("turn", "reason")
    TURN_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    turn: int
    reason: str
    def __init__(self, turn: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class RequestUnderHold(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: int
    def __init__(self, request: _Optional[int] = ...) -> None: ...

class DelegationEnded(_message.Message):
    __slots__ = ("request",)
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    request: int
    def __init__(self, request: _Optional[int] = ...) -> None: ...

class ChildGroupSettled(_message.Message):
    __slots__ = ("session", "abandoned")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    ABANDONED_FIELD_NUMBER: _ClassVar[int]
    session: str
    abandoned: bool
    def __init__(self, session: _Optional[str] = ..., abandoned: bool = ...) -> None: ...

class SessionReset(_message.Message):
    __slots__ = ("session",)
    SESSION_FIELD_NUMBER: _ClassVar[int]
    session: str
    def __init__(self, session: _Optional[str] = ...) -> None: ...

class SessionDeleted(_message.Message):
    __slots__ = ("session",)
    SESSION_FIELD_NUMBER: _ClassVar[int]
    session: str
    def __init__(self, session: _Optional[str] = ...) -> None: ...

class TimerDue(_message.Message):
    __slots__ = ("session", "name")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    session: str
    name: str
    def __init__(self, session: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Reconsider(_message.Message):
    __slots__ = ("root",)
    ROOT_FIELD_NUMBER: _ClassVar[int]
    root: str
    def __init__(self, root: _Optional[str] = ...) -> None: ...

class StallsDue(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...
