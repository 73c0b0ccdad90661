"""Kills and freezes a server and its workers under load, and checks the ledger.

python -m tests.endurance.kills --rounds 200
"""

import argparse
import asyncio
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from tests.endurance import clerk
from tests.endurance.load import Load
from tests.endurance.readings import logged_errors, until
from tests.processes import ServerProcess

WORKERS = 3
LEASE_SECONDS = 0.5
OPERATIONS_PER_ROUND = 5
# No request may run out of attempts, so that any outcome but `ok` is a loss.
LIMITS = {
    "lease_seconds": LEASE_SECONDS,
    "backoff_seconds": 0.01,
    "max_backoff_seconds": 0.05,
    "attempts": 1000,
    "restart_budget": 100_000,
}


class Fleet:
    """A server, its workers, and what can happen to them."""

    def __init__(self, server, chance):
        self.server, self._chance = server, chance
        self._workers = [self._start_worker() for _ in range(WORKERS)]

    async def kill_server(self):
        await asyncio.to_thread(self.server.restart)

    async def freeze_server(self):
        await self._freeze(self.server.process)

    async def kill_worker(self):
        _kill(self._workers.pop(self._chance.randrange(WORKERS)))
        self._workers.append(self._start_worker())

    async def freeze_worker(self):
        await self._freeze(self._chance.choice(self._workers))

    async def kill_server_and_worker(self):
        self.server.kill()
        await self.kill_worker()
        await asyncio.to_thread(self.server.start)

    def close(self):
        for worker in self._workers:
            _kill(worker)

    async def _freeze(self, process):
        """For less than a lease, or for more."""
        process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(self._chance.uniform(0.4, 2) * LEASE_SECONDS)
        process.send_signal(signal.SIGCONT)

    def _start_worker(self):
        with (self.server.folder / "workers.log").open("ab") as log:
            command = [sys.executable, "-P", clerk.__file__]
            return subprocess.Popen(command, env=self.server.environment, stderr=log)


FAULTS = [
    Fleet.kill_server,
    Fleet.freeze_server,
    Fleet.kill_worker,
    Fleet.freeze_worker,
    Fleet.kill_server_and_worker,
]


def _kill(process):
    process.kill()
    process.wait()


async def _progress(ledger):
    """Returns once more has succeeded, so that every fault lands on a working system."""

    def done():
        return len(ledger.accepted), len(ledger.completed)

    before = done()

    async def has_moved():
        return all(n >= then + OPERATIONS_PER_ROUND for n, then in zip(done(), before, strict=True))

    await until(has_moved)


async def run(folder, faults, chance, report=lambda line: None):
    """One round for each fault. Returns the ledger, and the errors that the server logged."""
    with ServerProcess(folder, **LIMITS) as server:
        fleet = Fleet(server, chance)
        try:
            async with server.client(retry_seconds=120) as client, asyncio.TaskGroup() as tasks:
                load = Load(client, tasks)
                await load.start()
                await _progress(load.ledger)
                for number, fault in enumerate(faults, start=1):
                    await asyncio.sleep(chance.uniform(0, 0.1))
                    await fault(fleet)
                    await _progress(load.ledger)
                    report(f"round {number}: {fault.__name__}")
                await load.finish()
        finally:
            fleet.close()
        return load.ledger, logged_errors(server)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32))
    arguments = parser.parse_args()
    chance, folder = random.Random(arguments.seed), Path(tempfile.mkdtemp(prefix="kills-"))
    faults = chance.choices(FAULTS, k=arguments.rounds)
    print(f"seed {arguments.seed}; if the run fails, {folder} keeps its data and logs", flush=True)
    started = time.monotonic()
    ledger, errors = asyncio.run(run(folder, faults, chance, partial(print, flush=True)))
    print(f"{len(faults)} rounds in {time.monotonic() - started:.0f} s")
    print(f"faults: {_tally(fault.__name__ for fault in faults)}")
    print(f"succeeded: {len(ledger.accepted)} tells, {len(ledger.completed)} requests")
    print(f"confirmations answered: {len(ledger.answers)}")
    print(f"turns that acted: {_tally(turn.state for turn in ledger.turns.values())}")
    found = [*ledger.violations(OPERATIONS_PER_ROUND * len(faults)), *map(str, errors)]
    if found:
        sys.exit("\n".join([f"{len(found)} violations:", *found[:20]]))
    print("nothing lost, nothing doubled, no two owners, no error in the server's log")
    shutil.rmtree(folder)


def _tally(words):
    return ", ".join(f"{count} {word}" for word, count in Counter(words).most_common())


if __name__ == "__main__":
    main()
