"""Informational mail and unasked terminals are noticed, and start nothing."""

import asyncio

import pytest

from tests.scenarios.world import refused, soon, texts


async def test_mail_between_tool_batches_makes_one_notice_and_disturbs_nothing(world, client):
    await world.sessions("bot", "peer", permissions=["edit"])
    turn = await world.begin("bot", "fix it")
    tool = await turn.job("tool")
    running = world.background(turn.wait(tool))
    await client.tell("bot", "first", sender="peer")
    await tool.reply("tool output")
    assert (await soon(running)).text == "tool output"

    first = await turn.boundary()
    assert (first.steering, first.notice.count, first.notice.senders) == ([], 1, ["default/peer"])
    for number in range(5):
        await client.tell("bot", f"more {number}", sender="peer")
    second = await turn.boundary()
    assert (second.steering, second.notice.count) == ([], 6)
    assert second.notice.generation > first.notice.generation
    assert (await turn.boundary()).notice is None
    assert (turn.text, turn.results, turn.permissions) == ("fix it", [], ["edit"])
    assert {message.state for message in await client.peek("bot")} == {"parked"}
    await world.complete(turn)
    await world.assert_no_turn("bot")


async def test_a_notice_is_shown_once_and_opening_the_inbox_retires_it(world, client):
    await world.sessions("bot")
    await client.tell("bot", "one")
    turn = await world.begin("bot")
    assert (turn.unread, turn.notice.count) == (1, 1)
    assert (await turn.boundary()).notice is None
    await world.complete(turn)

    turn = await world.begin("bot")
    assert (turn.unread, turn.notice) == (1, None)
    await client.tell("bot", "two")
    [read] = await turn.inbox(limit=1)
    assert (read.text, read.reply_expected) == ("one", False)
    assert (await turn.boundary()).notice is None
    await world.complete(turn)
    assert await world.state(read) == "consumed"
    assert texts(await client.peek("bot")) == ["two"]


@pytest.mark.parametrize("ending", ["answer", "completion", "yield"])
async def test_mail_starts_no_turn_however_the_last_one_ended(world, client, ending):
    await world.sessions("bot", "peer")
    await world.mailboxes("slow")
    turn = await world.begin("bot")
    if ending == "yield":
        await turn.request("slow", "never answered")
        await world.yield_(turn)
    elif ending == "completion":
        assert (await world.end(turn, lambda: turn.complete("done"))).state == "completed"
    else:
        await world.complete(turn)

    for text in "ab":
        await client.tell("bot", text, sender="peer")
    assert texts(await client.consume_inbox("bot")) == ["a", "b"]
    for text in "cd":
        await client.tell("bot", text, sender="peer")
    ignoring = await world.begin("bot")
    assert (ignoring.notice.count, ignoring.results) == (2, [])
    assert (await client.session("bot")).turns_started == 2
    await world.complete(ignoring)

    later = await world.begin("bot")
    assert later.unread == 2
    await world.complete(later)
    actionable = await world.begin("bot", "review this", sender="peer")
    assert (actionable.message.origin, actionable.message.reply_expected) == ("peer", True)
    await world.complete(actionable)
    await world.assert_no_turn("bot")


async def test_a_closed_task_supersedes_progress_and_takes_no_more_work(world, client):
    await world.sessions("bot", "peer")
    busy = await world.begin("bot")
    on_task = {"sender": "peer", "task": "build"}
    progress = [await client.tell("bot", f"{n}0%", supersede="p", **on_task) for n in (1, 5, 9)]
    terminal = await client.finish("bot", "built", **on_task)
    late = await client.tell("bot", "95%", supersede="p", **on_task)
    with refused("TASK_CLOSED", "build"):
        await client.request("bot", "one more thing", **on_task)
    human = await client.request("bot", "what is new?")
    await world.complete(busy)

    turn = await world.turn("bot")
    assert turn.message.id == human.id
    assert turn.notice.count == 1
    records = [await client.message(message) for message in progress]
    assert {record.state for record in records} == {"superseded"}
    assert [r.superseded_by for r in records] == [progress[1].id, progress[2].id, terminal.id]
    assert [(m.id, m.stale) for m in await turn.inbox()] == [(terminal.id, False), (late.id, True)]
    await world.complete(turn)
    assert await client.peek("peer") == []
    await world.assert_no_turn("bot", "peer")
    await world.begin("bot", "a new task", sender="peer", task="test")


