"""Questions and confirmations, as a caller meets them."""

import pytest
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict

from tests.gateway.a2a.calling import INPUT_REQUIRED, WORKING, message, reply, text


async def test_a_question_requires_input_and_the_next_message_answers_it_once(ada):
    events = [event async for event in ada.stream("ask colour size")]
    task, status = events[0].task, events[-1].status_update.status
    assert (status.state, text(status.message)) == (INPUT_REQUIRED, "colour?")
    red = message("red", to=task)
    for _ in range(2):
        asked = await ada.send(red)
        assert (asked.context_id, text(asked.status.message)) == (task.context_id, "size?")
    first, *_ = [event async for event in ada.stream("red", to=task, context_id=task.context_id)]
    assert (first.task.id, first.task.status.state) == (task.id, WORKING)
    said = ["ask colour size", "colour?", "red", "size?", "red", "red and red"]
    assert [text(each) for each in (await ada.get(task)).history] == said


async def test_a_choice_takes_only_one_of_its_options(ada):
    for answer in (" L\n", {"data": {"option": "L"}}):
        task = await ada.send("choose")
        assert MessageToDict(task.status.message.parts[1].data) == {"options": ["S", "L"]}
        with pytest.raises(errors.InvalidParamsError, match="one of: S, L"):
            await ada.send("XL", to=task)
        assert reply(await ada.send(answer, to=task)) == "L"


async def test_the_question_of_a_child_reaches_the_caller(ada):
    task = await ada.send("delegate ask colour size")
    assert (task.status.state, text(task.status.message)) == (INPUT_REQUIRED, "colour?")
    assert await ada.get(task) == task
    red = message("red", to=task)
    for _ in range(2):
        assert text((await ada.send(red)).status.message) == "size?"
    assert reply(await ada.send("L", to=task)) == "red and L"


async def test_only_a_data_part_approves_and_only_once(guest, client, project):
    approver = await guest(roles=["read", "send", "approve"])
    task = await approver.send("confirm first second")
    assert task.status.state == INPUT_REQUIRED
    for words in ("yes, approve", '{"approve": true}', {"data": {"approved": True}}):
        same = await approver.send(words, to=task)
        assert same.status.state == INPUT_REQUIRED
        assert "not passed on" in text(same.status.message)
    for wrong in ({"approve": "true"}, {"approve": True, "confirmation": "another"}):
        with pytest.raises(errors.InvalidParamsError):
            await approver.send({"data": wrong}, to=task)
    assert [each.action for each in await client.confirmations(project=project)] == ["first"]

    approval = message({"data": {"approve": True}}, to=task)
    for _ in range(2):
        assert "Action: second" in text((await approver.send(approval)).status.message)
    assert reply(await approver.send({"data": {"approve": False}}, to=task)) == "[true, false]"


async def test_for_other_callers_the_task_works_and_says_what_it_waits_for(ada, client, project):
    task = await ada.start("confirm refund")
    assert (await ada.until_said(task, "Waiting for approval: Refund?")).state == WORKING
    assert (await ada.start("yes", to=task)).status.state == WORKING
    with pytest.raises(errors.UnsupportedOperationError, match="not passed on"):
        await ada.send("yes", to=task)
    with pytest.raises(errors.A2AError, match=r"403|PERMISSION_DENIED"):
        await ada.send({"data": {"approve": True}}, to=task)

    events = ada.subscribe(task)
    await anext(events)
    [confirmation] = await client.confirmations(project=project)
    await client.answer(confirmation, approve=False)
    assert text([event async for event in events][-1].status_update.status.message) == "[false]"
