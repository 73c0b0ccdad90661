import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.access.bearer import Refused, mail, operator_of, outcome, start_turn
from turnwire.testing import LocalServer
from turnwire_api import v1 as pb


@pytest.mark.parametrize(
    ("creator", "wanted"),
    [
        ({"roles": ["operate"]}, {"roles": ["approve"]}),
        ({"projects": ["a"]}, {}),
        ({"projects": ["a"]}, {"projects": ["a", "b"]}),
        ({"projects": ["a"]}, {"projects": ["a@far"]}),
        ({"projects": ["a"]}, {"projects": ["a"], "roles": [], "link": "far"}),
        ({"roles": ["operate"]}, {"roles": [], "link": "far"}),
        ({}, {"origin": pb.ORIGIN_HUMAN}),
    ],
)
def test_no_token_creates_a_stronger_one(operator, creator, wanted):
    weak = operator.mint("weak", **creator)
    try:
        assert outcome(weak.mint, "strong", **wanted) == "PERMISSION_DENIED"
        assert outcome(weak.mint, "equal", **creator) == "OK"
        operator.call("RevokeToken", name="equal")
    finally:
        operator.call("RevokeToken", name="weak")


@pytest.mark.parametrize(
    ("name", "fields", "reason"),
    [
        ("operator", {}, "ALREADY_EXISTS"),
        ("turnwire", {}, "ALREADY_EXISTS"),
        ("", {}, "INVALID_ARGUMENT"),
        ("a/b", {}, "INVALID_ARGUMENT"),
        ("a\nb", {}, "INVALID_ARGUMENT"),
        ("a", {"roles": []}, "INVALID_ARGUMENT"),
        ("a", {"roles": ["unspecified"]}, "INVALID_ARGUMENT"),
        ("a", {"link": "far"}, "INVALID_ARGUMENT"),
        ("a", {"projects": [""]}, "INVALID_ARGUMENT"),
        ("a", {"origin": pb.ORIGIN_SYSTEM}, "INVALID_ARGUMENT"),
    ],
)
def test_a_bad_token_is_refused(operator, name, fields, reason):
    assert outcome(operator.mint, name, **fields) == reason


def test_the_operators_token_cannot_be_revoked(operator):
    with pytest.raises(Refused, match=r"delete operator\.token"):
        operator.call("RevokeToken", name="operator")


def test_a_header_without_its_scheme_is_named_as_the_cause(operator):
    caller = operator.holding(None)
    caller.metadata = [("authorization", operator.token)]
    with pytest.raises(Refused, match="Bearer TOKEN") as refused:
        caller.call("GetServer")
    assert operator.token not in str(refused.value)


def test_revoking_ends_open_streams_and_no_one_elses(operator):
    doomed = operator.mint("streams")
    operator.call("CreateSession", name="feed")
    streams = [
        doomed.stream("Watch"),
        doomed.stream("Receive", sessions=["feed"], receiver_id="a"),
        doomed.stream("Attach", agent="idle", worker_id="a"),
        doomed.exchange_stream("Receive", sessions=["feed"], receiver_id="b"),
        doomed.exchange_stream("Attach", agent="idle", worker_id="b"),
    ]
    bystander = operator.stream("Receive", sessions=["feed"], receiver_id="c")
    for stream in (*streams, bystander):
        next(stream)
    operator.call("RevokeToken", name="streams")
    sent = operator.call("Send", **mail("feed")).message
    assert [outcome(next, stream) for stream in streams] == ["UNAUTHENTICATED"] * len(streams)
    assert next(bystander).messages[0].id == sent.id
    assert "idle" not in operator.call("GetServer").workers


@pytest.mark.parametrize("way", ["call", "exchange"])
@pytest.mark.parametrize("as_turn", [False, True])
def test_revoking_ends_open_waits(operator, way, as_turn):
    name = f"waits-{way}-{as_turn}"
    caller = operator.mint(name)
    if as_turn:
        caller = caller.holding(start_turn(operator, caller, f"default/{name}-bot").turn_token)
    operator.call("CreateSession", name=name)
    requests = operator.stream("Receive", sessions=[name], receiver_id=name)
    next(requests)
    with ThreadPoolExecutor() as pool:
        asked = mail(name, kind=pb.KIND_REPLY_REQUIRED)
        waiting = pool.submit(outcome, getattr(caller, way), "Ask", request=asked)
        next(requests)
        operator.call("RevokeToken", name=name)
        assert waiting.result() == "UNAUTHENTICATED"


def test_revoking_a_worker_ends_its_turns_tokens_even_if_its_name_is_used_again(operator):
    grant = start_turn(operator, operator.mint("worker"), "default/bot")

    def outcomes():
        tokens = (grant.turn_token, grant.session_token)
        return {
            *(outcome(operator.holding(token).call, "Say", text="a") for token in tokens),
            *(outcome(operator.call, "Say", text="a", turn_token=token) for token in tokens),
        }

    assert outcomes() == {"OK"}
    operator.call("RevokeToken", name="worker")
    assert outcomes() == {"UNAUTHENTICATED"}
    operator.mint("worker")
    assert outcomes() == {"UNAUTHENTICATED"}


def test_a_turn_token_of_another_server_is_refused(operator):
    with LocalServer() as other, operator_of(other) as stranger:
        token = start_turn(stranger, stranger, "default/bot").turn_token
    assert outcome(operator.holding(token).call, "GetServer") == "UNAUTHENTICATED"


def test_only_hashes_are_stored_and_only_the_owner_can_read_them(server, operator):
    secret = operator.mint("stored-by-name").token
    files = {path.name: path for path in server.data.iterdir()}
    database = b"".join(path.read_bytes() for name, path in files.items() if ".db" in name)
    backup = b"".join(part.chunk for part in operator.stream("Backup"))
    for stored in (database, backup, operator.call("ListTokens").SerializeToString()):
        assert b"stored-by-name" in stored
        assert secret.encode() not in stored
        assert server.token.encode() not in stored
    modes = {name: stat.S_IMODE(path.stat().st_mode) for name, path in files.items()}
    assert modes["operator.token"] == modes["turnwire.db"] == modes["turnwire.db-wal"] == 0o600


def test_tokens_and_revocations_outlive_a_restart_and_the_operators_can_be_replaced(tmp_path):
    with LocalServer(data=tmp_path) as server, operator_of(server) as operator:
        kept, revoked = operator.mint("kept"), operator.mint("revoked")
        turn = start_turn(operator, kept, "default/bot").turn_token
        operator.call("RevokeToken", name="revoked")
    (tmp_path / "operator.token").unlink()
    with LocalServer(data=tmp_path) as server, operator_of(server) as new:
        tokens = (new.token, kept.token, turn, revoked.token, operator.token)
        found = [outcome(new.holding(token).call, "GetServer") for token in tokens]
    assert found == ["OK"] * 3 + ["UNAUTHENTICATED"] * 2
