"""`turnwire up` as a real process, in a folder of its own."""

import asyncio
import re
import sys
from contextlib import suppress
from pathlib import Path

from turnwire import Client, SyncClient

TURNWIRE = [sys.executable, "-m", "turnwire.cli"]
SCRIPTED_AGENT = [sys.executable, "-S", str(Path(__file__).with_name("scripted_agent.py"))]


class Team:
    def __init__(self, folder, env):
        self.folder = folder / "work"
        self.folder.mkdir()
        self._data = folder / "data"
        self.env = env
        self._console = {}
        self.process = self.client = None

    def configure(self, agents):
        server = f'listen = "127.0.0.1:0"\nmetrics = ""\ndata = "{self._data}"'
        limits = "lease_seconds = 5"
        text = f"[server]\n{server}\n[limits]\n{limits}\n{agents}"
        (self.folder / "turnwire.toml").write_text(text)

    async def up(self, agents=None, flags=(), **pipes):
        if agents:
            self.configure(agents)
        self.process = await self._start("up", *flags, **pipes)
        greeting = (await self.process.stdout.readline()).decode()
        address = re.search(r"turnwire is up on (\S+)", greeting)[1]
        self._console = {"TURNWIRE_ADDRESS": address, "TURNWIRE_DATA": str(self._data)}
        self._token = (self._data / "operator.token").read_text()
        self.client = Client(address, token=self._token)
        return self.client

    async def join(self, address, token):
        self._console = {"TURNWIRE_ADDRESS": address, "TURNWIRE_TOKEN": token}
        self.process = await self._start("up", "--no-server")
        assert address.encode() in await self.process.stdout.readline()

    def sync_client(self):
        return SyncClient(self._console["TURNWIRE_ADDRESS"], token=self._token)

    async def down(self):
        if self.client:
            await self.client.close()
        if self.process and self.process.returncode is None:
            self.process.terminate()
            assert await self.process.wait() == 0

    async def command(self, *words, status=0):
        """Run a command as from another console."""
        process = await self._start(*words, stderr=asyncio.subprocess.STDOUT)
        output = (await process.communicate())[0].decode()
        assert process.returncode == status, output
        return output

    def agent_processes(self):
        """The only running agent, and then what it has started."""
        lines = self.descendants().items()
        (keeper,) = (pid for pid, line in lines if re.search("keeper.py(?!.*turnwire.cli)", line))
        return list(self.descendants(keeper))

    def running(self, command_line):
        return [pid for pid, line in self.descendants().items() if line == command_line]

    def descendants(self, root=None):
        """The command line of every process under `up`, by its id, parents first."""
        found, parents = {}, [root or self.process.pid]
        for parent in parents:
            with suppress(FileNotFoundError, ProcessLookupError):  # It has just ended.
                found[parent] = Path(f"/proc/{parent}/cmdline").read_text().replace("\0", " ")
                for children in Path(f"/proc/{parent}/task").glob("*/children"):
                    parents += map(int, children.read_text().split())
        del found[parents[0]]
        return found

    async def _start(self, *words, **pipes):
        return await asyncio.create_subprocess_exec(
            *TURNWIRE,
            *words,
            cwd=self.folder,
            env={
                **self.env,
                **({} if words[0] == "up" and "--no-server" not in words else self._console),
            },
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            **pipes,
        )
