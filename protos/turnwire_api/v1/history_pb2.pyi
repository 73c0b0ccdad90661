import datetime

from google.protobuf import timestamp_pb2 as _timestamp_pb2
from turnwire_api.v1 import confirmations_pb2 as _confirmations_pb2
from turnwire_api.v1 import message_pb2 as _message_pb2
from turnwire_api.v1 import output_pb2 as _output_pb2
from turnwire_api.v1 import questions_pb2 as _questions_pb2
from turnwire_api.v1 import turns_pb2 as _turns_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class EntryKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ENTRY_KIND_UNSPECIFIED: _ClassVar[EntryKind]
    ENTRY_KIND_REQUEST: _ClassVar[EntryKind]
    ENTRY_KIND_REPLY: _ClassVar[EntryKind]
    ENTRY_KIND_MAIL: _ClassVar[EntryKind]
    ENTRY_KIND_TURN: _ClassVar[EntryKind]
    ENTRY_KIND_CONFIRMATION: _ClassVar[EntryKind]
    ENTRY_KIND_QUESTION: _ClassVar[EntryKind]
    ENTRY_KIND_ANSWER: _ClassVar[EntryKind]
    ENTRY_KIND_TEXT: _ClassVar[EntryKind]
    ENTRY_KIND_THOUGHT: _ClassVar[EntryKind]
    ENTRY_KIND_TOOL_CALL: _ClassVar[EntryKind]
    ENTRY_KIND_TOOL_RESULT: _ClassVar[EntryKind]
    ENTRY_KIND_PLAN: _ClassVar[EntryKind]
    ENTRY_KIND_USAGE: _ClassVar[EntryKind]
    ENTRY_KIND_ARTIFACT: _ClassVar[EntryKind]
ENTRY_KIND_UNSPECIFIED: EntryKind
ENTRY_KIND_REQUEST: EntryKind
ENTRY_KIND_REPLY: EntryKind
ENTRY_KIND_MAIL: EntryKind
ENTRY_KIND_TURN: EntryKind
ENTRY_KIND_CONFIRMATION: EntryKind
ENTRY_KIND_QUESTION: EntryKind
ENTRY_KIND_ANSWER: EntryKind
ENTRY_KIND_TEXT: EntryKind
ENTRY_KIND_THOUGHT: EntryKind
ENTRY_KIND_TOOL_CALL: EntryKind
ENTRY_KIND_TOOL_RESULT: EntryKind
ENTRY_KIND_PLAN: EntryKind
ENTRY_KIND_USAGE: EntryKind
ENTRY_KIND_ARTIFACT: EntryKind

class Entry(_message.Message):
    __slots__ = ("position", "at", "session", "turn_id", "message_id", "kind", "text", "cut", "request", "reply", "mail", "turn", "confirmation", "question", "answer", "tool_call", "tool_result", "plan", "usage", "artifact", "step")
    POSITION_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TURN_ID_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CUT_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    MAIL_FIELD_NUMBER: _ClassVar[int]
    TURN_FIELD_NUMBER: _ClassVar[int]
    CONFIRMATION_FIELD_NUMBER: _ClassVar[int]
    QUESTION_FIELD_NUMBER: _ClassVar[int]
    ANSWER_FIELD_NUMBER: _ClassVar[int]
    TOOL_CALL_FIELD_NUMBER: _ClassVar[int]
    TOOL_RESULT_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    ARTIFACT_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    position: str
    at: _timestamp_pb2.Timestamp
    session: str
    turn_id: str
    message_id: str
    kind: EntryKind
    text: str
    cut: bool
    request: _message_pb2.Message
    reply: _message_pb2.Message
    mail: _message_pb2.Message
    turn: _turns_pb2.Turn
    confirmation: _confirmations_pb2.Confirmation
    question: _questions_pb2.Question
    answer: Decision
    tool_call: _output_pb2.ToolCall
    tool_result: _output_pb2.ToolResult
    plan: _output_pb2.Plan
    usage: _output_pb2.Usage
    artifact: _output_pb2.Artifact
    step: str
    def __init__(self, position: _Optional[str] = ..., at: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., session: _Optional[str] = ..., turn_id: _Optional[str] = ..., message_id: _Optional[str] = ..., kind: _Optional[_Union[EntryKind, str]] = ..., text: _Optional[str] = ..., cut: bool = ..., request: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., reply: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., mail: _Optional[_Union[_message_pb2.Message, _Mapping]] = ..., turn: _Optional[_Union[_turns_pb2.Turn, _Mapping]] = ..., confirmation: _Optional[_Union[_confirmations_pb2.Confirmation, _Mapping]] = ..., question: _Optional[_Union[_questions_pb2.Question, _Mapping]] = ..., answer: _Optional[_Union[Decision, _Mapping]] = ..., tool_call: _Optional[_Union[_output_pb2.ToolCall, _Mapping]] = ..., tool_result: _Optional[_Union[_output_pb2.ToolResult, _Mapping]] = ..., plan: _Optional[_Union[_output_pb2.Plan, _Mapping]] = ..., usage: _Optional[_Union[_output_pb2.Usage, _Mapping]] = ..., artifact: _Optional[_Union[_output_pb2.Artifact, _Mapping]] = ..., step: _Optional[str] = ...) -> None: ...

