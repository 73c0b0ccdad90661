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

    async def start_server(self) -> None:
        """Start it on the same data and, after the first time, the same port."""
        flags = ["--data", "data", "--listen", self.address, "--metrics", "", "--json"]
        self.address = await self._start("server", "serve", *flags)

    async def start_worker(self, agent: str) -> None:
        await self._start(agent, agent)

    def pid(self, name: str) -> int:
        return self._started[name].pid

    def kill(self, name: str) -> None:
        with self._started.pop(name) as process:
            process.kill()

    def kill_all(self) -> None:
        for name in list(self._started):
            self.kill(name)

    def log(self) -> str:
        return self._log.read_text(errors="replace")[-2000:].strip()

    async def _start(self, name: str, *arguments: str) -> str:
        """Return the address in the line that it prints when it is ready."""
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
        return str(ready["address"])
