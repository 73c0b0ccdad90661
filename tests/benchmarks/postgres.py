"""The mailbox workload on SQLite and on PostgreSQL, and on one node beside three."""

import argparse
import asyncio
import os
import re
import statistics
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import uvloop

from tests.benchmarks.program import ROOT
from tests.benchmarks.run import Run
from tests.benchmarks.traffic import MAILBOXES, TIMEOUT_SECONDS, Traffic, mailbox_throughput
from tests.cluster.nodes import Nodes
from tests.postgres import Postgres

MESSAGES = 90_000
PROJECTS = 3
PAGE = ROOT / "docs/cluster.md"
SQLITE, POSTGRES = "SQLite", "PostgreSQL"
ONE, THREE = "one node, three projects", "three nodes, three projects"


async def measure(run):
    count = run.size(MESSAGES)
    with Postgres() as postgres:
        with run.folder() as folder:
            same = folder.stat().st_dev == postgres.folder.stat().st_dev
            assert same, f"set TMPDIR to a folder on the same disk as {folder}"
        for _ in run.rounds:
            with run.turnwire() as server:
                run.record_throughput(SQLITE, await mailbox_throughput(server, count))
            with run.folder() as folder:
                async with Nodes(folder) as nodes:
                    [node] = await nodes.start(postgres.new_database())
                    run.record_throughput(POSTGRES, await mailbox_throughput(node, count))
                    run.record(ONE, await _projects_rate(nodes, count), "a second")
            with run.folder() as folder:
                async with Nodes(folder) as nodes:
                    await nodes.start(*[postgres.new_database()] * 3)
                    run.record(THREE, await _projects_rate(nodes, count), "a second")


async def _projects_rate(nodes, count):
    """Every client calls the first node, so with three, two thirds of the calls are forwarded."""
    each = count // PROJECTS
    async with asyncio.timeout(TIMEOUT_SECONDS), AsyncExitStack() as stack:
        flows = []
        for number in range(PROJECTS):
            client = await stack.enter_async_context(nodes.all[0].client(project=f"p{number}"))
            flows.append(await Traffic.create(client, MAILBOXES // PROJECTS))
        await nodes.spread(client, nodes.all)
        start = time.perf_counter()
        await asyncio.gather(*(flow.flow(each) for flow in flows))
        seconds = time.perf_counter() - start
    assert all(len(set(f.sent)) == each and set(f.sent) == set(f.acknowledged) for f in flows)
    return each * PROJECTS / seconds


def table(run):
    rate = {name: statistics.median(values) for name, values in run.samples.items()}
    rows = [
        f"| {a} | {rate[a]:,.0f} | {b} | {rate[b]:,.0f} | {rate[a] / rate[b]:.2f} |"
        for a, b in ((POSTGRES, SQLITE), (THREE, ONE))
    ]
    header = [
        "| Set-up | Messages a second | Beside | Messages a second | Ratio |",
        "|---" * 5 + "|",
    ]
    note = f"Medians of {len(run.rounds)} rounds, with every process on {os.cpu_count()} cores."
    return "\n".join([*header, *rows, "", note])


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks.postgres", description=__doc__
    )
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10), metavar="N")
    parser.add_argument("--write-docs", action="store_true", help="put the table in the guide")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder), rounds=options.rounds)
        uvloop.run(measure(run))
    print(f"\n{table(run)}")
    if options.write_docs:
        marked = r"(?s)(?<=<!-- measured -->\n).*(?=<!-- /measured -->)"
        PAGE.write_text(re.sub(marked, f"{table(run)}\n", PAGE.read_text()))


if __name__ == "__main__":
    main()
