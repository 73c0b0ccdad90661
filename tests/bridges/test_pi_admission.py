"""Real Pi, with an extension that asks to resume a goal during restore and then starts work."""

import json
import os
import signal
from pathlib import Path

from tests.bridges.offline import offline
from tests.bridges.scripted_model import Use
from tests.bridges.waiting import exit_of, held_items, question, session_where

GOAL = "Pursue the goal."
PURSUIT = Use("bash", command="echo pursued >> goal"), "The goal is met."


def pi_with(*extensions, model="scripted/pi"):
    folder = Path(__file__).with_name("extensions")
    args = [word for name in extensions for word in ("--extension", str(folder / f"{name}.js"))]
    return f"""
[agents.pi]
preset = "pi"
args = {json.dumps(args)}
model = "{model}"
permissions = ["execute"]
"""


def pid(team):
    return int((team.folder / "pi.pid").read_text())


async def pause_goal(team, model):
    """Leave a conversation on another model to be restored."""
    client = await team.up(pi_with("goal", model="scripted/other"))
    model.script("other", "Paused.")
    assert (await client.ask("pi", "Begin.")).text == "Paused."
    await team.down()
    model.calls.clear()


def pursuits(team):
    return (team.folder / "goal").read_text().count("pursued")


@offline
async def test_the_answer_passes_queued_requests_and_work_waits_for_admission(real_team, model):
    await pause_goal(real_team, model)
    client = await real_team.up(pi_with("goal"))
    requests = [await client.request("pi", f"Request {number}.") for number in range(3)]
    asked = await question(client)
    session = await client.session("pi")
    assert (asked.prompt, session.turn_id) == ("Resume the paused goal?", asked.turn_id)
    assert (await client.turn(asked.turn_id)).state == "starting"
    assert [(await client.message(each.id)).state for each in requests[1:]] == ["queued"] * 2
    assert model.calls == []

    states = []
    with real_team.sync_client() as observer:

        def first_call(_):
            states.append(observer.turn(asked.turn_id).state)
            return PURSUIT[0]

        model.script("pi", first_call, PURSUIT[1], "Zero.", "One.", "Two.")
        await client.answer(asked.id, approve=True)
        replies = await client.wait_for(requests)
    assert [reply.text for reply in replies] == ["Zero.", "One.", "Two."]
    assert states == ["running"]
    assert model.calls[0].prompt == GOAL
    assert {call.model for call in model.calls} == {"pi"}
    assert pursuits(real_team) == 1


@offline
async def test_work_on_the_wrong_model_is_deferred_over_a_restart_and_runs_once(real_team, model):
    await pause_goal(real_team, model)
    client = await real_team.up(pi_with("goal", model="scripted/missing"))
    request = await client.request("pi", "Go on.")
    await client.answer((await question(client)).id, approve=True)
    assert "pi has no model 'scripted/missing'" in (await client.wait(request)).error
    await real_team.down()

    client = await real_team.up(pi_with("goal"))
    (item,) = await held_items(client, "pi")
    assert (item.kind, item.deferred, model.calls) == ("self", True, [])
    model.script("pi", *PURSUIT)
    await client.release("pi")
    # Restored again, the extension begins the very work that was released.
    asked = await question(client)
    await client.answer(asked.id, approve=True)
    await session_where(client, "pi", lambda session: not session.turn_id)
    turn = await client.turn(asked.turn_id)
    assert (turn.trigger, turn.state) == ("self", "completed")
    assert (len(model.calls), pursuits(real_team)) == (2, 1)
    assert (await client.hold_status("pi")).items == []


@offline
async def test_a_hold_lets_a_request_through_and_defers_the_goal(real_team, model):
    await pause_goal(real_team, model)
    client = await real_team.up(pi_with("goal"))
    await client.hold("pi")
    model.script("pi", "Only this.", *PURSUIT)
    request = await client.request("pi", "Just answer.")
    await client.answer((await question(client)).id, approve=True)
    assert (await client.wait(request)).text == "Only this."
    assert len(model.calls) == 1
    assert GOAL not in model.calls[0].said_by("user")
    assert [item.kind for item in await held_items(client, "pi")] == ["self"]

    await client.release("pi")
    await session_where(client, "pi", lambda each: each.turns_started == 3 and not each.turn_id)
    assert (len(model.calls), pursuits(real_team)) == (3, 1)


@offline
async def test_work_begun_between_turns_gets_its_own_turn_unless_held(real_team, model):
    client = await real_team.up(pi_with("goal"))
    model.script("pi", "Hello.", *PURSUIT, *PURSUIT)
    await client.ask("pi", "Hello.")
    os.kill(pid(real_team), signal.SIGUSR2)
    session = await session_where(client, "pi", lambda s: s.turns_started == 2 and not s.turn_id)
    assert (await client.turn(session.last_turn_id)).trigger == "self"
    assert pursuits(real_team) == 1

    await client.hold("pi")
    os.kill(pid(real_team), signal.SIGUSR2)
    await exit_of(pid(real_team))
    assert [item.kind for item in await held_items(client, "pi")] == ["self"]
    assert len(model.calls) == 3
    await client.release("pi")
    await client.answer((await question(client)).id, approve=False)
    await session_where(client, "pi", lambda each: each.turns_started == 3 and not each.turn_id)
    assert (model.calls[3].prompt, pursuits(real_team)) == (GOAL, 2)


@offline
async def test_unowned_activity_is_the_first_error_and_a_failed_shutdown_the_next(real_team, model):
    await pause_goal(real_team, model)
    client = await real_team.up(pi_with("rogue", "goal"), flags=["--accept-changes"])
    request = await client.request("pi", "Go on.")
    await client.answer((await question(client)).id, approve=True)
    session = await session_where(client, "pi", lambda session: session.secondary_errors)
    assert session.status == "stopped"
    assert "pi called a model without an admitted turn" in session.first_error
    assert session.secondary_errors == ["pi did not shut down when asked, and was killed"]
    assert (await client.message(request.id)).outcome is None
    for command in ("why", "pi"), ("session", "show", "pi"):
        shown = await real_team.command(*command)
        assert shown.index("without an admitted turn") < shown.index("did not shut down")


@offline
async def test_the_gate_fails_closed(real_team, model):
    client = await real_team.up(pi_with("deaf"))
    reply = await client.ask("pi", "Work.")
    assert "its gate could not ask for admission" in reply.error
    assert model.calls == []
