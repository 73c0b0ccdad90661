"""What can be seen of a server process from outside."""

import asyncio
import contextlib
import sqlite3
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from turnwire_services.store.sqlite_journal import Journal

MIB = 1 << 20
PATIENCE_SECONDS = 60


def resident_mib(server, *, peak=False):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) / 1024


async def metric(server, name, **labels):
    """The sum of the series that have these labels."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def scrape():
        with direct.open(f"http://{server.metrics_address}/metrics") as response:
            return response.read().decode()

    families = text_string_to_metric_families(await asyncio.to_thread(scrape))
    values = [
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"turnwire_{name}" and labels.items() <= sample.labels.items()
    ]
    assert values, f"there is no metric {name} with {labels}"
    return sum(values)


def query(database, sql):
    """Asks a copy of the database, with its journal folded."""
    with (
        contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as stored,
        contextlib.closing(sqlite3.connect(":memory:")) as copy,
    ):
        stored.backup(copy)
        Journal(copy).fold()
        return copy.execute(sql).fetchall()


def logged_errors(server):
    return [event for event in server.events() if event["level"] == "error"]


async def until(condition):
    """Polls what has no event to wait for. Returns the first true result."""
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (result := await condition()):
            await asyncio.sleep(0.05)
    return result
