"""Waits on events, never on the clock."""

import asyncio
import os
from contextlib import suppress

PATIENCE = 100


async def until(client, read):
    """Read again after each event until the result is true, and return it."""
    async with asyncio.timeout(PATIENCE), client.watch() as events:
        async for _ in events:
            if result := await read():
                return result


async def question(client):
    return (await until(client, client.confirmations))[0]


async def session_where(client, name, condition):
    async def read():
        session = await client.session(name)
        return condition(session) and session

    return await until(client, read)


async def held_items(client, name):
    async def read():
        return (await client.hold_status(name)).items

    return await until(client, read)


async def output_of(client, to, text):
    """Send a request, and return it with the first output that it causes."""
    async with asyncio.timeout(PATIENCE), client.watch(to) as events:
        await anext(events)
        request = await client.request(to, text)
        async for event in events:
            if event.output:
                return request, event.output.text


async def exit_of(pid):
    loop, ended = asyncio.get_running_loop(), asyncio.Event()
    with suppress(ProcessLookupError), open(os.pidfd_open(pid)) as process:
        loop.add_reader(process, ended.set)
        try:
            await asyncio.wait_for(ended.wait(), PATIENCE)
        finally:
            loop.remove_reader(process)
