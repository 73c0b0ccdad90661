import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import turns_pb2 as _turns_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class HoldAction(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    HOLD_ACTION_UNSPECIFIED: _ClassVar[HoldAction]
    HOLD_ACTION_HOLD: _ClassVar[HoldAction]
    HOLD_ACTION_CANCEL: _ClassVar[HoldAction]
    HOLD_ACTION_RELEASE: _ClassVar[HoldAction]
    HOLD_ACTION_DISCARD: _ClassVar[HoldAction]

class ItemKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ITEM_KIND_UNSPECIFIED: _ClassVar[ItemKind]
    ITEM_KIND_REQUEST: _ClassVar[ItemKind]
    ITEM_KIND_OFFER: _ClassVar[ItemKind]
    ITEM_KIND_CONTINUATION: _ClassVar[ItemKind]
    ITEM_KIND_RETRY: _ClassVar[ItemKind]
    ITEM_KIND_SELF: _ClassVar[ItemKind]
    ITEM_KIND_TIMER: _ClassVar[ItemKind]
    ITEM_KIND_REPORT: _ClassVar[ItemKind]
HOLD_ACTION_UNSPECIFIED: HoldAction
HOLD_ACTION_HOLD: HoldAction
HOLD_ACTION_CANCEL: HoldAction
HOLD_ACTION_RELEASE: HoldAction
HOLD_ACTION_DISCARD: HoldAction
ITEM_KIND_UNSPECIFIED: ItemKind
ITEM_KIND_REQUEST: ItemKind
ITEM_KIND_OFFER: ItemKind
ITEM_KIND_CONTINUATION: ItemKind
ITEM_KIND_RETRY: ItemKind
ITEM_KIND_SELF: ItemKind
ITEM_KIND_TIMER: ItemKind
ITEM_KIND_REPORT: ItemKind

class Scope(_message.Message):
    __slots__ = ("session", "project", "all")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    session: str
    project: str
    all: bool
    def __init__(self, session: _Optional[str] = ..., project: _Optional[str] = ..., all: bool = ...) -> None: ...

class HoldRecord(_message.Message):
    __slots__ = ("action", "scope", "by", "at", "reason", "tree", "count")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    action: HoldAction
    scope: Scope
    by: str
    at: _timestamp_pb2.Timestamp
    reason: str
    tree: bool
    count: int
    def __init__(self, action: _Optional[_Union[HoldAction, str]] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ..., by: _Optional[str] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., reason: _Optional[str] = ..., tree: bool = ..., count: _Optional[int] = ...) -> None: ...

class Item(_message.Message):
    __slots__ = ("id", "kind", "session", "sender", "message_id", "turn_id", "at", "held", "deferred", "detail")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    TURN_ID_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    DEFERRED_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: ItemKind
    session: str
    sender: str
    message_id: str
    turn_id: str
    at: _timestamp_pb2.Timestamp
    held: bool
    deferred: bool
    detail: str
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[_Union[ItemKind, str]] = ..., session: _Optional[str] = ..., sender: _Optional[str] = ..., message_id: _Optional[str] = ..., turn_id: _Optional[str] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., held: bool = ..., deferred: bool = ..., detail: _Optional[str] = ...) -> None: ...

class Delegation(_message.Message):
    __slots__ = ("message_id", "parent", "child", "link", "state", "outcome", "result_state")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    LINK_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    RESULT_STATE_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    parent: str
    child: str
    link: str
    state: _message_pb2.DeliveryState
    outcome: _message_pb2.Outcome
    result_state: _message_pb2.DeliveryState
    def __init__(self, message_id: _Optional[str] = ..., parent: _Optional[str] = ..., child: _Optional[str] = ..., link: _Optional[str] = ..., state: _Optional[_Union[_message_pb2.DeliveryState, str]] = ..., outcome: _Optional[_Union[_message_pb2.Outcome, str]] = ..., result_state: _Optional[_Union[_message_pb2.DeliveryState, str]] = ...) -> None: ...

