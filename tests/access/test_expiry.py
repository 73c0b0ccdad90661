"""A token that has expired is as one that was revoked. These tests move the tokens' clock."""

import time

import pytest

from tests.access.bearer import Refused, mail, operator_of, outcome, start_turn
from turnwire.testing import LocalServer
from turnwire_api import v1 as pb
from turnwire_services.access.tokens import Tokens
from turnwire_services.rpc import gate
from turnwire_services.rpc.spanning import tokens

HOUR = 3600
ROLES = (pb.ROLE_READ, pb.ROLE_SEND, pb.ROLE_WORK, pb.ROLE_OPERATE)


@pytest.fixture
def an_hour_passes(monkeypatch):
    hours = []
    clock = (lambda: time.time() + HOUR * len(hours),)
    monkeypatch.setattr(Tokens.__init__, "__defaults__", clock)
    monkeypatch.setattr(gate, "_EXPIRY_CHECK_SECONDS", 0.05)
    return lambda: hours.append(1)


@pytest.fixture
def operator(an_hour_passes):
    with LocalServer(lease_seconds=3600) as server, operator_of(server) as operator:
        yield operator


def create(creator, name, seconds=None):
    expires = None if seconds is None else {"seconds": seconds}
    return creator.call("CreateToken", token={"name": name, "roles": ROLES}, expires=expires)


def test_its_calls_streams_and_turns_end_and_no_one_elses(operator, an_hour_passes):
    brief, lasting = (operator.holding(create(operator, f"t{n}", n * HOUR).secret) for n in (1, 2))
    grant = start_turn(operator, brief, "default/bot")
    operator.call("CreateSession", name="box")
    streams = [
        brief.stream("Watch", all=True),
        brief.stream("Attach", agent="idle", worker_id="a"),
        brief.exchange_stream("Receive", sessions=["box"], receiver_id="a"),
    ]
    bystander = lasting.stream("Receive", sessions=["box"], receiver_id="b")
    for stream in (*streams, bystander):
        next(stream)

    def outcomes():
        held = (grant.turn_token, grant.session_token)
        return {
            outcome(brief.call, "GetServer"),
            *(outcome(operator.holding(token).call, "Say", text="a") for token in held),
            *(outcome(operator.call, "Say", text="a", turn_token=token) for token in held),
        }

    assert outcomes() == {"OK"}
    an_hour_passes()
    assert outcomes() == {"UNAUTHENTICATED"}
    for stream in streams:
        with pytest.raises(Refused, match="UNAUTHENTICATED: the token has expired"):
            list(stream)
    sent = operator.call("Send", **mail("box")).message
    assert next(bystander).messages[0].id == sent.id
    create(operator, "t1")
    assert outcomes() == {"UNAUTHENTICATED"}


def test_it_gives_up_its_name_and_its_place(operator, an_hour_passes, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_TOKENS", 3)
    create(operator, "a", HOUR)
    create(operator, "b", HOUR)
    assert outcome(create, operator, "c") == "LIMIT_EXCEEDED"
    an_hour_passes()
    assert [token.name for token in operator.call("ListTokens").tokens] == ["operator"]
    assert outcome(operator.call, "RevokeToken", name="a") == "NOT_FOUND"
    for name in ("b", "c"):
        assert outcome(operator.holding(create(operator, name).secret).call, "GetServer") == "OK"


def test_a_token_that_it_makes_expires_no_later(operator):
    maker = create(operator, "maker", HOUR)
    making, limit = operator.holding(maker.secret), maker.token.expires_at.ToMicroseconds()
    assert create(making, "endless").token.expires_at == maker.token.expires_at
    assert create(making, "long", 2 * HOUR).token.expires_at == maker.token.expires_at
    assert 0 < create(making, "short", 60).token.expires_at.ToMicroseconds() < limit
    assert not create(operator, "plain").token.HasField("expires_at")


def test_a_bad_expiry_is_refused(operator):
    for seconds in (0, -1, 10**11):
        assert outcome(create, operator, "a", seconds) == "INVALID_ARGUMENT"
    assert outcome(operator.mint, "a", expires_at={"seconds": 1}) == "INVALID_ARGUMENT"


def test_it_outlives_no_restart_past_its_time(tmp_path, an_hour_passes):
    with LocalServer(data=tmp_path) as server, operator_of(server) as operator:
        secret = create(operator, "brief", HOUR).secret
    with LocalServer(data=tmp_path) as server, operator_of(server) as operator:
        assert outcome(operator.holding(secret).call, "GetServer") == "OK"
        an_hour_passes()
        assert outcome(operator.holding(secret).call, "GetServer") == "UNAUTHENTICATED"
