"""Each program runs in a process of its own, since forking pytest would copy its server."""

import subprocess
import sys
from textwrap import dedent

import pytest

from turnwire import SyncClient

PRELUDE = """
import asyncio, multiprocessing, os, signal, time, traceback
from turnwire import Client, SyncClient, TurnwireError, Worker

def in_child(work):
    if not (pid := os.fork()):
        signal.alarm(30)
        try:
            work()
        except TurnwireError as error:
            print(error.reason, flush=True)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0
"""


@pytest.fixture
def client(turnwire_server):
    with SyncClient() as client:
        client.create_session("box")
        client.create_session("bot", agent="agent")
        yield client


@pytest.fixture
def without_grpc_fork_handlers(monkeypatch):
    """They abort some children of a process that has an asyncio channel open."""
    monkeypatch.setenv("GRPC_ENABLE_FORK_SUPPORT", "0")


def run(program):
    command = [sys.executable, "-c", PRELUDE + dedent(program)]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.split()


def test_a_blocking_client_that_is_made_before_a_fork_works_in_every_process(client):
    run("""
        client = SyncClient()
        in_child(lambda: client.tell("box", "first"))
        in_child(lambda: client.tell("box", "second"))
        client.tell("box", "parent")
        client.close()
    """)
    assert [message.text for message in client.peek("box")] == ["first", "second", "parent"]


def test_children_that_send_at_one_instant_are_not_taken_for_repeats(client):
    run("""
        time.time_ns = lambda: 1 << 60
        client = Client()
        for _ in range(2):
            in_child(lambda: asyncio.run(client.request("box", "same")))
    """)
    assert [message.text for message in client.peek("box")] == ["same", "same"]


def test_a_child_is_refused_what_its_parent_is_using_and_the_parent_goes_on(client):
    said = run("""
        client = SyncClient()
        events = client.watch()
        next(events)
        client.tell("box", "before")
        message = next(client.receive("box"))
        for call in (client.sessions, message.ack, events.__next__, events.close, client.close):
            in_child(call)
        message.ack()
        print(next(events).kind, len(client.peek("box")))
        client.close()
    """)
    assert said == ["FORKED"] * 3 + ["message", "0"]


@pytest.mark.usefixtures("without_grpc_fork_handlers")
def test_so_it_is_with_the_async_client(client):
    said = run("""
        client, loop = Client(), asyncio.new_event_loop()
        events = client.watch()
        loop.run_until_complete(client.tell("box", "before"))
        loop.run_until_complete(anext(events))
        tell = lambda: client.tell("box", "child")
        for call in (tell, client.sessions, events.__anext__, events.aclose, client.close):
            in_child(lambda: asyncio.run(call()))
        loop.run_until_complete(client.tell("box", "after"))
        loop.run_until_complete(client.close())
    """)
    assert said == ["FORKED"] * 3
    assert [message.text for message in client.peek("box")] == ["before", "after"]


def test_a_worker_that_is_made_before_a_fork_serves_in_the_child(client):
    request = client.request("bot", "x")
    run("""
        worker = Worker("agent")
        worker.on_turn(lambda turn: "served")

        async def serve():
            async with worker, Client() as client:
                await client.ask("bot", "y")

        in_child(lambda: asyncio.run(serve()))
    """)
    assert client.wait(request, timeout=60).text == "served"


@pytest.mark.usefixtures("without_grpc_fork_handlers")
def test_a_handlers_child_cannot_act_as_the_turn_and_ending_it_spares_the_worker(client):
    request = client.request("bot", "fork")
    client.request("bot", "stop")
    said = run("""
        worker = Worker("agent")

        @worker.on_turn
        def handle(turn):
            if turn.text == "stop":
                return os.kill(os.getpid(), signal.SIGTERM)
            in_child(lambda: turn.blocking(turn.say("from the child")))
            forking = multiprocessing.get_context("fork")
            started = forking.Event()
            child = forking.Process(target=lambda: (started.set(), time.sleep(30)))
            child.start()
            started.wait()
            child.terminate()
            child.join()
            return str(child.exitcode)

        worker.run()
    """)
    assert said == ["FORKED"]
    assert client.wait(request, timeout=60).text == "-15"
