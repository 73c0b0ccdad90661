from turnwire_api.v1 import events_pb2 as _events_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import operations_pb2 as _operations_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RelayedCaller(_message.Message):
    __slots__ = ("name", "origin", "roles", "projects", "home", "token", "link", "turn", "worker", "owner", "generation")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    PROJECTS_FIELD_NUMBER: _ClassVar[int]
    HOME_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    name: str
    origin: _message_pb2.Origin
    roles: _containers.RepeatedScalarFieldContainer[_operations_pb2.Role]
    projects: _containers.RepeatedScalarFieldContainer[str]
    home: str
    token: str
    link: str
    turn: int
    worker: str
    owner: str
    generation: int
    def __init__(self, name: _Optional[str] = ..., origin: _Optional[_Union[_message_pb2.Origin, str]] = ..., roles: _Optional[_Iterable[_Union[_operations_pb2.Role, str]]] = ..., projects: _Optional[_Iterable[str]] = ..., home: _Optional[str] = ..., token: _Optional[str] = ..., link: _Optional[str] = ..., turn: _Optional[int] = ..., worker: _Optional[str] = ..., owner: _Optional[str] = ..., generation: _Optional[int] = ...) -> None: ...

class RelayRequest(_message.Message):
    __slots__ = ("calls",)
    CALLS_FIELD_NUMBER: _ClassVar[int]
    calls: _containers.RepeatedCompositeFieldContainer[RelayedCall]
    def __init__(self, calls: _Optional[_Iterable[_Union[RelayedCall, _Mapping]]] = ...) -> None: ...

class RelayedCall(_message.Message):
    __slots__ = ("id", "command", "project", "lane", "caller", "type", "request", "request_id", "abandon", "offer")
    ID_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    LANE_FIELD_NUMBER: _ClassVar[int]
    CALLER_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    ABANDON_FIELD_NUMBER: _ClassVar[int]
    OFFER_FIELD_NUMBER: _ClassVar[int]
    id: int
    command: str
    project: str
    lane: _message_pb2.Lane
    caller: bytes
    type: str
    request: bytes
    request_id: str
    abandon: bool
    offer: int
    def __init__(self, id: _Optional[int] = ..., command: _Optional[str] = ..., project: _Optional[str] = ..., lane: _Optional[_Union[_message_pb2.Lane, str]] = ..., caller: _Optional[bytes] = ..., type: _Optional[str] = ..., request: _Optional[bytes] = ..., request_id: _Optional[str] = ..., abandon: bool = ..., offer: _Optional[int] = ...) -> None: ...

class RelayResponse(_message.Message):
    __slots__ = ("answers",)
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    answers: _containers.RepeatedCompositeFieldContainer[RelayedAnswer]
    def __init__(self, answers: _Optional[_Iterable[_Union[RelayedAnswer, _Mapping]]] = ...) -> None: ...

class RelayedAnswer(_message.Message):
    __slots__ = ("id", "type", "response", "refusal", "last", "moved", "demand")
    ID_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    MOVED_FIELD_NUMBER: _ClassVar[int]
    DEMAND_FIELD_NUMBER: _ClassVar[int]
    id: int
    type: str
    response: bytes
    refusal: _message_pb2.Refusal
    last: bool
    moved: bool
    demand: Demand
    def __init__(self, id: _Optional[int] = ..., type: _Optional[str] = ..., response: _Optional[bytes] = ..., refusal: _Optional[_Union[_message_pb2.Refusal, _Mapping]] = ..., last: bool = ..., moved: bool = ..., demand: _Optional[_Union[Demand, _Mapping]] = ...) -> None: ...

class Demand(_message.Message):
    __slots__ = ("turns", "wanted", "spent", "silent")
    TURNS_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    SPENT_FIELD_NUMBER: _ClassVar[int]
    SILENT_FIELD_NUMBER: _ClassVar[int]
    turns: int
    wanted: int
    spent: bool
    silent: bool
    def __init__(self, turns: _Optional[int] = ..., wanted: _Optional[int] = ..., spent: bool = ..., silent: bool = ...) -> None: ...

class RelayWatchRequest(_message.Message):
    __slots__ = ("caller", "request")
    CALLER_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    caller: bytes
    request: _events_pb2.WatchRequest
    def __init__(self, caller: _Optional[bytes] = ..., request: _Optional[_Union[_events_pb2.WatchRequest, _Mapping]] = ...) -> None: ...

class RelayWatchResponse(_message.Message):
    __slots__ = ("response",)
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    response: _events_pb2.WatchResponse
    def __init__(self, response: _Optional[_Union[_events_pb2.WatchResponse, _Mapping]] = ...) -> None: ...
