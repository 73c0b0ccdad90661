"""A bug in a timer or a grant has no call to fail, so it is set aside and tried again later."""

import asyncio

import pytest

from turnwire import TurnwireError
from turnwire.testing import LocalServer
from turnwire_actors.project import HANDLERS
from turnwire_actors.supervisor import waits
from turnwire_actors.turn_owner import admission
from turnwire_api import internal
from turnwire_services.engine import project_step


def failing_once(real, failures):
    def flaky(*arguments):
        if not failures:
            failures.append(arguments)
            raise RuntimeError("a bug")
        return real(*arguments)

    return flaky


@pytest.mark.parametrize("step", ["timer", "grant"])
async def test_a_step_that_met_a_bug_is_tried_again(step, monkeypatch):
    failures = []
    monkeypatch.setattr(project_step, "QUARANTINE_SECONDS", 0.2)
    if step == "timer":
        handler = failing_once(HANDLERS[internal.MessageDue], failures)
        monkeypatch.setitem(HANDLERS, internal.MessageDue, handler)
    else:
        monkeypatch.setattr(admission, "grant", failing_once(admission.grant, failures))
    async with LocalServer() as server, server.client() as client:
        worker = server.worker("agent")
        worker.on_turn(lambda turn: "done")
        await client.create_session("bot", agent="agent" if step == "grant" else "absent")
        async with worker:
            reply = await client.ask("bot", "go", deadline=0.05 if step == "timer" else None)
    assert failures
    assert reply.outcome == ("timed_out" if step == "timer" else "ok")


async def test_a_bug_in_one_grant_holds_up_no_other_session(monkeypatch):
    real = admission.grant_view

    def faulty(context, actors, *arguments):
        if actors.name == "default/bad":
            raise RuntimeError("a bug")
        return real(context, actors, *arguments)

    monkeypatch.setattr(admission, "grant_view", faulty)
    async with LocalServer() as server, server.client() as client:
        requests = {}
        for name in ("bad", "good"):
            await client.create_session(name, agent="agent")
            requests[name] = await client.request(name, "go")
        worker = server.worker("agent")
        worker.on_turn(lambda turn: "done")
        async with worker, asyncio.timeout(project_step.QUARANTINE_SECONDS / 2):
            reply = await client.wait(requests["good"])
        assert reply.body == "done"
        assert (await client.session("bad")).turns_started == 0


async def test_a_bug_in_rendering_an_answer_costs_only_its_call(monkeypatch):
    monkeypatch.setattr(waits, "fill_message", failing_once(waits.fill_message, []))
    async with LocalServer() as server, server.client() as client:
        worker = server.worker("agent")
        worker.on_turn(lambda turn: "done")
        await client.create_session("bot", agent="agent")
        async with worker:
            with pytest.raises(TurnwireError, match="a bug in the server"):
                await client.ask("bot", "first")
            assert (await client.ask("bot", "second")).body == "done"
