"""Throughput at ten times the sessions."""

from tests.benchmarks.traffic import MAILBOXES, mailbox_throughput

MESSAGES = 100_000


async def measure(run):
    count, few = run.size(MESSAGES), run.size(MAILBOXES)
    for _ in run.rounds:
        for figure, mailboxes in ("few", few), ("many", 10 * few):
            with run.turnwire() as server:
                result = await mailbox_throughput(server, count, mailboxes=mailboxes)
            run.record_throughput(figure, result)
