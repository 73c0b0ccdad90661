"""A real server, with real workers whose handlers hand each turn to the test to play."""

import asyncio
import os
import sys
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from turnwire import Client, TurnwireError

PATIENCE_SECONDS = 40


def full(name):
    return name if "/" in name else f"default/{name}"


@contextmanager
def refused(reason, *words):
    with pytest.raises(TurnwireError) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value
    for word in words:
        assert word in caught.value.message


async def soon(awaitable):
    return await asyncio.wait_for(awaitable, PATIENCE_SECONDS)


async def until(read, holds=bool):
    """Reads until the value holds, and returns it."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not holds(value := await read()):
            await asyncio.sleep(0.01)
    return value


def texts(messages):
    return [message.text for message in messages]


class World:
    """Its own worker serves the agent `agent`. Nobody serves any other until a test says so."""

    def __init__(self, server, stack):
        self.server = server
        self._stack = stack
        self._granted = defaultdict(asyncio.Queue)
        self._taken = defaultdict(set)
        self._moves = {}
        self._interrupted = defaultdict(asyncio.Event)

    async def open(self):
        self.client = await self._stack.enter_async_context(self.server.client())
        self.service = await self.client_with("service", roles=["read", "send"])
        self.worker = await self.serve("agent", capacity=64)

    async def client_with(self, name, **grants):
        return await self.client_of((await self.client.create_token(name, **grants)).secret)

    async def client_of(self, token):
        return await self._stack.enter_async_context(Client(self.server.address, token=token))

    async def serve(self, agent, handler=None, *, restores=False, **options):
        worker = self.server.worker(agent, **options)
        worker.on_turn(handler or self._hand_over)
        if restores:
            worker.on_start(self._hand_over)
        return await self._stack.enter_async_context(worker)

    async def spawn(self, agent, behaviour):
        """A worker in a process of its own."""
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, Path(__file__).with_name("mortal_worker.py"), agent, behaviour),
            env=os.environ
            | {"TURNWIRE_ADDRESS": self.server.address, "TURNWIRE_TOKEN": self.server.token},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
        )
        self._stack.push_async_callback(self.kill, process)
        return process

    async def kill(self, process):
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()

    async def restart(self):
        """Kills the server, and returns once the world's own worker is back."""
        await asyncio.to_thread(self.server.restart)
        await until(self.client.server_info, lambda info: info.workers.get("agent"))

    def afterwards(self, callback):
        self._stack.callback(callback)

    def background(self, call):
        task = asyncio.ensure_future(call)
        self._stack.callback(lambda: task.cancel() or task.cancelled() or task.exception())
        return task

    async def sessions(self, *names, agent="agent", **profile):
        for name in names:
            await self.client.create_session(name, agent=agent, **profile)

    async def mailboxes(self, *names):
        await self.sessions(*names, agent=None)

    async def turn(self, session):
        """The session's next turn: a `Starting` first, if its worker restores."""
        turn = await soon(self._granted[full(session)].get())
        self._taken[turn.session].add(turn.id)
        return turn

    async def begin(self, session, text="go", **options):
        request = await self.client.request(session, text, **options)
        turn = await self.turn(session)
        assert turn.id == (await self.client.session(session)).turn_id
        assert not hasattr(turn, "message") or turn.message.id == request.id
        return turn

    async def delegate(self, parent, name, **options):
        """The request to a child, and the child's turn."""
        request = await parent.delegate("agent", f"work for {name}", name=name, **options)
        return request, await self.turn(name)

    async def admit(self, starting):
        self._moves[starting.id].set_result(lambda: asyncio.sleep(0))
        return await self.turn(starting.session)

    async def end(self, turn, move):
        """Has the handler return what `move` does, and gives the ended turn's record."""
        self._moves[turn.id].set_result(move)
        return await self.ended(turn.id)

    async def complete(self, turn, body="done"):
        record = await self.end(turn, lambda: asyncio.sleep(0, body))
        assert record.state == "completed", record
        return record

    async def yield_(self, turn):
        record = await self.end(turn, turn.yield_)
        assert record.state == "yielded", record

    async def fail(self, turn, error="broken"):
        async def fail():
            raise ValueError(error)

        return await self.end(turn, fail)

    async def lose(self, turn, error="gone"):
        return await self.end(turn, lambda: turn.give_up(error))

    async def ended(self, turn_id):
        return await until(lambda: self.client.turn(turn_id), lambda turn: turn.ended_at)

    async def interrupted(self, turn):
        await soon(self._interrupted[turn.id].wait())

    async def status(self, session, status):
        return await until(lambda: self.client.session(session), lambda s: s.status == status)

    async def state(self, message):
        return (await self.client.message(message)).state

    async def reaches(self, message, state):
        return await until(lambda: self.client.message(message), lambda m: m.state == state)

    async def outcome(self, request):
        return (await self.client.message(request)).outcome

    async def question(self, session):
        [question] = await until(lambda: self.client.confirmations(session))
        return question

    async def let_pass(self, seconds):
        """Returns once the server has fired every timer that is due within this time."""
        await self.mailboxes("clock")
        await soon(self.client.ask("clock", "tick", deadline=seconds))

    async def assert_no_turn(self, *sessions, elsewhere=0):
        """Proves that no turn has started or is due, but those that the test has taken.

        A service's request goes behind all else that could start one, and must be the very next.
        """
        for session in map(full, sessions):
            expected = elsewhere + len(self._taken[session])
            probe = await self.service.request(session, "probe")
            turn = await self.turn(session)
            turn = turn if hasattr(turn, "message") else await self.admit(turn)
            assert (turn.trigger, turn.results, turn.reports) == ("request", [], [])
            assert turn.message.id == probe.id
            await self.complete(turn)
            assert (await self.client.session(session)).turns_started == expected + 1

    async def watch(self, session=None):
        """A feed of the events from now on."""
        events = self.client.watch(session)
        assert (await soon(anext(events))).snapshot
        return events

    async def events_so_far(self, events, session):
        """Reads a feed up to a message that this sends to the session."""
        marker = await self.client.tell(session, "marker")
        seen = []
        while not ((event := await soon(anext(events))).message and event.message.id == marker.id):
            seen.append(event)
        return seen

    async def reports_so_far(self, events, session, kind):
        seen = await self.events_so_far(events, session)
        return [event.report for event in seen if event.report and event.report.kind == kind]

    async def _hand_over(self, turn):
        move = self._moves[turn.id] = asyncio.get_running_loop().create_future()
        self._granted[turn.session].put_nowait(turn)
        try:
            return await (await move)()
        except asyncio.CancelledError:
            self._interrupted[turn.id].set()
            raise
