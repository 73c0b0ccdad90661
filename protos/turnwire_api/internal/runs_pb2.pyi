from turnwire_api.v1 import message_pb2 as _message_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RunMail(_message.Message):
    __slots__ = ("origin", "enqueued_at", "senders", "recipients", "sequences", "bodies", "positions")
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    ENQUEUED_AT_FIELD_NUMBER: _ClassVar[int]
    SENDERS_FIELD_NUMBER: _ClassVar[int]
    RECIPIENTS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCES_FIELD_NUMBER: _ClassVar[int]
    BODIES_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    origin: _message_pb2.Origin
    enqueued_at: float
    senders: _containers.RepeatedScalarFieldContainer[str]
    recipients: _containers.RepeatedScalarFieldContainer[str]
    sequences: _containers.RepeatedScalarFieldContainer[int]
    bodies: _containers.RepeatedScalarFieldContainer[bytes]
    positions: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, origin: _Optional[_Union[_message_pb2.Origin, str]] = ..., enqueued_at: _Optional[float] = ..., senders: _Optional[_Iterable[str]] = ..., recipients: _Optional[_Iterable[str]] = ..., sequences: _Optional[_Iterable[int]] = ..., bodies: _Optional[_Iterable[bytes]] = ..., positions: _Optional[_Iterable[int]] = ...) -> None: ...

class RunEnds(_message.Message):
    __slots__ = ("ends",)
    class End(_message.Message):
        __slots__ = ("positions", "consumed_at", "delivered_at")
        POSITIONS_FIELD_NUMBER: _ClassVar[int]
        CONSUMED_AT_FIELD_NUMBER: _ClassVar[int]
        DELIVERED_AT_FIELD_NUMBER: _ClassVar[int]
        positions: _containers.RepeatedScalarFieldContainer[int]
        consumed_at: float
        delivered_at: float
        def __init__(self, positions: _Optional[_Iterable[int]] = ..., consumed_at: _Optional[float] = ..., delivered_at: _Optional[float] = ...) -> None: ...
    ENDS_FIELD_NUMBER: _ClassVar[int]
    ends: _containers.RepeatedCompositeFieldContainer[RunEnds.End]
    def __init__(self, ends: _Optional[_Iterable[_Union[RunEnds.End, _Mapping]]] = ...) -> None: ...
