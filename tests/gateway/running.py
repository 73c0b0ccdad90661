"""A real gateway process, which a test can kill and restart on the same port."""

import json
import subprocess
import sys

import httpx2

TURNWIRE = [sys.executable, "-m", "turnwire.cli"]


class GatewayProcess:
    def __init__(self, server, *, config="", flags=(), env=()):
        self.server, self.config, self.flags, self.env = server, config, list(flags), dict(env)
        self.log = server.folder / "gateway.log"
        self.address = "127.0.0.1:0"

    @property
    def environment(self):
        return self.server.environment | {"TURNWIRE_DATA": str(self.server.data)} | self.env

    def start(self):
        config = self.server.folder / "gateway.toml"
        config.write_text(self.config)
        command = [*TURNWIRE, "gateway", "--json", "--listen", self.address, "--config", config]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, *self.flags], stdout=subprocess.PIPE, stderr=log, env=self.environment
            )
        with self.process.stdout:
            ready = json.loads(self.process.stdout.readline() or "{}")
        if "address" not in ready:
            self.kill()
            raise AssertionError(f"the gateway did not start:\n{self.log.read_text()}")
        self.address, self.url = ready["address"], ready["url"]
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        return self.start()

    def http(self, token=None, **options):
        """Calls as the operator, unless given another token or an empty one."""
        token = self.server.token if token is None else token
        headers = {"authorization": f"Bearer {token}"} if token else {}
        return httpx2.AsyncClient(
            base_url=self.url, headers=headers, trust_env=False, timeout=30, **options
        )

    def command(self, *arguments, **env):
        """Runs `turnwire ARGUMENTS --json` to its end, and gives what it printed."""
        ran = subprocess.run(
            [*TURNWIRE, *arguments, "--json"],
            env=self.environment | env,
            capture_output=True,
            timeout=60,
        )
        return json.loads(ran.stdout)

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()


async def events_of(response):
    """Parses server-sent events."""
    event = {}
    async for line in response.aiter_lines():
        name, _, value = line.partition(": ")
        if name in ("id", "event", "data"):
            event[name] = json.loads(value) if name == "data" else value
        elif not line and event:
            yield event
            event = {}


def envelope(message):
    """A request to a Connect stream."""
    data = json.dumps(message).encode()
    return b"\0" + len(data).to_bytes(4, "big") + data


async def frames_of(response):
    """Parses a Connect stream in JSON. The last frame is the stream's status."""
    unread = b""
    async for chunk in response.aiter_bytes():
        unread += chunk
        while len(unread) >= 5 and len(unread) >= (end := 5 + int.from_bytes(unread[1:5], "big")):
            yield json.loads(unread[5:end])
            unread = unread[end:]
