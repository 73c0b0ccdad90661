"""The mailbox workload on Redis Streams: a stream and a consumer group for each mailbox."""

import asyncio
from importlib.metadata import version

from redis.asyncio import Redis

from tests.benchmarks.program import HOST, TOOLS, free_ports, output_of, serving
from tests.benchmarks.traffic import BODY, MAILBOXES, TIMEOUT_SECONDS, Meter

PROGRAM = TOOLS / "bin/redis-server"
STREAMS = [f"box-{number}".encode() for number in range(MAILBOXES)]
GROUP = b"readers"
# The client fills one pipeline while the server syncs the other.
PIPELINES = 2


def describe():
    server = output_of(PROGRAM, "--version").split()[2].removeprefix("v=")
    return {
        "version": f"{server}, redis-py {version('redis')}, hiredis {version('hiredis')}",
        "sync": "`appendfsync always`; no snapshots or log rewrites",
    }


async def throughput(folder, count, depth, *, backlog=False):
    """With `backlog`, everything is sent before the clock starts."""
    [port] = free_ports(1)
    command = [PROGRAM, "--bind", HOST, "--port", port, "--dir", folder, "--save", ""]
    command += ["--appendonly", "yes", "--appendfsync", "always"]
    command += ["--auto-aof-rewrite-percentage", 0]
    # The client is slower with its defaults, RESP3 and a timeout on every read.
    redis = Redis(host=HOST, port=port, protocol=2, socket_timeout=None)
    with serving(command, folder, port) as process:
        async with asyncio.timeout(TIMEOUT_SECONDS), redis:
            for stream in STREAMS:
                await redis.xgroup_create(stream, GROUP, mkstream=True)
            batches = (range(at, min(at + depth, count)) for at in range(0, count, depth))
            if backlog:
                await _send(redis, batches)
            meter = Meter(process.pid)
            senders = [_send(redis, batches) for _ in range(PIPELINES)]
            acknowledged, *_ = await asyncio.gather(_receive(redis, count, depth), *senders)
            result = meter.stop(count)
    assert acknowledged == count
    return result


async def _send(redis, batches):
    for batch in batches:
        pipeline = redis.pipeline(transaction=False)
        for number in batch:
            pipeline.xadd(STREAMS[number % MAILBOXES], {b"body": BODY})
        await pipeline.execute()


async def _receive(redis, count, depth):
    unread = dict.fromkeys(STREAMS, b">")
    acks = []
    while count:
        pipeline = redis.pipeline(transaction=False)
        for stream, entries in await redis.xreadgroup(GROUP, b"one", unread, depth, block=1000):
            assert all(fields[b"body"] == BODY for _, fields in entries)
            pipeline.xack(stream, GROUP, *[id for id, _ in entries])
            count -= len(entries)
        acks.append(asyncio.create_task(pipeline.execute()))
    return sum(map(sum, await asyncio.gather(*acks)))
