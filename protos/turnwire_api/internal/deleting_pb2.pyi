from turnwire_api.v1 import sessions_pb2 as _sessions_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Subtree(_message.Message):
    __slots__ = ("request", "parent")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    request: _sessions_pb2.DeleteSessionRequest
    parent: str
    def __init__(self, request: _Optional[_Union[_sessions_pb2.DeleteSessionRequest, _Mapping]] = ..., parent: _Optional[str] = ...) -> None: ...

class ListFarChildrenRequest(_message.Message):
    __slots__ = ("subtree", "page_token")
    SUBTREE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    subtree: Subtree
    page_token: str
    def __init__(self, subtree: _Optional[_Union[Subtree, _Mapping]] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListFarChildrenResponse(_message.Message):
    __slots__ = ("parents", "next_page_token")
    class Parent(_message.Message):
        __slots__ = ("name", "children", "full")
        NAME_FIELD_NUMBER: _ClassVar[int]
        CHILDREN_FIELD_NUMBER: _ClassVar[int]
        FULL_FIELD_NUMBER: _ClassVar[int]
        name: str
        children: _containers.RepeatedScalarFieldContainer[str]
        full: bool
        def __init__(self, name: _Optional[str] = ..., children: _Optional[_Iterable[str]] = ..., full: bool = ...) -> None: ...
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    parents: _containers.RepeatedCompositeFieldContainer[ListFarChildrenResponse.Parent]
    next_page_token: str
    def __init__(self, parents: _Optional[_Iterable[_Union[ListFarChildrenResponse.Parent, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeleteSubtreeRequest(_message.Message):
    __slots__ = ("subtree", "elsewhere")
    SUBTREE_FIELD_NUMBER: _ClassVar[int]
    ELSEWHERE_FIELD_NUMBER: _ClassVar[int]
    subtree: Subtree
    elsewhere: _sessions_pb2.DeleteSessionResponse
    def __init__(self, subtree: _Optional[_Union[Subtree, _Mapping]] = ..., elsewhere: _Optional[_Union[_sessions_pb2.DeleteSessionResponse, _Mapping]] = ...) -> None: ...
