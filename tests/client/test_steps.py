import asyncio
import threading
from dataclasses import dataclass
from datetime import date
from functools import partial

import pytest
from google.protobuf.duration_pb2 import Duration
from pydantic import BaseModel

from tests.bridges.waiting import question as open_confirmation
from turnwire import Answer, current_step


class Receipt(BaseModel):
    day: date


@dataclass
class Paid:
    answer: Answer


RECEIPT = Receipt(day="2030-01-02")


async def declared() -> Receipt:
    return RECEIPT


def quoted(count: "int") -> "list[Receipt]":
    return [RECEIPT] * count


def pair() -> tuple[int, date]:
    return 1, RECEIPT.day


@pytest.mark.parametrize(
    ("function", "returns", "expected"),
    [
        *[
            (lambda value=value: value, None, value)
            for value in (None, "", "null", b"", b"\xff", 0, False, {"a": [1]}, Duration(seconds=1))
        ],
        (lambda: (1, {2: RECEIPT}), None, [1, {"2": {"day": "2030-01-02"}}]),
        (lambda: declared(), Receipt, RECEIPT),
        (declared, None, RECEIPT),
        (partial(quoted, 2), None, [RECEIPT] * 2),
        (pair, None, (1, RECEIPT.day)),
    ],
)
async def test_a_result_is_the_same_when_fresh_and_when_stored(
    client, serving, function, returns, expected
):
    seen = []

    async def handler(turn):
        seen.append(await turn.step("k", function, returns=returns))
        if turn.attempt == 1:
            await turn.give_up("again")

    async with serving(handler):
        assert (await client.ask("bot", "x")).error is None
    assert [(type(each), each) for each in seen] == [(type(expected), expected)] * 2


async def test_a_step_runs_once_for_each_request_through_retries_and_wakes(client, serving):
    runs, seen = [], []

    def work(argument):
        runs.append(current_step())
        return argument

    async def handler(turn):
        seen.append(await turn.step("work", work, turn.id))
        if turn.first_trigger == "request":
            if turn.attempt == 1:
                await turn.retry("not yet", after=0)
            await turn.alarm(0, key="soon")
            await turn.yield_()

    async with serving(handler):
        for _ in range(2):
            assert (await client.ask("bot", "x")).error is None
    assert seen == [seen[0]] * 3 + [seen[3]] * 3 and seen[0] != seen[3]
    assert len(runs) == len({run.idempotency_key for run in runs}) == 2


async def test_a_step_that_was_cut_off_can_tell_and_keeps_its_key(server, client, serving):
    runs, started = [], asyncio.Event()

    async def charge():
        runs.append(current_step())
        started.set()
        if len(runs) == 1:
            await asyncio.Future()

    async def handler(turn):
        await turn.step("charge", charge)

    async with serving(handler) as worker:
        request = await client.request("bot", "x")
        await started.wait()
        await server.kill(worker)
    await server.restart()
    async with serving(handler):
        await client.wait(request)
    assert [(run.key, run.may_have_run) for run in runs] == [("charge", False), ("charge", True)]
    assert runs[0].idempotency_key == runs[1].idempotency_key != ""
    with pytest.raises(RuntimeError, match=r"turn\.step"):
        current_step()


def failing():
    raise OSError("declined")


async def twice(turn):
    await turn.step("k", int)
    await turn.step("k", int)


async def twice_once_stored(turn):
    await turn.step("k", int)
    if turn.attempt == 1:
        await turn.give_up("again")
    await turn.step("k", int)


async def polling(turn):
    for _ in range(2):
        await turn.sleep(0, key="poll")


ANSWER = Answer("approved", "", None, False)


@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        (twice, "already used the step key 'k'"),
        (twice_once_stored, "already used the step key 'k'"),
        (lambda turn: turn.step("k", turn.step, "k", int), "already used the step key 'k'"),
        (lambda turn: turn.step("", int), "needs a key"),
        (lambda turn: turn.step("k" * 5000, int), "name_chars"),
        (lambda turn: turn.step("\ud800", int), "not valid Unicode"),
        (lambda turn: turn.step("k", declared()), "a function and its arguments"),
        (lambda turn: turn.step("k", failing), "OSError: declined"),
        (lambda turn: turn.step("k", object), "step 'k' cannot be stored"),
        (lambda turn: turn.step("k", bytes, 2 << 20), "body_bytes"),
        (lambda turn: turn.step("k", dict, returns=Receipt), "is not a Receipt"),
        (lambda turn: turn.step("k", lambda: ANSWER), "holds an Answer"),
        (lambda turn: turn.step("k", lambda: {"a": [Paid(ANSWER)]}), "holds an Answer"),
        (lambda turn: turn.step("k", turn.request_confirmation, "Pay?"), "holds a Confirmation"),
        (polling, "already used the sleep key 'poll'"),
    ],
)
async def test_a_misused_step_fails_with_its_cause(client, serving, handler, cause):
    async with serving(handler):
        assert cause in (await client.ask("bot", "x")).error


async def test_entries_name_their_step_from_any_task_or_thread(client, serving):
    async def handler(turn):
        async def outer():
            await turn.say("outer")
            await turn.step("inner", lambda: turn.blocking(turn.say("inner")))
            await turn.say("outer")

        await asyncio.gather(turn.step("outer", outer), turn.step("beside", turn.say, "beside"))
        await turn.say("None")

    async with serving(handler):
        await client.ask("bot", "x")
    said = [entry for entry in await client.transcript("bot") if entry.kind == "text"]
    assert len(said) == 5 and all(entry.text == str(entry.step) for entry in said)


async def test_a_thread_that_ends_during_a_stop_has_its_result_stored(client, serving):
    runs, started = [], threading.Event()

    async def handler(turn):
        def slow():
            runs.append(1)
            started.set()
            for _ in range(60_000):
                if turn.cancelled:
                    return "done"
                threading.Event().wait(0.001)

        return await turn.step("slow", slow)

    async with serving(handler):
        request = await client.request("bot", "x")
        await asyncio.to_thread(started.wait, 60)
    async with serving(handler):
        assert ((await client.wait(request)).text, runs) == ("done", [1])


@pytest.mark.parametrize("killed", ["waiting", "in the step", "after the step"])
async def test_an_approval_is_spent_by_its_step(server, client, serving, killed):
    acts, reached = [], asyncio.Event()

    async def handler(turn):
        async def pause(place):
            if place == killed and turn.attempt == 1:
                reached.set()
                await asyncio.Future()

        async def refund():
            if answer := await turn.confirm("Refund?"):
                acts.append(answer.may_have_run)
                await pause("in the step")
            return bool(answer)

        refunded = await turn.step("refund", refund)
        await pause("after the step")
        return str(refunded)

    async with serving(handler) as worker:
        request = await client.request("bot", "x")
        asked = await open_confirmation(client)
        if killed != "waiting":
            await client.answer(asked, approve=True)
            await reached.wait()
        await server.kill(worker)
    async with serving(handler):
        if killed != "after the step":
            await client.answer(await open_confirmation(client), approve=True)
        assert (await client.wait(request)).text == "True"
    assert acts == ([False, True] if killed == "in the step" else [False])
    assert len(await client.confirmations(settled=True)) == len(acts)
