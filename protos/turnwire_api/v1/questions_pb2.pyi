import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Question(_message.Message):
    __slots__ = ("id", "session", "path", "turn_id", "message_id", "generation", "prompt", "options", "asked_at", "deadline", "outcome")
    ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    TURN_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    PROMPT_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    ASKED_AT_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    id: str
    session: str
    path: _containers.RepeatedScalarFieldContainer[str]
    turn_id: str
    message_id: str
    generation: int
    prompt: str
    options: _containers.RepeatedScalarFieldContainer[str]
    asked_at: _timestamp_pb2.Timestamp
    deadline: _timestamp_pb2.Timestamp
    outcome: _message_pb2.Outcome
    def __init__(self, id: _Optional[str] = ..., session: _Optional[str] = ..., path: _Optional[_Iterable[str]] = ..., turn_id: _Optional[str] = ..., message_id: _Optional[str] = ..., generation: _Optional[int] = ..., prompt: _Optional[str] = ..., options: _Optional[_Iterable[str]] = ..., asked_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., deadline: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., outcome: _Optional[_Union[_message_pb2.Outcome, str]] = ...) -> None: ...
