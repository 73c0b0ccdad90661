"""Starts and kills the demo's server and workers."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from turnwire import Client, TurnwireError

PROJECT = "demo"


class Processes:
    def __init__(self, folder: Path) -> None:
        self.address = "127.0.0.1:0"
        self._folder = folder
        self._log = folder / "log"
        self._started: dict[str, subprocess.Popen[bytes]] = {}

    def client(self) -> Client:
        return Client(self.address, data=self._folder / "data", project=PROJECT)

    async def start_server(self) -> int:
        """Start it on the same data and, after the first time, the same port. Return its pid."""
        flags = ["--data", "data", "--listen", self.address, "--metrics", "", "--json"]
        pid, ready = await self._start("server", "serve", *flags)
        self.address = ready["address"]
        return pid

    async def start_worker(self, agent: str) -> int:
        return (await self._start(agent, agent))[0]

    def kill(self, name: str) -> None:
        with self._started.pop(name) as process:
            process.kill()

    def kill_all(self) -> None:
        for name in list(self._started):
            self.kill(name)

    def log(self) -> str:
        return self._log.read_text(errors="replace")[-2000:].strip()

    async def _start(self, name: str, *arguments: str) -> tuple[int, dict[str, str]]:
        with self._log.open("ab") as log:
            process = self._started[name] = subprocess.Popen(
                [sys.executable, "-m", "turnwire.cli.demo.roles", *arguments],
                cwd=self._folder,
                env={**os.environ, "TURNWIRE_ADDRESS": self.address, "TURNWIRE_DATA": "data"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for the demo, which then ends the others.
            )
        assert process.stdout is not None
        ready = json.loads(await asyncio.to_thread(process.stdout.readline) or "{}")
        if "address" not in ready:
            raise TurnwireError("STARTUP_FAILED", f"the {name} did not start\n{self.log()}")
        return process.pid, ready
