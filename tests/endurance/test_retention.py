import asyncio
from collections import Counter

import pytest

from tests.endurance.readings import logged_errors, query, until
from turnwire import TurnwireError

pytestmark = pytest.mark.programs

LARGE = "x" * 20_000
UNNAMED = "-"
ROUND_BYTES = 20 * 6 * len(LARGE)
"""What one round of traffic stores: four large bodies and two large states, twenty times."""


@pytest.fixture
def limits():
    return {"retention_seconds": 0.4, "backoff_seconds": 0.01}


async def outlast_retention(client):
    """Returns once all that has ended so far is old, and has been swept."""
    await client.create_session("clock")
    tick = await client.tell("clock", "tick")
    await client.consume_inbox("clock")

    async def is_gone():
        try:
            await client.message(tick)
        except TurnwireError as error:
            assert error.reason == "MESSAGE_NOT_FOUND"
            return True

    await until(is_gone)


def rows(server):
    sql = (
        "SELECT sort, count(*) FROM records GROUP BY sort UNION "
        "SELECT 'messages', count(*) FROM messages UNION SELECT 'bodies', count(*) FROM bodies"
    )
    return Counter(dict(query(server.data / "turnwire.db", sql)))


def size_of(server):
    sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return query(server.data / "turnwire.db", sql)[0][0]


@pytest.fixture
async def traffic(server, client):
    """A fixed amount of everything that leaves history. The text names the child."""
    parent, child = server.worker("agent"), server.worker("child")

    @parent.on_turn
    async def lead(turn):
        turn.state = f"{turn.id} {LARGE}"
        await turn.inbox()
        if turn.trigger == "request":
            await turn.delegate(
                "child", LARGE, name=turn.text if turn.text != UNNAMED else None, key="part"
            )
            await turn.yield_()
        return turn.results[0].text

    @child.on_turn
    async def follow(turn):
        turn.state = turn.id
        await turn.milestone("half way")
        return turn.text

    async def traffic(name):
        for _ in range(20):
            task = (await client.tell("box", LARGE)).id
            await client.tell("box", "progress", task=task, supersede="progress")
            await client.finish("box", "done", task=task)
            await client.consume_inbox("box")
            assert (await client.ask("bot", name)).text == LARGE
        await client.cancel("box")
        await client.release("box")
        await client.consume_inbox("bot")
        await outlast_retention(client)
        await outlast_retention(client)  # The first may end in the middle of a sweep.

    async with parent, child:
        yield traffic


@pytest.mark.parametrize("child", ["named", UNNAMED])
async def test_the_database_stays_level_under_steady_traffic(server, traffic, child):
    await traffic(child)
    kept = rows(server)
    assert kept["messages"] == kept["bodies"] == 0
    for _ in range(3):
        await traffic(child)
    assert rows(server) == kept
    assert size_of(server) < 2 * ROUND_BYTES
    assert logged_errors(server) == []


async def test_waiting_work_and_current_state_outlast_retention(server, client):
    worker = server.worker("agent")

    @worker.on_turn
    async def remember(turn):
        before, turn.state = turn.state, turn.text
        return before

    async with worker:
        await client.ask("bot", "remember me")
    await client.hold("bot")
    held = await client.request("bot", LARGE)
    parked = await client.tell("bot", LARGE)
    queued = await client.tell("box", "queued", request_id="once")
    later = await client.tell("box", "later", deliver_at=held.enqueued_at.timestamp() + 3600)
    unread = await client.request("box", "asked", sender="bot")
    await client.withdraw(unread)
    await outlast_retention(client)
    await asyncio.to_thread(server.restart)

    states = [(await client.message(m)).state for m in (held, parked, queued, later)]
    assert states == ["held", "parked", "queued", "scheduled"]
    assert (await client.tell("box", "queued", request_id="once")).id == queued.id
    mail, reply = [message for message in await client.peek("bot") if message.id != held.id]
    assert {mail.text, reply.text} == {LARGE, ""}
    assert unread.id in (mail.in_reply_to, reply.in_reply_to)
    await client.release("bot")
    worker = server.worker("agent")
    worker.on_turn(remember)
    async with worker:
        assert (await client.wait(held)).text == "remember me"
    assert logged_errors(server) == []


async def test_an_open_request_keeps_its_keys_and_their_results(server, client):
    parent, child, seen = server.worker("agent"), server.worker("child"), []
    child.on_turn(lambda turn: LARGE)

    @parent.on_turn
    async def lead(turn):
        told = await turn.tell("box", "once", key="tell")
        asked = await turn.ask("helper", "once", key="ask")
        delegated = await turn.wait(await turn.delegate("child", "once", key="delegate"))
        answer = await turn.confirm("May I?", key="confirm")
        seen.append((told.id, asked.id, asked.text, delegated.id, delegated.text, answer.text))
        if turn.trigger == "request":
            await turn.request("slow", "take your time")
            await turn.yield_()
        return "done"

    await client.create_session("helper", agent="child")
    await client.create_session("slow")
    async with parent, child:
        request = await client.request("bot", "go")
        [question] = await until(client.confirmations)
        await client.answer(question.id, approve=False, text="not today")
        await client.consume_inbox("box")
        async for slow in client.receive("slow", renew=True):
            await outlast_retention(client)
            await slow.reply("at last")
            break
        reply = await client.wait(request)
    assert (reply.text, reply.error) == ("done", None)
    first, second = seen
    assert first == second
    assert logged_errors(server) == []


async def test_a_result_that_waits_under_a_hold_outlasts_its_request(server, client):
    worker = server.worker("agent")

    @worker.on_turn
    async def lead(turn):
        if turn.trigger == "request":
            await turn.request("box", "background")
            return "started"
        await turn.tell("box", turn.results[0].text)

    async with worker:
        mail = aiter(client.receive("box", renew=True))
        await client.ask("bot", "go")
        background = await anext(mail)
        await outlast_retention(client)
        await client.hold("bot")
        await background.reply(LARGE)
        await outlast_retention(client)
        await client.explain("bot")
        await client.recovery("bot")
        await client.release("bot")
        assert (await anext(mail)).text == LARGE
    assert logged_errors(server) == []


async def test_retention_removes_an_unnamed_child_only_once_nothing_needs_it(server, client):
    parent, child, children = server.worker("agent"), server.worker("child"), []
    child.on_turn(lambda turn: None)

    @parent.on_turn
    async def lead(turn):
        if turn.trigger == "request":
            parts = [await turn.delegate("child", "go", name=name) for name in (None, None, "pet")]
            children.extend(part.to for part in parts)
            await turn.wait_for(parts)
            await turn.tell(children[0], "unread")
            await turn.request("box", "take your time")
            await turn.yield_()

    async def left():
        return [session.name for session in await client.sessions() if session.parent]

    async def one_is_gone():
        return len(await left()) < 3

    async with parent, child:
        request = await client.request("bot", "go")
        async for slow in client.receive("box", renew=True):
            await outlast_retention(client)
            await outlast_retention(client)
            assert set(await left()) == set(children)
            await slow.reply("at last")
            break
        await client.wait(request)
    await until(one_is_gone)
    await outlast_retention(client)
    await asyncio.to_thread(server.restart)
    assert set(await left()) == {children[0], "default/pet"}
    assert logged_errors(server) == []
