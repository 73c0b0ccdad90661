import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnwire_api.v1 import confirmations_pb2 as _confirmations_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import questions_pb2 as _questions_pb2
from turnwire_api.v1 import recovery_pb2 as _recovery_pb2
from turnwire_api.v1 import sessions_pb2 as _sessions_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ForwardRequest(_message.Message):
    __slots__ = ("project", "source_project", "parcels", "sent_at")
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    SOURCE_PROJECT_FIELD_NUMBER: _ClassVar[int]
    PARCELS_FIELD_NUMBER: _ClassVar[int]
    SENT_AT_FIELD_NUMBER: _ClassVar[int]
    project: str
    source_project: str
    parcels: _containers.RepeatedCompositeFieldContainer[Parcel]
    sent_at: _timestamp_pb2.Timestamp
    def __init__(self, project: _Optional[str] = ..., source_project: _Optional[str] = ..., parcels: _Optional[_Iterable[_Union[Parcel, _Mapping]]] = ..., sent_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class Parcel(_message.Message):
    __slots__ = ("message", "cancel", "milestone", "child", "mandate", "cause_turns", "requester")
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    CANCEL_FIELD_NUMBER: _ClassVar[int]
    MILESTONE_FIELD_NUMBER: _ClassVar[int]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    MANDATE_FIELD_NUMBER: _ClassVar[int]
    CAUSE_TURNS_FIELD_NUMBER: _ClassVar[int]
    REQUESTER_FIELD_NUMBER: _ClassVar[int]
    message: _message_pb2.Message
    cancel: ParcelCancel
    milestone: ParcelMilestone
    child: ParcelChild
    mandate: _timestamp_pb2.Timestamp
    cause_turns: int
    requester: ParcelRequester
    def __init__(self, message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., cancel: _Optional[_Union[ParcelCancel, _Mapping]] = ..., milestone: _Optional[_Union[ParcelMilestone, _Mapping]] = ..., child: _Optional[_Union[ParcelChild, _Mapping]] = ..., mandate: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., cause_turns: _Optional[int] = ..., requester: _Optional[_Union[ParcelRequester, _Mapping]] = ...) -> None: ...

class ParcelRequester(_message.Message):
    __slots__ = ("name", "owner", "message_id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    owner: str
    message_id: str
    def __init__(self, name: _Optional[str] = ..., owner: _Optional[str] = ..., message_id: _Optional[str] = ...) -> None: ...

class ParcelChild(_message.Message):
    __slots__ = ("session", "ancestors")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    ANCESTORS_FIELD_NUMBER: _ClassVar[int]
    session: _sessions_pb2.CreateSessionRequest
    ancestors: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, session: _Optional[_Union[_sessions_pb2.CreateSessionRequest, _Mapping]] = ..., ancestors: _Optional[_Iterable[str]] = ...) -> None: ...

class ParcelCancel(_message.Message):
    __slots__ = ("message_id", "sender", "reason", "if_waiting", "child", "enqueued_at", "tree")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    IF_WAITING_FIELD_NUMBER: _ClassVar[int]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    ENQUEUED_AT_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    sender: str
    reason: str
    if_waiting: bool
    child: str
    enqueued_at: _timestamp_pb2.Timestamp
    tree: bool
    def __init__(self, message_id: _Optional[str] = ..., sender: _Optional[str] = ..., reason: _Optional[str] = ..., if_waiting: bool = ..., child: _Optional[str] = ..., enqueued_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., tree: bool = ...) -> None: ...

class ParcelMilestone(_message.Message):
    __slots__ = ("parent", "child", "text", "id", "message_id")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    parent: str
    child: str
    text: str
    id: str
    message_id: str
    def __init__(self, parent: _Optional[str] = ..., child: _Optional[str] = ..., text: _Optional[str] = ..., id: _Optional[str] = ..., message_id: _Optional[str] = ...) -> None: ...

class ForwardResponse(_message.Message):
    __slots__ = ("refusals",)
    class RefusalsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: _message_pb2.Refusal
        def __init__(self, key: _Optional[int] = ..., value: _Optional[_Union[_message_pb2.Refusal, _Mapping]] = ...) -> None: ...
    REFUSALS_FIELD_NUMBER: _ClassVar[int]
    refusals: _containers.MessageMap[int, _message_pb2.Refusal]
    def __init__(self, refusals: _Optional[_Mapping[int, _message_pb2.Refusal]] = ...) -> None: ...

class Forwarded(_message.Message):
    __slots__ = ("message_id", "sender")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    sender: str
    def __init__(self, message_id: _Optional[str] = ..., sender: _Optional[str] = ...) -> None: ...

class ProbeRequest(_message.Message):
    __slots__ = ("project", "requests", "seen", "hops")
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    SEEN_FIELD_NUMBER: _ClassVar[int]
    HOPS_FIELD_NUMBER: _ClassVar[int]
    project: str
    requests: _containers.RepeatedCompositeFieldContainer[Forwarded]
    seen: _containers.RepeatedScalarFieldContainer[str]
    hops: int
    def __init__(self, project: _Optional[str] = ..., requests: _Optional[_Iterable[_Union[Forwarded, _Mapping]]] = ..., seen: _Optional[_Iterable[str]] = ..., hops: _Optional[int] = ...) -> None: ...

class WaitNode(_message.Message):
    __slots__ = ("id", "session", "needs", "destination", "sender")
    ID_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    id: str
    session: str
    needs: _containers.RepeatedCompositeFieldContainer[WaitNeed]
    destination: str
    sender: str
    def __init__(self, id: _Optional[str] = ..., session: _Optional[str] = ..., needs: _Optional[_Iterable[_Union[WaitNeed, _Mapping]]] = ..., destination: _Optional[str] = ..., sender: _Optional[str] = ...) -> None: ...

class WaitNeed(_message.Message):
    __slots__ = ("node_ids", "count", "since")
    NODE_IDS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    node_ids: _containers.RepeatedScalarFieldContainer[str]
    count: int
    since: _timestamp_pb2.Timestamp
    def __init__(self, node_ids: _Optional[_Iterable[str]] = ..., count: _Optional[int] = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ...) -> None: ...

class ProbeResponse(_message.Message):
    __slots__ = ("root_ids", "nodes", "boot_id")
    ROOT_IDS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    BOOT_ID_FIELD_NUMBER: _ClassVar[int]
    root_ids: _containers.RepeatedScalarFieldContainer[str]
    nodes: _containers.RepeatedCompositeFieldContainer[WaitNode]
    boot_id: str
    def __init__(self, root_ids: _Optional[_Iterable[str]] = ..., nodes: _Optional[_Iterable[_Union[WaitNode, _Mapping]]] = ..., boot_id: _Optional[str] = ...) -> None: ...

class InspectRequest(_message.Message):
    __slots__ = ("project", "requests", "brief")
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    project: str
    requests: _containers.RepeatedCompositeFieldContainer[Forwarded]
    brief: bool
    def __init__(self, project: _Optional[str] = ..., requests: _Optional[_Iterable[_Union[Forwarded, _Mapping]]] = ..., brief: bool = ...) -> None: ...

class Inspection(_message.Message):
    __slots__ = ("message_id", "message", "reply_in_transit", "recovery", "findings", "confirmations", "questions")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    REPLY_IN_TRANSIT_FIELD_NUMBER: _ClassVar[int]
    RECOVERY_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    CONFIRMATIONS_FIELD_NUMBER: _ClassVar[int]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    message: _message_pb2.Message
    reply_in_transit: bool
    recovery: _recovery_pb2.Recovery
    findings: _containers.RepeatedCompositeFieldContainer[_sessions_pb2.Finding]
    confirmations: _containers.RepeatedCompositeFieldContainer[_confirmations_pb2.Confirmation]
    questions: _containers.RepeatedCompositeFieldContainer[_questions_pb2.Question]
    def __init__(self, message_id: _Optional[str] = ..., message: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., reply_in_transit: bool = ..., recovery: _Optional[_Union[_recovery_pb2.Recovery, _Mapping]] = ..., findings: _Optional[_Iterable[_Union[_sessions_pb2.Finding, _Mapping]]] = ..., confirmations: _Optional[_Iterable[_Union[_confirmations_pb2.Confirmation, _Mapping]]] = ..., questions: _Optional[_Iterable[_Union[_questions_pb2.Question, _Mapping]]] = ...) -> None: ...

class InspectResponse(_message.Message):
    __slots__ = ("inspections",)
    INSPECTIONS_FIELD_NUMBER: _ClassVar[int]
    inspections: _containers.RepeatedCompositeFieldContainer[Inspection]
    def __init__(self, inspections: _Optional[_Iterable[_Union[Inspection, _Mapping]]] = ...) -> None: ...
