"""A web handler leaves its loop in every way but the tidy one."""

import asyncio
import gc
import inspect

import pytest

from turnwire import Client, SyncClient

FEEDS = {
    "watch": lambda client: client.watch(),
    "receive": lambda client: client.receive("box"),
    "receive_batches": lambda client: client.receive_batches("box"),
}


@pytest.fixture
async def complaints():
    found = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: found.append(context))
    return found


@pytest.mark.parametrize("open_feed", FEEDS.values(), ids=FEEDS)
async def test_a_feed_that_only_the_collector_frees_closes_cleanly(client, complaints, open_feed):
    await client.tell("box", "x")

    async def handler():
        request = {"feed": open_feed(client)}
        request["self"] = request  # A framework's request object is part of a cycle.
        async for _ in request["feed"]:
            return

    await handler()
    await client.sessions()
    gc.collect()
    await client.sessions()
    gc.collect()
    assert complaints == []


async def test_a_cancelled_handler_stops_receiving_though_its_traceback_is_kept(client):
    taken, kept = asyncio.Event(), []

    async def handler():
        try:
            async for message in client.receive("box"):
                await message.ack()
                taken.set()
        except asyncio.CancelledError as error:
            kept.append(error)

    await client.tell("box", "first")
    task = asyncio.create_task(handler())
    await taken.wait()
    task.cancel()
    await task
    await client.sessions()
    await client.tell("box", "second")
    async with asyncio.timeout(30), client.receive("box") as mail:
        assert (await anext(mail)).text == "second"


def test_closing_leaves_no_task_on_a_loop_that_serves_one_request(turnwire_server):
    async def handler():
        async with Client() as client:
            await client.tail("box", lambda event: None)
            await client.every("box", 60, print)
            async for _ in client.watch():
                break
        left = asyncio.all_tasks() - {asyncio.current_task()}
        # gRPC's compiled tasks end by themselves, once its thread has reported their cancelling.
        if compiled := {task for task in left if not inspect.iscoroutine(task.get_coro())}:
            left -= (await asyncio.wait(compiled, timeout=10))[0]
        return left

    with SyncClient() as client:
        client.create_session("box")
    assert asyncio.run(handler()) == set()
