"""How a turn's output travels, against a server that answers only when the test says so."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from tests.client.scripted import ScriptedServer
from turnwire import (
    Artifact,
    Diff,
    Plan,
    PlanItem,
    ToolCall,
    ToolResult,
    TurnwireError,
    Usage,
    Worker,
)
from turnwire._wire import wire
from turnwire._worker import gatherer
from turnwire_api import v1 as pb


class Scene:
    def __init__(self, server, turn, ending, grants):
        self.server, self.turn, self.ending, self.grants = server, turn, ending, grants
        self.stream = None
        self._calls = []

    async def call(self, name):
        self.stream = self.stream or await self.server.streams.get()
        self._calls = self._calls or await self.stream.calls(1)
        call = self._calls.pop(0)
        assert call.WhichOneof("request") == name
        return call

    async def end(self):
        self.ending.set_result("done")
        call = await self.call("end_turn")
        self.stream.answer(call, end_turn={})
        return call.end_turn


@asynccontextmanager
async def granted(**grant):
    turns = asyncio.Queue()

    async def handler(turn):
        turns.put_nowait((turn, ending := asyncio.Future()))
        return await ending

    async with ScriptedServer() as server:
        worker = Worker("agent", server.address, token="")
        worker.on_turn(handler)
        serving = asyncio.create_task(worker.serve())
        stream = await server.streams.get()
        [attach] = await stream.calls(1)
        turn = {"id": "t", "state": pb.TURN_STATE_RUNNING}
        stream.answer(attach, attach={"grant": {"turn": turn, "turn_token": "token", **grant}})
        yield Scene(server, *await turns.get(), lambda **event: stream.answer(attach, **event))
        stream.refuse(attach, "PERMISSION_DENIED")
        with pytest.raises(TurnwireError):
            await serving


@pytest.fixture(autouse=True)
def close_at_once(monkeypatch):
    """Some tests leave a call unanswered, which a closing worker would wait for."""
    monkeypatch.setattr(wire, "CLOSE_SECONDS", 0)


@pytest.fixture
async def scene():
    async with granted(next_piece=1, piece_bytes=1 << 20) as scene:
        yield scene


@pytest.fixture
def no_tick(monkeypatch):
    """Only a flush or a full window sends a `Record`."""
    monkeypatch.setattr(gatherer, "GATHER_SECONDS", 1e12)


def texts(output):
    return output.first, [piece.text for piece in output.items]


async def test_a_piece_leaves_by_itself_and_is_not_carried_once_acknowledged(scene):
    await scene.turn.say("a")
    call = await scene.call("record")
    assert texts(call.record.output) == (1, ["a"])
    scene.stream.answer(call, record={})
    await scene.turn.flush()
    assert not (await scene.end()).HasField("output")


async def test_pieces_of_every_kind_share_a_call_in_the_order_of_their_calls(scene, no_tick):
    turn = scene.turn
    items = [
        ToolCall("1", "ls", {}),
        ToolResult("1"),
        Plan([PlanItem("a")]),
        Usage(),
        Artifact("f"),
    ]
    await asyncio.gather(turn.say(""), turn.think("hm"), *map(turn.record, items))
    kinds = [piece.WhichOneof("content") for piece in (await scene.end()).output.items]
    assert kinds == ["text", "thought", "tool_call", "tool_result", "plan", "usage", "artifact"]


async def test_neither_a_confirmation_nor_the_end_waits_for_an_open_record(scene):
    await scene.turn.say("a")
    await scene.call("record")  # It is never answered.
    await scene.turn.say("b")
    asking = asyncio.create_task(scene.turn.request_confirmation("Ship?"))
    call = await scene.call("request_confirmation")
    assert texts(call.request_confirmation.output) == (1, ["a", "b"])
    scene.stream.answer(call, request_confirmation={})
    await asking
    await scene.turn.say("c")
    assert texts((await scene.end()).output) == (3, ["c"])


async def test_a_refused_confirmation_leaves_its_pieces_for_the_end(scene, no_tick):
    await scene.turn.say("a")
    asking = asyncio.create_task(scene.turn.request_confirmation(""))
    call = await scene.call("request_confirmation")
    scene.stream.refuse(call, "INVALID_ARGUMENT")
    with pytest.raises(TurnwireError):
        await asking
    assert texts((await scene.end()).output) == (1, ["a"])


@pytest.mark.parametrize("failure", ["break", "LIMIT_EXCEEDED"])
async def test_a_retry_keeps_its_numbers(scene, failure):
    await scene.turn.say("a")
    first = await scene.call("record")
    if failure == "break":
        scene.stream.end()
        scene.stream = None
    else:
        scene.stream.refuse(first, failure)
    assert (await scene.call("record")).record == first.record
    await scene.end()


@pytest.mark.parametrize(
    ("text", "room"), [("x", 1000), ("x" * 100_000, 5)], ids=["count", "bytes"]
)
async def test_a_writer_waits_once_the_window_is_full(scene, no_tick, text, room):
    for _ in range(room):
        await scene.turn.say(text)
    waiting = asyncio.create_task(scene.turn.say(text))
    call = await scene.call("record")
    assert len(call.record.output.items) == room and not waiting.done()
    scene.stream.answer(call, record={})
    await waiting
    rest = await scene.call("record")
    assert texts(rest.record.output) == (room + 1, [text])
    await scene.end()


async def test_what_was_said_before_a_cancel_rides_on_the_end(scene, no_tick):
    await scene.turn.say("a")
    scene.grants(attach={"cancelled": {"turn_id": "t"}})
    call = await scene.call("end_turn")
    with pytest.raises(TurnwireError, match="STALE_TURN"):
        await scene.turn.say("b")
    assert call.end_turn.state == pb.TURN_STATE_CANCELLED
    assert texts(call.end_turn.output) == (1, ["a"])
    scene.stream.answer(call, end_turn={})


async def test_a_refusal_reaches_the_next_writer(scene):
    await scene.turn.say("a")
    call = await scene.call("record")
    scene.stream.refuse(call, "STALE_TURN")
    for write in (scene.turn.flush, lambda: scene.turn.say("b")):
        with pytest.raises(TurnwireError, match="STALE_TURN"):
            await write()
    assert texts((await scene.end()).output) == (1, ["a"])


async def test_a_piece_that_missed_the_end_is_not_lost_in_silence(scene):
    scene.ending.set_result("done")
    end = await scene.call("end_turn")
    late = asyncio.create_task(scene.turn.say("late"))
    await scene.call("record")
    scene.stream.answer(end, end_turn={})
    with pytest.raises(TurnwireError, match="STALE_TURN"):
        await late


async def test_a_large_result_is_cut_and_large_text_is_refused(no_tick):
    async with granted(next_piece=7, piece_bytes=100) as scene:
        for write in (scene.turn.say("x" * 101), scene.turn.record(Artifact("f", b"x" * 100))):
            with pytest.raises(TurnwireError, match=r"LIMIT_EXCEEDED.*body_bytes"):
                await write
        await scene.turn.say("x" * 100)
        await scene.turn.record(ToolResult("id", "é" * 500, diffs=[Diff("a.py", "+" * 41)]))
        output = (await scene.end()).output
    whole, cut = output.items
    assert (output.first, whole.cut, cut.cut) == (7, False, True)
    assert (cut.tool_result.id, cut.tool_result.output) == ("id", "é" * 26)
    assert cut.tool_result.diffs[0] == pb.Diff(path="a.py", patch="+" * 41)


@pytest.mark.parametrize(
    ("item", "error"),
    [
        ("text", TypeError),
        (Plan(["step"]), TypeError),
        (Plan([PlanItem("a", "finished")]), TurnwireError),
        (Usage(input_tokens=-1), TurnwireError),
        (Usage(cost=float("nan")), TurnwireError),
        (ToolCall("1", "ls", float("inf")), TurnwireError),
    ],
)
async def test_a_bad_piece_fails_its_own_call_and_no_other(scene, no_tick, item, error):
    with pytest.raises(error):
        await scene.turn.record(item)
    await scene.turn.say("half \ud83d")
    assert texts((await scene.end()).output) == (1, ["half \ufffd"])


async def test_a_server_without_transcripts_gets_say():
    async with granted() as scene:
        await scene.turn.think("dropped")
        saying = asyncio.create_task(scene.turn.say("a"))
        call = await scene.call("say")
        assert call.say.text == "a"
        scene.stream.answer(call, say={})
        await saying
        assert not (await scene.end()).HasField("output")


def test_a_diff_is_made_from_two_texts():
    patch = "@@ -1,2 +1,2 @@\n a\x0c\n-b\n+c\n\\ No newline at end of file\n"
    assert Diff.between("f", "a\x0c\nb\n", "a\x0c\nc") == Diff("f", patch)