async def test_a_reply_to_a_terminal_is_refused(world, client):
    await world.mailboxes("box", "peer")
    await client.finish("box", "all done", task="t", sender="peer")
    terminal = await soon(anext(client.receive("box")))
    assert (terminal.kind, terminal.reply_expected) == ("terminal", False)
    with refused("REPLY_NOT_EXPECTED"):
        await terminal.reply("thanks")
    assert await client.peek("peer") == []


async def test_workers_that_answer_everything_exchange_one_request_and_one_reply(world, client):
    await world.sessions("a", "b")
    events = await world.watch()
    opening = await world.begin("a")
    request = await opening.request("b", "hello")
    await world.complete(opening)
    await world.complete(await world.turn("b"), "hello to you")
    wake = await world.turn("a")
    assert (wake.trigger, wake.message, texts(wake.results)) == ("result", None, ["hello to you"])
    assert (await world.complete(wake, "thank you")).result == "thank you"

    seen = [event.message for event in await world.events_so_far(events, "a") if event.message]
    between = {m.id for m in seen if {m.sender, m.to} == {"default/a", "default/b"}}
    assert between == {request.id, wake.results[0].id}
    await world.assert_no_turn("a", "b")


async def test_progress_replaces_only_its_own_senders_undelivered_message(world, client):
    await world.sessions("bot", "a", "b")
    turn = await world.begin("bot")
    delivered = await client.tell("bot", "read", sender="a", supersede="p")
    await turn.inbox()
    await client.tell("bot", "old", sender="a", supersede="p")
    await client.tell("bot", "other sender", sender="b", supersede="p")
    await client.tell("bot", "other key", sender="a", supersede="q")
    await client.tell("bot", "new", sender="a", supersede="p")
    assert texts(await client.peek("bot")) == ["other sender", "other key", "new"]
    assert await world.state(delivered) == "delivered"


async def test_finishing_cancels_the_finishers_undelivered_requests_and_keeps_facts(world, client):
    await world.sessions("bot", "a", "b")
    await world.begin("bot")
    own = await client.request("bot", "no longer needed", sender="a", task="t")
    others = await client.request("bot", "still needed", sender="b", task="t")
    fact = await client.tell("bot", "a fact", sender="a", task="t")
    await client.finish("bot", "over", sender="a", task="t")
    assert await world.outcome(own) == "cancelled"
    assert [await world.state(others), await world.state(fact)] == ["queued", "parked"]


async def test_a_reply_closes_the_task_that_its_request_opened(world, client):
    await world.sessions("bot", "peer")
    turn = await world.begin("bot", sender="peer")
    progress = await turn.tell("peer", "half", supersede="p")
    await world.complete(turn)
    assert await world.state(progress) == "superseded"
    with refused("TASK_CLOSED"):
        await client.request("bot", "again", sender="peer", task=turn.message.task)
    await world.assert_no_turn("peer")


async def test_a_room_member_that_never_reads_delays_nobody(start):
    world = await start(lane_messages=2)
    readers = [f"reader{number}" for number in range(8)]
    await world.mailboxes("deaf", *readers)
    await world.client.update_room("all", add=["deaf", *readers])
    feeds = [world.client.receive(reader) for reader in readers]
    for text in ("one", "two", "past the deaf member's limit"):
        sent = await world.client.tell("all", text)
        copies = await soon(asyncio.gather(*map(anext, feeds)))
        assert len(sent.copies) == 9
        assert texts(copies) == [text] * 8
        await asyncio.gather(*(copy.ack() for copy in copies))
    assert texts(await world.client.peek("deaf")) == ["one", "two"]


async def test_withdrawing_a_rooms_mail_can_be_repeated(world, client):
    await world.sessions("a", "b")
    await client.update_room("team", add=["a", "b"])
    sent = await client.tell("team", "never mind")
    for _ in range(2):
        await client.withdraw(sent.id)
        assert await client.peek("a") == await client.peek("b") == []