class Decision(_message.Message):
    __slots__ = ("id", "outcome", "text", "option", "answered_by", "on_behalf_of")
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    OPTION_FIELD_NUMBER: _ClassVar[int]
    ANSWERED_BY_FIELD_NUMBER: _ClassVar[int]
    ON_BEHALF_OF_FIELD_NUMBER: _ClassVar[int]
    id: str
    outcome: _message_pb2.Outcome
    text: str
    option: str
    answered_by: str
    on_behalf_of: str
    def __init__(self, id: _Optional[str] = ..., outcome: _Optional[_Union[_message_pb2.Outcome, str]] = ..., text: _Optional[str] = ..., option: _Optional[str] = ..., answered_by: _Optional[str] = ..., on_behalf_of: _Optional[str] = ...) -> None: ...

class GetTranscriptRequest(_message.Message):
    __slots__ = ("session", "tree", "after", "before", "from_end", "page_size")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    FROM_END_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    session: str
    tree: bool
    after: str
    before: str
    from_end: bool
    page_size: int
    def __init__(self, session: _Optional[str] = ..., tree: bool = ..., after: _Optional[str] = ..., before: _Optional[str] = ..., from_end: bool = ..., page_size: _Optional[int] = ...) -> None: ...

class GetTranscriptResponse(_message.Message):
    __slots__ = ("entries", "more", "errors")
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[Entry]
    more: bool
    errors: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, entries: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ..., more: bool = ..., errors: _Optional[_Iterable[str]] = ...) -> None: ...

class FollowTranscriptRequest(_message.Message):
    __slots__ = ("session", "tree", "after")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    session: str
    tree: bool
    after: str
    def __init__(self, session: _Optional[str] = ..., tree: bool = ..., after: _Optional[str] = ...) -> None: ...

class FollowTranscriptResponse(_message.Message):
    __slots__ = ("entries",)
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[Entry]
    def __init__(self, entries: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ...) -> None: ...

class StreamReplyRequest(_message.Message):
    __slots__ = ("message_id", "after", "tree")
    MESSAGE_ID_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    message_id: str
    after: str
    tree: bool
    def __init__(self, message_id: _Optional[str] = ..., after: _Optional[str] = ..., tree: bool = ...) -> None: ...

class StreamReplyResponse(_message.Message):
    __slots__ = ("entries", "done")
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[Entry]
    done: bool
    def __init__(self, entries: _Optional[_Iterable[_Union[Entry, _Mapping]]] = ..., done: bool = ...) -> None: ...

class GetUsageRequest(_message.Message):
    __slots__ = ("session", "tree")
    SESSION_FIELD_NUMBER: _ClassVar[int]
    TREE_FIELD_NUMBER: _ClassVar[int]
    session: str
    tree: bool
    def __init__(self, session: _Optional[str] = ..., tree: bool = ...) -> None: ...

class GetUsageResponse(_message.Message):
    __slots__ = ("total", "by_session", "errors")
    class BySessionEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _output_pb2.Usage
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_output_pb2.Usage, _Mapping]] = ...) -> None: ...
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    BY_SESSION_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    total: _output_pb2.Usage
    by_session: _containers.MessageMap[str, _output_pb2.Usage]
    errors: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, total: _Optional[_Union[_output_pb2.Usage, _Mapping]] = ..., by_session: _Optional[_Mapping[str, _output_pb2.Usage]] = ..., errors: _Optional[_Iterable[str]] = ...) -> None: ...

class GetStateRequest(_message.Message):
    __slots__ = ("session",)
    SESSION_FIELD_NUMBER: _ClassVar[int]
    session: str
    def __init__(self, session: _Optional[str] = ...) -> None: ...

class GetStateResponse(_message.Message):
    __slots__ = ("state",)
    STATE_FIELD_NUMBER: _ClassVar[int]
    state: _message_pb2.Body
    def __init__(self, state: _Optional[_Union[_message_pb2.Body, _Mapping]] = ...) -> None: ...

class ListRequestsRequest(_message.Message):
    __slots__ = ("project", "session", "sender", "outcome", "open_only", "since", "newest_first", "page_size", "page_token")
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    SENDER_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    OPEN_ONLY_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    NEWEST_FIRST_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    project: str
    session: str
    sender: str
    outcome: _message_pb2.Outcome
    open_only: bool
    since: _timestamp_pb2.Timestamp
    newest_first: bool
    page_size: int
    page_token: str
    def __init__(self, project: _Optional[str] = ..., session: _Optional[str] = ..., sender: _Optional[str] = ..., outcome: _Optional[_Union[_message_pb2.Outcome, str]] = ..., open_only: bool = ..., since: _Optional[_Union[datetime.datetime, _timestamp_pb2.Timestamp, _Mapping]] = ..., newest_first: bool = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListRequestsResponse(_message.Message):
    __slots__ = ("requests", "next_page_token", "errors")
    REQUESTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    requests: _containers.RepeatedCompositeFieldContainer[_message_pb2.Message]
    next_page_token: str
    errors: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, requests: _Optional[_Iterable[_Union[_message_pb2.Message, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., errors: _Optional[_Iterable[str]] = ...) -> None: ...