class Continuation(_message.Message):
    __slots__ = ("enabled", "source", "candidate_turn_id", "candidates", "prepared")
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_TURN_ID_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    PREPARED_FIELD_NUMBER: _ClassVar[int]
    enabled: bool
    source: str
    candidate_turn_id: str
    candidates: _containers.RepeatedCompositeFieldContainer[Item]
    prepared: _containers.RepeatedCompositeFieldContainer[Item]
    def __init__(self, enabled: bool = ..., source: _Optional[str] = ..., candidate_turn_id: _Optional[str] = ..., candidates: _Optional[_Iterable[_Union[Item, _Mapping]]] = ..., prepared: _Optional[_Iterable[_Union[Item, _Mapping]]] = ...) -> None: ...

class PredictedTurn(_message.Message):
    __slots__ = ("session", "trigger", "message_id")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    session: str
    trigger: _turns_pb2.Trigger
    message_id: str
    def __init__(self, session: _Optional[str] = ..., trigger: _Optional[_Union[_turns_pb2.Trigger, str]] = ..., message_id: _Optional[str] = ...) -> None: ...

class Recovery(_message.Message):
    __slots__ = ("evaluated_at", "event_sequence", "server_version", "offers", "children", "continuation", "queued", "deferred", "timers", "held", "would_start_turn_on_restart", "complete", "errors", "turns", "holds")
    EVALUATED_AT_FIELD_NUMBER: _ClassVar[int]
    EVENT_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SERVER_VERSION_FIELD_NUMBER: _ClassVar[int]
    OFFERS_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    CONTINUATION_FIELD_NUMBER: _ClassVar[int]
    QUEUED_FIELD_NUMBER: _ClassVar[int]
    DEFERRED_FIELD_NUMBER: _ClassVar[int]
    TIMERS_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    WOULD_START_TURN_ON_RESTART_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    TURNS_FIELD_NUMBER: _ClassVar[int]
    HOLDS_FIELD_NUMBER: _ClassVar[int]
    evaluated_at: _timestamp_pb2.Timestamp
    event_sequence: int
    server_version: str
    offers: _containers.RepeatedCompositeFieldContainer[Item]
    children: _containers.RepeatedCompositeFieldContainer[Delegation]
    continuation: Continuation
    queued: _containers.RepeatedCompositeFieldContainer[Item]
    deferred: _containers.RepeatedCompositeFieldContainer[Item]
    timers: _containers.RepeatedCompositeFieldContainer[Item]
    held: _containers.RepeatedCompositeFieldContainer[Item]
    would_start_turn_on_restart: bool
    complete: bool
    errors: _containers.RepeatedScalarFieldContainer[str]
    turns: _containers.RepeatedCompositeFieldContainer[PredictedTurn]
    holds: _containers.RepeatedCompositeFieldContainer[HoldRecord]
    def __init__(self, evaluated_at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., event_sequence: _Optional[int] = ..., server_version: _Optional[str] = ..., offers: _Optional[_Iterable[_Union[Item, _Mapping]]] = ..., children: _Optional[_Iterable[_Union[Delegation, _Mapping]]] = ..., continuation: _Optional[_Union[Continuation, _Mapping]] = ..., queued: _Optional[_Iterable[_Union[Item, _Mapping]]] = ..., deferred: _Optional[_Iterable[_Union[Item, _Mapping]]] = ..., timers: _Optional[_Iterable[_Union[Item, _Mapping]]] = ..., held: _Optional[_Iterable[_Union[Item, _Mapping]]] = ..., would_start_turn_on_restart: bool = ..., complete: bool = ..., errors: _Optional[_Iterable[str]] = ..., turns: _Optional[_Iterable[_Union[PredictedTurn, _Mapping]]] = ..., holds: _Optional[_Iterable[_Union[HoldRecord, _Mapping]]] = ...) -> None: ...

class PreviewRecoveryRequest(_message.Message):
    __slots__ = ("scope",)
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    scope: Scope
    def __init__(self, scope: _Optional[_Union[Scope, _Mapping]] = ...) -> None: ...

class PreviewRecoveryResponse(_message.Message):
    __slots__ = ("recovery",)
    RECOVERY_FIELD_NUMBER: _ClassVar[int]
    recovery: Recovery
    def __init__(self, recovery: _Optional[_Union[Recovery, _Mapping]] = ...) -> None: ...

class PlaceHoldRequest(_message.Message):
    __slots__ = ("scope", "reason")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    scope: Scope
    reason: str
    def __init__(self, scope: _Optional[_Union[Scope, _Mapping]] = ..., reason: _Optional[str] = ...) -> None: ...

