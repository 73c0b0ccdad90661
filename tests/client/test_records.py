"""The public types against the protos, so that a new field or value cannot be forgotten."""

import dataclasses
import enum
import pickle

import pytest

import turnwire
from turnwire._bodies import decode_body, parse_body
from turnwire._entries import read_entry
from turnwire._enums import members
from turnwire._reading import read
from turnwire_api import v1 as pb

PUBLIC = [getattr(turnwire, name) for name in turnwire.__all__]
COMPOSED = (turnwire.Answer, turnwire.Response, turnwire.Step, turnwire.UsageTotal)
PROTO_NAMES = {
    "Boundary": "BoundaryResponse",
    "Cluster": "GetClusterResponse",
    "ContinuationSettings": "ListContinuationResponse",
    "Deletion": "DeleteSessionResponse",
    "Explanation": "ExplainResponse",
    "HoldStatus": "GetHoldStatusResponse",
    "IssuedToken": "CreateTokenResponse",
    "Release": "ReleaseResponse",
    "RequestedTurn": "RequestTurnResponse",
    "ServerInfo": "GetServerResponse",
    "TurnRecord": "Turn",
}


@pytest.mark.parametrize(
    "record", [t for t in PUBLIC if dataclasses.is_dataclass(t) and t not in COMPOSED]
)
def test_a_record_has_every_field_of_its_proto(record):
    proto = getattr(pb, PROTO_NAMES.get(record.__name__, record.__name__))
    fields = dataclasses.fields(read(record, proto()))
    assert {field.name for field in fields} == set(proto.DESCRIPTOR.fields_by_name)


@pytest.mark.parametrize("kind", [pb.ENTRY_KIND_TEXT, pb.ENTRY_KIND_THOUGHT])
@pytest.mark.parametrize(
    "more", [{}, {"turn_id": "p:t2", "message_id": "p:m1", "cut": True, "step": "model"}]
)
def test_a_piece_of_text_is_the_same_frozen_record_as_any_entry(kind, more):
    at = {"seconds": 1_800_000_000, "nanos": 123_456_789}
    proto = pb.Entry(position="0-1", at=at, session="p/a", kind=kind, text="hi", **more)
    entry = read_entry(proto)
    assert entry == read(turnwire.Entry, proto) == pickle.loads(pickle.dumps(entry))
    with pytest.raises(dataclasses.FrozenInstanceError):
        entry.text = "changed"


@pytest.mark.parametrize("size", [0, 1, 127, 128, 129, 16_380, 16_383, 16_384, 70_000])
def test_a_serialised_body_reads_as_its_message_does(size):
    text, data = pb.Body(text="é" * (size // 2) + "x" * (size % 2)), pb.Body(data=b"\xff" * size)
    bodies = [body.SerializeToString() for body in (text, data, pb.Body(json=f"[{size}]"))]
    for body in (*bodies, bodies[0] + bodies[1]):  # Of two contents, the later one stands.
        assert parse_body(body) == decode_body(pb.Body.FromString(body))


def test_a_message_has_every_field_of_its_proto():
    assert set(pb.Message.DESCRIPTOR.fields_by_name) <= set(dir(turnwire.Message))


@pytest.mark.parametrize(
    "words", [t for t in PUBLIC if isinstance(t, enum.EnumType) and t is not turnwire.EventKind]
)
def test_an_enum_has_every_value_of_its_proto(words):
    assert {0, *members(words)} == set(getattr(pb, words.__name__).values())


def test_a_message_is_frozen():
    with pytest.raises(AttributeError):
        turnwire.Message(pb.Message()).id = "other"


def test_an_error_crosses_processes():
    error = pickle.loads(pickle.dumps(turnwire.TurnwireError("TASK_CLOSED", "why", {"a": "b"})))
    assert (str(error), error.metadata) == ("TASK_CLOSED: why", {"a": "b"})
