from turnwire_api.v1 import history_pb2 as _history_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CatchUpRequest(_message.Message):
    __slots__ = ("follow", "reply", "cursor", "until")
    FOLLOW_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    follow: _history_pb2.FollowTranscriptRequest
    reply: _history_pb2.StreamReplyRequest
    cursor: Cursor
    until: int
    def __init__(self, follow: _Optional[_Union[_history_pb2.FollowTranscriptRequest, _Mapping]] = ..., reply: _Optional[_Union[_history_pb2.StreamReplyRequest, _Mapping]] = ..., cursor: _Optional[_Union[Cursor, _Mapping]] = ..., until: _Optional[int] = ...) -> None: ...

class CatchUpResponse(_message.Message):
    __slots__ = ("entries", "cursor", "more", "done", "tail", "is_filtered")
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TAIL_FIELD_NUMBER: _ClassVar[int]
    IS_FILTERED_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[_history_pb2.Entry]
    cursor: Cursor
    more: bool
    done: bool
    tail: TailRequest
    is_filtered: bool
    def __init__(self, entries: _Optional[_Iterable[_Union[_history_pb2.Entry, _Mapping]]] = ..., cursor: _Optional[_Union[Cursor, _Mapping]] = ..., more: bool = ..., done: bool = ..., tail: _Optional[_Union[TailRequest, _Mapping]] = ..., is_filtered: bool = ...) -> None: ...

class Cursor(_message.Message):
    __slots__ = ("position", "first_position", "message")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    FIRST_POSITION_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    position: int
    first_position: int
    message: int
    def __init__(self, position: _Optional[int] = ..., first_position: _Optional[int] = ..., message: _Optional[int] = ...) -> None: ...

class TailRequest(_message.Message):
    __slots__ = ("session", "below", "requests", "pointers")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    BELOW_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    POINTERS_FIELD_NUMBER: _ClassVar[int]
    session: str
    below: str
    requests: _containers.RepeatedScalarFieldContainer[int]
    pointers: bool
    def __init__(self, session: _Optional[str] = ..., below: _Optional[str] = ..., requests: _Optional[_Iterable[int]] = ..., pointers: bool = ...) -> None: ...

class TailResponse(_message.Message):
    __slots__ = ("entries", "frame", "catch_up", "position", "flush")
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    CATCH_UP_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    FLUSH_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[_history_pb2.Entry]
    frame: bytes
    catch_up: bool
    position: int
    flush: bool
    def __init__(self, entries: _Optional[_Iterable[_Union[_history_pb2.Entry, _Mapping]]] = ..., frame: _Optional[bytes] = ..., catch_up: bool = ..., position: _Optional[int] = ..., flush: bool = ...) -> None: ...
