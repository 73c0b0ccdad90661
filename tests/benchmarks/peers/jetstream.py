"""The mailbox workload on NATS JetStream: one stream, and a subject for each mailbox."""

import asyncio
from importlib.metadata import version

import nats
from nats.js.api import ConsumerConfig, RetentionPolicy, StorageType

from tests.benchmarks.program import HOST, TOOLS, free_ports, output_of, serving
from tests.benchmarks.traffic import BODY, MAILBOXES, SENDERS, TIMEOUT_SECONDS, Meter

PROGRAM = TOOLS / "bin/nats-server"
BATCH = 1024


def describe():
    server = output_of(PROGRAM, "--version").rpartition(" v")[2]
    return {
        "version": f"{server}, nats-py {version('nats-py')}",
        "sync": "**none before an acknowledgement**: file storage, synced in the background",
    }


async def throughput(folder, count):
    [port] = free_ports(1)
    command = [PROGRAM, "--addr", HOST, "--port", port, "--jetstream", "--store_dir", folder]
    with serving(command, folder, port) as process:
        async with asyncio.timeout(TIMEOUT_SECONDS), await nats.connect(f"{HOST}:{port}") as client:
            streams = client.jetstream(timeout=TIMEOUT_SECONDS)
            await streams.add_stream(
                name="mail",
                subjects=["box.*"],
                storage=StorageType.FILE,
                retention=RetentionPolicy.LIMITS,
            )
            config = ConsumerConfig(max_ack_pending=-1)
            consumer = await streams.pull_subscribe("box.*", "reader", config=config)
            numbers = iter(range(count))
            meter = Meter(process.pid)
            senders = [_send(streams, numbers) for _ in range(SENDERS)]
            await asyncio.gather(_receive(consumer, count), *senders)
            while (info := await consumer.consumer_info()).num_ack_pending:
                await asyncio.sleep(0.001)
            result = meter.stop(count)
    assert info.ack_floor.stream_seq == count
    return result


async def _send(streams, numbers):
    for number in numbers:
        await streams.publish(f"box.{number % MAILBOXES}", BODY)


async def _receive(consumer, count):
    while count:
        for message in await consumer.fetch(min(BATCH, count), timeout=TIMEOUT_SECONDS):
            assert message.data == BODY
            await message.ack()
            count -= 1
