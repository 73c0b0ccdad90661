"""Opens and cancels streams of every sort, and fails unless the server's memory stays flat.

python -m tests.endurance.soak --minutes 10
"""

import argparse
import asyncio
import math
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from grpc_health.v1 import health_pb2

from tests.endurance.raw import Raw, informational
from tests.endurance.readings import logged_errors, metric, resident_mib, until
from tests.processes import ServerProcess
from turnwire_api import v1 as pb

CYCLES_PER_SECOND = 8
CYCLES_PER_BACKUP = 16
SAMPLES = 30
MAX_GROWTH_MIB = 2.0
# History is bounded, but at its default size it would still be filling when the run ends.
LIMITS = {"kept_events": 1000, "retention_seconds": 10, "lease_seconds": 4}


def growth_mib(samples):
    """From the second sixth of the run to the last. The first is for warming up."""
    sixth = len(samples) // 6
    return median(samples[-sixth:]) - median(samples[sixth : 2 * sixth])


async def open_streams(raw, number, unanswered):
    """Returns them once the server has begun each. Every id is new, so none can be reused."""
    wait = pb.WaitRequest(message_ids=[unanswered])
    question = pb.SendRequest(to="nobody", kind=pb.KIND_REPLY_REQUIRED, body=pb.Body(text="?"))
    question.deadline.FromSeconds(2)
    waits = [
        raw.call(request)
        for request in (
            wait,
            pb.AskRequest(request=question),
            pb.WaitUntilSettledRequest(name="busy"),
        )
    ]
    streams = [
        raw.call(pb.WatchRequest(session="box")),
        raw.call(pb.WatchRequest()),
        raw.call(pb.WatchRequest(project=f"unfounded-{number}")),
        raw.call(pb.ReceiveRequest(sessions=["box"], receiver_id=f"alone-{number}")),
        raw.call(pb.AttachRequest(agent=f"idle-{number}", worker_id=f"alone-{number}")),
        raw.health.Watch(health_pb2.HealthCheckRequest()),
        exchange := raw.exchange(),
    ]
    if number % CYCLES_PER_BACKUP == 0:
        streams.append(raw.call(pb.BackupRequest()))
    mail = informational("box", "x" * 3000)
    mail.ttl.FromSeconds(5)
    calls = [
        pb.Call(id=1, wait=wait),
        pb.Call(id=2, receive=pb.ReceiveRequest(sessions=["box"], receiver_id=f"in-{number}")),
        pb.Call(id=3, attach=pb.AttachRequest(agent="idle", worker_id=f"in-{number}")),
        pb.Call(id=4, send=mail),
    ]
    await exchange.write(pb.ExchangeRequest(calls=calls))
    await asyncio.gather(*(stream.read() for stream in streams))
    assert not waits[0].done(), await waits[0]
    return waits + streams


async def soak(server, seconds, report):
    """Returns the samples of resident memory, and how many streams and waits were cancelled."""
    samples, cancelled = [], 0
    # Samples are spaced by work, not time: a busy machine takes longer, and warms up as fully.
    cycles_per_sample = math.ceil(seconds * CYCLES_PER_SECOND / SAMPLES)
    async with server.client() as client, Raw(server) as lasting:
        await client.create_session("box")
        await client.create_session("nobody")
        await client.create_session("busy", agent="absent")
        unanswered = (await client.request("busy", "for ever")).id
        started = time.monotonic()
        for number in range(SAMPLES * cycles_per_sample):
            pace = asyncio.create_task(asyncio.sleep(1 / CYCLES_PER_SECOND))
            async with asyncio.timeout(60):
                if number % 2:
                    calls = await open_streams(lasting, number, unanswered)
                    for call in calls:
                        call.cancel()
                else:
                    async with Raw(server) as dropped:
                        calls = await open_streams(dropped, number, unanswered)
            cancelled += len(calls)
            if (number + 1) % cycles_per_sample == 0:
                samples.append(resident_mib(server))
                elapsed = time.monotonic() - started
                report(f"{elapsed:6.0f} s {cancelled:8} cancelled {samples[-1]:7.1f} MiB")
            await pace

    async def all_detached():
        return await metric(server, "workers") == 0

    await until(all_detached)
    return samples, cancelled


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=10)
    seconds = parser.parse_args().minutes * 60
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder), **LIMITS) as server:
        samples, cancelled = asyncio.run(soak(server, seconds, lambda s: print(s, flush=True)))
        errors = logged_errors(server)
    growth = growth_mib(samples)
    print(f"{cancelled} streams and waits cancelled; memory changed by {growth:+.1f} MiB")
    if errors:
        sys.exit(f"the server logged {len(errors)} errors; the first: {errors[0]}")
    if growth > MAX_GROWTH_MIB:
        sys.exit(f"memory is not flat: it may grow by {MAX_GROWTH_MIB} MiB at most")


if __name__ == "__main__":
    main()
