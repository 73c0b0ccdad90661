import asyncio
import threading
import time

import pytest
from google.protobuf.duration_pb2 import Duration

from turnwire import Client, SyncClient, TurnwireError, Worker
from turnwire._typed import Codec
from turnwire._wire.blocking_channel import _BlockingStream


async def test_returning_none_is_an_empty_reply(client, serving):
    async with serving(lambda turn: None):
        reply = await client.ask("bot", "x")
    assert (reply.outcome, reply.text) == ("ok", "")


def raising(error):
    async def handler(turn):
        raise error

    return handler


def saving(state):
    return lambda turn: setattr(turn, "state", state)


@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        (raising(ValueError("boom")), "ValueError: boom"),
        (raising(ValueError("\ud800" + "x" * (5 << 20))), "ValueError: \\ud800x"),
        (raising(SystemExit(2)), "SystemExit: 2"),
        (raising(asyncio.CancelledError()), "CancelledError"),
        (lambda turn: next(iter(())), "StopIteration"),
        (lambda turn: {1}, "not set"),
        (lambda turn: bytes(2 << 20), "body_bytes"),
        (lambda turn: bytes(5 << 20), "LIMIT_EXCEEDED"),
        (lambda turn: turn.complete(3), "not int"),
        (saving({1, 2}), "not JSON serializable"),
        (saving(bytes(3 << 20)), "state_bytes"),
    ],
)
async def test_a_turn_fails_with_its_cause(client, serving, handler, cause, caplog):
    caplog.set_level("CRITICAL", "turnwire")  # xdist cannot pass on a log with a lone surrogate.
    async with serving(handler):
        reply = await client.ask("bot", "x")
    assert reply.outcome == "failed"
    assert cause in reply.error


@pytest.mark.parametrize("state", ["text", b"\xff", Duration(seconds=1), {"a": [1]}, 0, None, ""])
async def test_state_comes_back_as_it_was_saved(client, serving, state):
    seen = []

    async def handler(turn):
        seen.append(turn.state)
        turn.state = state

    async with serving(handler):
        for _ in range(3):
            await client.ask("bot", "x")
    assert seen == [b"", state, state]


async def test_state_that_is_changed_in_place_is_saved(client, serving):
    async def handler(turn):
        if not turn.state:
            turn.state = []
        turn.state.append(turn.text)
        return "".join(turn.state)

    async with serving(handler):
        assert [(await client.ask("bot", text)).text for text in "abc"] == ["a", "ab", "abc"]


async def test_complete_never_returns(client, serving):
    reached = []

    async def handler(turn):
        try:
            await turn.complete("done")
        except Exception:
            reached.append("except")
        reached.append("after")

    async with serving(handler):
        assert (await client.ask("bot", "x")).text == "done"
    assert reached == []


async def test_a_yield_that_would_deadlock_raises_in_the_handler(client, serving):
    await client.create_session("peer", agent="agent")

    async def handler(turn):
        if turn.session == "default/bot":
            return (await turn.ask("peer", "x")).text
        await turn.request("bot", "back")
        try:
            await turn.yield_()
        except TurnwireError as error:
            return error.reason

    async with serving(handler):
        assert (await client.ask("bot", "x")).text == "WAIT_CYCLE"


async def test_a_cancel_stops_the_handler(client, serving):
    started, stopped = asyncio.Future(), asyncio.Event()

    async def handler(turn):
        started.set_result(turn.id)
        try:
            await asyncio.Future()
        finally:
            stopped.set()

    async with serving(handler):
        request = await client.request("bot", "x")
        await started
        assert await client.cancel("bot") == [request.id]
        await stopped.wait()
    assert (await client.turn(started.result())).state == "cancelled"


async def test_plain_handlers_run_side_by_side_and_can_call(client, serving):
    together = threading.Barrier(12)

    def handler(turn):
        together.wait(60)
        return turn.blocking(turn.tell("box", "hi")).sender

    names = [(await client.create_session(f"s{n}", agent="agent")).name for n in range(12)]
    async with serving(handler):
        replies = await asyncio.gather(*(client.ask(name, "x") for name in names))
    assert [reply.text for reply in replies] == names


@pytest.mark.parametrize("turnwire_settings", [{"lease_seconds": 1.0}])
async def test_a_handler_that_blocks_the_loop_loses_no_turn(turnwire_server):
    worker, later = Worker("agent"), []

    @worker.on_turn
    async def block(turn):
        if turn.text == "block":
            with SyncClient() as other:
                later.append(other.request("neighbour", "granted meanwhile"))
            time.sleep(2.5)

    async with worker, Client() as client:
        for name in ("bot", "neighbour"):
            await client.create_session(name, agent="agent")
        await client.ask("bot", "block")
        await client.wait_for(later)
        assert [session.turns_started for session in await client.sessions()] == [1, 1]


async def test_stopping_gives_the_turn_back_with_no_attempt_spent(client, serving):
    started = asyncio.Event()

    async def hang(turn):
        started.set()
        await asyncio.Future()

    async with serving(hang):
        request = await client.request("bot", "x")
        await started.wait()
    async with serving(lambda turn: f"{turn.trigger} {turn.attempt}"):
        assert (await client.wait(request)).text == "continuation 1"


async def test_a_turn_that_is_given_up_is_retried(client, serving):
    async def handler(turn):
        if turn.attempt == 1:
            await turn.give_up("the agent crashed")
        return (await client.turn((await client.turn(turn.id)).previous_turn_id)).error

    async with serving(handler):
        assert "the agent crashed" in (await client.ask("bot", "x")).text


async def test_a_start_is_admitted_only_with_the_profile(client, serving):
    await client.create_session("strict", agent="agent", model="large", permissions=["read"])

    async def on_start(starting):
        with pytest.raises(TurnwireError, match="NOT_ADMITTED"):
            await starting.admit("small", ["read"])

    async with serving(lambda turn: turn.model, on_start=on_start):
        reply = await client.ask("strict", "x")
        assert reply.outcome == "failed" and "NOT_ADMITTED" in reply.error


async def test_a_worker_that_is_refused_says_why(server):
    worker = Worker("agent", server.address, token="wrong")
    worker.on_turn(print)
    with pytest.raises(TurnwireError, match="UNAUTHENTICATED"):
        async with worker:
            pass


async def test_a_stopping_worker_is_not_granted_the_turn_that_it_gives_back(
    client, serving, monkeypatch
):
    started, write = asyncio.Event(), _BlockingStream.write

    async def handler(turn):
        started.set()
        await asyncio.Event().wait()

    async def write_late(stream, frame):
        await asyncio.sleep(0.3)
        await write(stream, frame)

    async with serving(handler):
        await client.request("bot", "x")
        await started.wait()
        # Grants have a connection of their own, and here it is the slower one.
        monkeypatch.setattr(_BlockingStream, "write", write_late)
    session = await client.session("bot")
    assert (session.turns_started, session.turn_id) == (1, None)


async def test_a_worker_encodes_its_own_state_once_in_a_turn(client, serving, monkeypatch):
    def count(turn):
        turn.state = {"turns": (turn.state or {"turns": 0})["turns"] + 1}
        return turn.state

    encoded, encode = [], Codec.encode
    async with serving(count):
        await client.ask("bot", "first")
        monkeypatch.setattr(Codec, "encode", lambda *call: encoded.append(call) or encode(*call))
        assert (await client.ask("bot", "second")).body == {"turns": 2}
    assert len(encoded) == 1
