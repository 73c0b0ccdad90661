"""One stream for every project that a token covers."""

import pytest

from tests.access.bearer import mail, operator_of, outcome
from turnwire.testing import LocalServer
from turnwire_services.rpc.spanning import watching


@pytest.fixture
def operator():
    with LocalServer() as server, operator_of(server) as operator:
        yield operator


def watch(caller, **fields):
    responses = caller.stream("Watch", all=True, **fields)
    assert not next(responses).events
    return (event for response in responses for event in response.events)


def take(events, count):
    return {(one := next(events)).project: one for _ in range(count)}


def test_each_covered_project_begins_with_a_snapshot_even_one_that_comes_later(operator):
    for project in ("a", "hidden"):
        operator.call("CreateSession", name=f"{project}/box")
    events = watch(operator.mint("reader", ["read"], projects=["a", "b"]))
    for project in ("a", "b"):
        operator.call("Send", **mail("hidden/box"))
        operator.call("CreateSession", name=f"{project}/box")
        first = next(events)
        assert first.project == project
        assert [session.name for session in first.snapshot.sessions] == [f"{project}/box"]
        sent = operator.call("Send", **mail(f"{project}/box")).message
        then = next(events)
        assert (then.project, then.message.id) == (project, sent.id)
        assert then.sequence == first.sequence + 1


def test_it_resumes_each_project_from_its_own_sequence(operator):
    for project in "abc":
        operator.call("CreateSession", name=f"{project}/box")
    seen = take(watch(operator), 3)
    sent = operator.call("Send", **mail("a/box")).message
    after = {"a": seen["a"].sequence, "b": 10**6, "never-founded": 1}
    found = take(watch(operator, after_by_project=after), 3)
    assert found["a"].message.id == sent.id
    assert found["b"].snapshot.gap
    assert (len(found["c"].snapshot.sessions), found["c"].snapshot.gap) == (1, False)


def test_quiet_projects_do_not_keep_others_waiting(operator):
    names = [f"p{number}" for number in range(3 * watching._RESPONSES_IN_HAND)]
    for project in names:
        operator.call("CreateSession", name=f"{project}/box")
    events = watch(operator)
    assert take(events, len(names)).keys() == set(names)
    for project in names:
        sent = operator.call("Send", **mail(f"{project}/box")).message
        assert next(events).message.id == sent.id


def test_silence_brings_heartbeats(operator, monkeypatch):
    monkeypatch.setattr(watching, "HEARTBEAT_SECONDS", 0.05)
    responses = operator.stream("Watch", all=True)
    assert [len(next(responses).events) for _ in range(3)] == [0, 0, 0]
    operator.call("CreateSession", name="late/box")
    assert next(one for one in responses if one.events).events[0].project == "late"


@pytest.mark.parametrize(
    "fields",
    [
        {"all": True, "project": "a"},
        {"all": True, "session": "a/box"},
        {"all": True, "after": 0},
        {"after_by_project": {"a": 1}},
    ],
)
def test_a_watch_of_both_all_and_one_is_refused(operator, fields):
    assert outcome(operator.call, "Watch", **fields) == "INVALID_ARGUMENT"
