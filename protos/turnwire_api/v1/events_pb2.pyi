import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnwire_api.v1 import confirmations_pb2 as _confirmations_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import questions_pb2 as _questions_pb2
from turnwire_api.v1 import recovery_pb2 as _recovery_pb2
from turnwire_api.v1 import sessions_pb2 as _sessions_pb2
from turnwire_api.v1 import turns_pb2 as _turns_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Topic(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TOPIC_UNSPECIFIED: _ClassVar[Topic]
    TOPIC_CONFIRMATION: _ClassVar[Topic]
    TOPIC_QUESTION: _ClassVar[Topic]
    TOPIC_SETTLED: _ClassVar[Topic]
    TOPIC_DEAD_LETTER: _ClassVar[Topic]
TOPIC_UNSPECIFIED: Topic
TOPIC_CONFIRMATION: Topic
TOPIC_QUESTION: Topic
TOPIC_SETTLED: Topic
TOPIC_DEAD_LETTER: Topic

class WatchRequest(_message.Message):
    __slots__ = ("session", "project", "after", "all", "after_by_project")
    class AfterByProjectEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    AFTER_BY_PROJECT_FIELD_NUMBER: _ClassVar[int]
    session: str
    project: str
    after: int
    all: bool
    after_by_project: _containers.ScalarMap[str, int]
    def __init__(self, session: _Optional[str] = ..., project: _Optional[str] = ..., after: _Optional[int] = ..., all: bool = ..., after_by_project: _Optional[_Mapping[str, int]] = ...) -> None: ...

class WatchResponse(_message.Message):
    __slots__ = ("events",)
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    def __init__(self, events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("sequence", "at", "session", "snapshot", "message", "turn", "confirmation", "output", "report", "hold", "changed", "question", "project")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOT_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    CONFIRMATION_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    at: _timestamp_pb2.Timestamp
    session: str
    snapshot: Snapshot
    message: _message_pb2.Message
    turn: _turns_pb2.Turn
    confirmation: _confirmations_pb2.Confirmation
    output: Output
    report: _turns_pb2.Report
    hold: _recovery_pb2.HoldRecord
    changed: _sessions_pb2.Session
    question: _questions_pb2.Question
    project: str
    def __init__(self, sequence: _Optional[int] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., session: _Optional[str] = ..., snapshot: _Optional[_Union[Snapshot, _Mapping]] = ..., message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., turn: _Optional[_Union[_turns_pb2.Turn, _Mapping]] = ..., confirmation: _Optional[_Union[_confirmations_pb2.Confirmation, _Mapping]] = ..., output: _Optional[_Union[Output, _Mapping]] = ..., report: _Optional[_Union[_turns_pb2.Report, _Mapping]] = ..., hold: _Optional[_Union[_recovery_pb2.HoldRecord, _Mapping]] = ..., changed: _Optional[_Union[_sessions_pb2.Session, _Mapping]] = ..., question: _Optional[_Union[_questions_pb2.Question, _Mapping]] = ..., project: _Optional[str] = ...) -> None: ...

class Snapshot(_message.Message):
    __slots__ = ("gap", "sessions", "confirmations", "truncated", "questions")
    GAP_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    CONFIRMATIONS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    gap: bool
    sessions: _containers.RepeatedCompositeFieldContainer[_sessions_pb2.Session]
    confirmations: _containers.RepeatedCompositeFieldContainer[_confirmations_pb2.Confirmation]
    truncated: bool
    questions: _containers.RepeatedCompositeFieldContainer[_questions_pb2.Question]
    def __init__(self, gap: bool = ..., sessions: _Optional[_Iterable[_Union[_sessions_pb2.Session, _Mapping]]] = ..., confirmations: _Optional[_Iterable[_Union[_confirmations_pb2.Confirmation, _Mapping]]] = ..., truncated: bool = ..., questions: _Optional[_Iterable[_Union[_questions_pb2.Question, _Mapping]]] = ...) -> None: ...

class Output(_message.Message):
    __slots__ = ("turn_id", "message_id", "text")
    TURN_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    turn_id: str
    message_id: str
    text: str
    def __init__(self, turn_id: _Optional[str] = ..., message_id: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class Subscription(_message.Message):
    __slots__ = ("mailbox", "events", "projects")
    MAILBOX_FIELD_NUMBER: _ClassVar[int]
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    PROJECTS_FIELD_NUMBER: _ClassVar[int]
    mailbox: str
    events: _containers.RepeatedScalarFieldContainer[Topic]
    projects: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, mailbox: _Optional[str] = ..., events: _Optional[_Iterable[_Union[Topic, str]]] = ..., projects: _Optional[_Iterable[str]] = ...) -> None: ...

class SetSubscriptionRequest(_message.Message):
    __slots__ = ("subscription",)
    SUBSCRIPTION_FIELD_NUMBER: _ClassVar[int]
    subscription: Subscription
    def __init__(self, subscription: _Optional[_Union[Subscription, _Mapping]] = ...) -> None: ...

class SetSubscriptionResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListSubscriptionsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListSubscriptionsResponse(_message.Message):
    __slots__ = ("subscriptions",)
    SUBSCRIPTIONS_FIELD_NUMBER: _ClassVar[int]
    subscriptions: _containers.RepeatedCompositeFieldContainer[Subscription]
    def __init__(self, subscriptions: _Optional[_Iterable[_Union[Subscription, _Mapping]]] = ...) -> None: ...
