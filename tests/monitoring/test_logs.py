import asyncio
import gc
import json
import logging

import pytest

from tests.access.bearer import mail, operator_of, outcome
from tests.monitoring.traffic import drive
from tests.processes import ServerProcess
from turnwire_actors.mail.messages import Messages
from turnwire_services.monitoring.logs import JsonFormatter
from turnwire_services.rpc.router import Router

PRIVATE = "the-launch-code"


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(JsonFormatter())
    caplog.set_level(logging.DEBUG, "turnwire_services")
    return caplog


def test_the_log_tells_what_happened_without_a_body_or_a_token(tmp_path):
    process = ServerProcess(tmp_path, flags=["--log-level", "debug"], lease_seconds=3600)
    with process as server, operator_of(server) as operator:
        tokens = [*drive(operator, PRIVATE), "tw_mistyped"]
        assert outcome(operator.holding(tokens[-1]).call, "GetServer") == "UNAUTHENTICATED"
        assert outcome(operator.call, "Send", **mail("shop/done", PRIVATE * 99_999)) != "OK"
        operator.call("Discard", scope={"session": "shop/paused"}, reason=PRIVATE)
        operator.call("Release", scope={"session": "shop/paused"}, reason=PRIVATE)
        operator.call("RevokeToken", name="night-shift")
        assert server.stop() == 0
    text = server.log.read_text()
    assert [secret for secret in (PRIVATE, *tokens) if secret in text] == []
    events = {entry["event"]: entry for entry in map(json.loads, text.splitlines())}
    expected = {
        "a token was created": {"token": "night-shift", "roles": ["work"], "by": "@operator"},
        "a token was revoked": {"token": "night-shift", "by": "@operator"},
        "a turn failed": {"session": "shop/failed"},
        "a turn was lost": {"session": "shop/crashing", "attempt": 3, "level": "warning"},
        "a message became a dead letter": {"session": "shop/crashing"},
        "a confirmation was answered": {"outcome": "approved", "by": "@operator"},
        "a session is stopped": {"session": "shop/failed"},
        "a hold was placed": {"session": "shop/paused", "scope": "session"},
        "held work was discarded": {"session": "shop/paused"},
        "a hold was released": {"session": "shop/paused"},
        "stopped": {},
    }
    assert {
        name: {key: events[name][key] for key in facts} for name, facts in expected.items()
    } == expected
    assert list(events)[-1] == "stopped"


@pytest.mark.parametrize("place", ["call", "step", "read", "commit"])
def test_a_bug_is_logged_without_the_data_that_it_quotes(server, operator, log, monkeypatch, place):
    def bug(*arguments, **keywords):
        raise ValueError(PRIVATE)

    operator.call("CreateSession", name="box")
    operator.call("Send", **mail("box"))
    owner, name = {
        "call": (Router, "submit"),
        "step": (Messages, "stamp"),
        "read": (Messages, "body"),
        "commit": (server.node.router.engine.store, "commit"),
    }[place]
    method, fields = ("Peek", {"session": "box"}) if place == "read" else ("Send", mail("box"))
    with monkeypatch.context() as broken:
        broken.setattr(owner, name, bug)
        assert outcome(operator.call, method, **fields) == "INTERNAL"
    assert '"exception": "ValueError"' in log.text
    assert PRIVATE not in log.text


async def test_a_task_that_fails_unseen_is_logged_without_its_data(log):
    async def bug():
        raise ValueError(PRIVATE)

    await asyncio.wait([asyncio.create_task(bug())])
    await asyncio.sleep(0)
    gc.collect()
    assert "never retrieved" in log.text
    assert PRIVATE not in log.text
