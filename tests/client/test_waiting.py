import asyncio

import pytest

from turnwire import Client, TurnwireError


@pytest.fixture
async def requests(client):
    """Open requests that alternate between two projects. Withdrawing one ends it."""
    await client.create_session("other/box")
    return [await client.request(to, "x") for to in ["box", "other/box"] * 3]


def answered(replies):
    return [reply.in_reply_to for reply in replies]


@pytest.mark.parametrize(
    ("count", "ending"),
    [(None, [5, 0, 3, 1, 4, 2]), (1, [3]), (2, [5, 1]), (3, [4, 1, 0]), (5, [5, 4, 3, 2, 0])],
)
async def test_a_wait_across_projects_ends_with_its_count(client, requests, count, ending):
    waiting = asyncio.create_task(client.wait_for(requests, count=count))
    for index in ending:
        await client.sessions()
        assert not waiting.done()
        await client.withdraw(requests[index])
    assert answered(await waiting) == [requests[index].id for index in sorted(ending)]


async def test_it_gives_every_reply_so_far_once(client, requests):
    for request in requests[:3]:
        await client.withdraw(request)
    replies = await client.wait_for(requests * 2, count=1)
    assert answered(replies) == [request.id for request in requests[:3]]


@pytest.mark.parametrize("count", [None, 1])
async def test_an_unknown_id_is_refused_whatever_else_has_ended(client, requests, count):
    await client.withdraw(requests[0])
    with pytest.raises(TurnwireError, match=r"MESSAGE_NOT_FOUND.*other:999"):
        await client.wait_for([requests[0], "other:999"], count=count)


async def test_a_token_that_only_sends_can_wait_across_projects(client, requests):
    token = await client.create_token("sender", roles=["send"])
    await client.withdraw(requests[1])
    async with Client(client.address, token=token.secret) as sender:
        assert answered(await sender.wait_for(requests, count=1)) == [requests[1].id]


async def test_a_count_beyond_the_requests_is_refused(client, requests):
    with pytest.raises(TurnwireError, match="INVALID_ARGUMENT"):
        await client.wait_for(requests, count=7)


@pytest.mark.parametrize("settings", [{"open_waits": 2}])
async def test_a_timeout_leaves_no_wait_open_in_any_project(client, requests):
    for _ in range(4):
        with pytest.raises(TimeoutError):
            await client.wait_for(requests, timeout=0.05)


async def test_a_confirmation_is_waited_for_like_a_request(client, serving):
    async def handler(turn):
        questions = [await turn.request_confirmation(key, key=key) for key in "ab"]
        if not all(question.outcome for question in questions):
            await turn.wake_when(questions)
            await turn.yield_()
        return " ".join(reply.outcome for reply in await turn.wait_for(questions))

    async with serving(handler), client.watch("bot") as events:
        await anext(events)
        request = await client.request("bot", "x")
        async for event in events:
            if event.turn and event.turn.ended_at:
                assert event.turn.state == "yielded", event.turn.error
                break
        first, second = await client.confirmations()
        await client.answer(first, approve=True)
        await client.answer(second, approve=False)
        assert (await client.wait(request)).text == "approved denied"
    assert (await client.session("bot")).turns_started == 2
