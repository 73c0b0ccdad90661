"""Retries, sleeps, alarms and questions: the ways in which a request waits."""

import asyncio
from datetime import timedelta

import pytest

from tests.bridges.waiting import session_where, until
from turnwire import TurnwireError

DAY = 86400


async def turn_that(client, condition):
    async def read():
        return [e.turn for e in await client.transcript("bot") if e.turn and condition(e.turn)]

    return (await until(client, read))[0]


async def test_a_retry_waits_its_time_with_later_requests_behind_it(server, client, serving):
    served = []

    async def handler(turn):
        served.append((turn.text, turn.attempt))
        turn.state = "saved by a turn that completes"
        if served == [("first", 1)]:
            await turn.retry(OSError("rate limit"), after=timedelta(hours=1))

    async with serving(handler):
        requests = [await client.request("bot", text) for text in ("first", "second")]
        assert "OSError: rate limit" in (await turn_that(client, lambda t: t.retried)).error
        await server.advance(3000)
        assert (served, await client.state("bot")) == ([("first", 1)], b"")
        await server.advance(600)
        await client.wait_for(requests)
    assert served == [("first", 1), ("first", 2), ("second", 1)]


async def test_retries_run_out_with_their_cause(client, serving):
    async with serving(lambda turn: turn.blocking(turn.retry("still down"))):
        reply = await client.ask("bot", "x")
    assert reply.outcome == "failed" and "still down" in reply.error


async def test_a_retry_that_keeps_its_attempt_never_runs_out(server, client, serving):
    attempts = asyncio.Queue()

    async def handler(turn):
        attempts.put_nowait((turn.id, turn.attempt))
        await turn.retry("the quota is spent", after=DAY, keep_attempt=True)

    async with serving(handler):
        await client.request("bot", "x")
        for _ in range(5):
            id, attempt = await attempts.get()
            assert attempt == 1
            await turn_that(client, lambda turn, id=id: turn.id == id and turn.retried)
            await server.advance(DAY)


async def test_a_sleep_keeps_its_time_through_a_kill_and_a_restart(server, client, serving):
    async def handler(turn):
        await turn.sleep(3 * DAY, key="cool off")
        return f"woke in attempt {turn.attempt}"

    async with serving(handler) as worker:
        request = await client.request("bot", "x")
        await session_where(client, "bot", lambda session: session.waiting_on)
        await server.advance(2 * DAY)
        await server.kill(worker)
    await server.restart()
    async with serving(handler):
        await turn_that(client, lambda turn: turn.attempt == 2)
        assert (await client.message(request)).outcome is None
        await server.advance(DAY)
        assert (await client.wait(request, timeout=60)).text == "woke in attempt 2"


async def test_an_alarm_wakes_a_request_that_yielded(server, client, serving):
    async def handler(turn):
        if turn.text == "remind" and not (await turn.alarm(DAY, key="reminder")).outcome:
            await turn.yield_()
        return turn.trigger

    async with serving(handler):
        request = await client.request("bot", "remind")
        assert (await client.ask("bot", "meanwhile")).text == "request"
        await server.advance(DAY)
        assert (await client.wait(request)).text == "result"


async def test_a_question_takes_one_of_its_options_and_is_no_confirmation(server, client, serving):
    async def handler(turn):
        response = await turn.question("Size?", options=["S", "L"])
        return [bool(response), response.outcome, response.option]

    async with serving(handler):
        request = await client.request("bot", "x")
        [asked] = await until(client, client.questions)
        assert await client.questions(request=request) == [asked] == [await client.question(asked)]
        assert await client.confirmations() == []
        for wrong in (client.answer(asked.id, approve=True), client.respond(asked, option="XL")):
            with pytest.raises(TurnwireError):
                await wrong
        await client.respond(asked, option="L")
        assert (await client.wait(request)).body == [True, "ok", "L"]


async def test_a_question_that_expires_is_false(server, client, serving):
    async def handler(turn):
        response = await turn.question("Anyone?", deadline=DAY)
        return [bool(response), response.outcome]

    async with serving(handler):
        request = await client.request("bot", "x")
        await until(client, client.questions)
        await server.advance(DAY)
        assert (await client.wait(request)).body == [False, "expired"]


async def test_a_turn_can_yield_on_a_question(server, client, serving):
    async def handler(turn):
        asked = await turn.request_question("City?", key="city")
        if asked.outcome is None:
            await turn.wake_when([asked])
            await turn.yield_()
        return (await turn.wait_for_response(asked)).text

    def respond():
        with server.sync_client() as blocking:
            [asked] = blocking.questions()
            return blocking.respond(asked, text="Lyon")

    async with serving(handler):
        request = await client.request("bot", "x")
        await turn_that(client, lambda turn: turn.state == "yielded")
        assert (await asyncio.to_thread(respond)).text == "Lyon"
        assert (await client.wait(request)).text == "Lyon"


async def test_a_question_in_a_step_is_asked_once_across_a_hand_back(client, serving):
    async def handler(turn):
        return (await turn.step("ask", turn.question, "City?")).text

    async with serving(handler):
        request = await client.request("bot", "x")
        [asked] = await until(client, client.questions)
    await client.respond(asked, text="Lyon")
    async with serving(handler):
        assert (await client.wait(request, timeout=60)).text == "Lyon"