class PlaceHoldResponse(_message.Message):
    __slots__ = ("hold",)
    HOLD_FIELD_NUMBER: _ClassVar[int]
    hold: HoldRecord
    def __init__(self, hold: _Optional[_Union[HoldRecord, _Mapping]] = ...) -> None: ...

class GetHoldStatusRequest(_message.Message):
    __slots__ = ("scope",)
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    scope: Scope
    def __init__(self, scope: _Optional[_Union[Scope, _Mapping]] = ...) -> None: ...

class GetHoldStatusResponse(_message.Message):
    __slots__ = ("holds", "exceptions", "items", "history", "complete", "errors")
    HOLDS_FIELD_NUMBER: _ClassVar[int]
    EXCEPTIONS_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    holds: _containers.RepeatedCompositeFieldContainer[HoldRecord]
    exceptions: _containers.RepeatedCompositeFieldContainer[HoldRecord]
    items: _containers.RepeatedCompositeFieldContainer[Item]
    history: _containers.RepeatedCompositeFieldContainer[HoldRecord]
    complete: bool
    errors: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, holds: _Optional[_Iterable[_Union[HoldRecord, _Mapping]]] = ..., exceptions: _Optional[_Iterable[_Union[HoldRecord, _Mapping]]] = ..., items: _Optional[_Iterable[_Union[Item, _Mapping]]] = ..., history: _Optional[_Iterable[_Union[HoldRecord, _Mapping]]] = ..., complete: bool = ..., errors: _Optional[_Iterable[str]] = ...) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ("scope", "item_ids", "reason")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    scope: Scope
    item_ids: _containers.RepeatedScalarFieldContainer[str]
    reason: str
    def __init__(self, scope: _Optional[_Union[Scope, _Mapping]] = ..., item_ids: _Optional[_Iterable[str]] = ..., reason: _Optional[str] = ...) -> None: ...

class ReleaseResponse(_message.Message):
    __slots__ = ("record", "remaining")
    RECORD_FIELD_NUMBER: _ClassVar[int]
    REMAINING_FIELD_NUMBER: _ClassVar[int]
    record: HoldRecord
    remaining: _containers.RepeatedCompositeFieldContainer[HoldRecord]
    def __init__(self, record: _Optional[_Union[HoldRecord, _Mapping]] = ..., remaining: _Optional[_Iterable[_Union[HoldRecord, _Mapping]]] = ...) -> None: ...

class DiscardRequest(_message.Message):
    __slots__ = ("scope", "item_ids", "reason")
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    ITEM_IDS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    scope: Scope
    item_ids: _containers.RepeatedScalarFieldContainer[str]
    reason: str
    def __init__(self, scope: _Optional[_Union[Scope, _Mapping]] = ..., item_ids: _Optional[_Iterable[str]] = ..., reason: _Optional[str] = ...) -> None: ...

class DiscardResponse(_message.Message):
    __slots__ = ("record",)
    RECORD_FIELD_NUMBER: _ClassVar[int]
    record: HoldRecord
    def __init__(self, record: _Optional[_Union[HoldRecord, _Mapping]] = ...) -> None: ...

class ContinuationSetting(_message.Message):
    __slots__ = ("project", "agent", "enabled")
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    ENABLED_FIELD_NUMBER: _ClassVar[int]
    project: str
    agent: str
    enabled: bool
    def __init__(self, project: _Optional[str] = ..., agent: _Optional[str] = ..., enabled: bool = ...) -> None: ...

class SetContinuationRequest(_message.Message):
    __slots__ = ("setting",)
    SETTING_FIELD_NUMBER: _ClassVar[int]
    setting: ContinuationSetting
    def __init__(self, setting: _Optional[_Union[ContinuationSetting, _Mapping]] = ...) -> None: ...

class SetContinuationResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListContinuationRequest(_message.Message):
    __slots__ = ("project",)
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    project: str
    def __init__(self, project: _Optional[str] = ...) -> None: ...

class ListContinuationResponse(_message.Message):
    __slots__ = ("settings", "default_enabled")
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_ENABLED_FIELD_NUMBER: _ClassVar[int]
    settings: _containers.RepeatedCompositeFieldContainer[ContinuationSetting]
    default_enabled: bool
    def __init__(self, settings: _Optional[_Iterable[_Union[ContinuationSetting, _Mapping]]] = ..., default_enabled: bool = ...) -> None: ...
