"""256-byte messages to 100 mailboxes, synced, received and acknowledged."""

import subprocess

from tests.benchmarks.program import ROOT, TOOLS
from tests.benchmarks.traffic import TIMEOUT_SECONDS, drain_throughput, mailbox_throughput

MESSAGES = 100_000
REDIS_DEPTHS = (64, 256, 1024, 4096)
DRAIN_DEPTH = 64
"""For each of the 100 streams, in one read."""


async def measure(run):
    count = run.size(MESSAGES)
    for _ in run.rounds:
        with run.turnwire() as server:
            run.record_throughput("turnwire", await mailbox_throughput(server, count))
        with run.turnwire() as server:
            run.record_throughput("singly", await mailbox_throughput(server, count, singly=True))
        with run.turnwire() as server:
            run.record_throughput("drain", await drain_throughput(server, count))
        if run.peers:
            _measure_typescript(run, count)
            await _measure_peers(run, count)


def _measure_typescript(run, count):
    with run.turnwire() as server:
        command = [TOOLS / "bin/node", ROOT / "clients/typescript/test/traffic.ts", str(count)]
        rate = subprocess.check_output(command, env=server.environment, timeout=TIMEOUT_SECONDS)
    run.record("typescript", float(rate), "a second")


async def _measure_peers(run, count):
    from tests.benchmarks.peers import jetstream, redis_streams

    run.systems["Redis Streams"] = redis_streams.describe()
    for depth in REDIS_DEPTHS:
        with run.folder() as folder:
            result = await redis_streams.throughput(folder, count, depth)
        run.record_throughput(f"redis {depth}", result)
    with run.folder() as folder:
        result = await redis_streams.throughput(folder, count, DRAIN_DEPTH, backlog=True)
    run.record_throughput("drain of redis", result)
    run.systems["NATS JetStream"] = jetstream.describe()
    with run.folder() as folder:
        run.record_throughput("jetstream", await jetstream.throughput(folder, count // 2))
