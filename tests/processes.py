"""A real server process, which a test can kill, freeze and restart on the same port."""

import json
import os
import signal
import subprocess
import sys
import time

from turnwire import Client, SyncClient, Worker

START_SECONDS = 60


class ServerProcess:
    """Keywords are limits. `config` is more TOML, and `flags` are more flags of `serve`."""

    def __init__(self, folder, *, store=None, config="", flags=(), wrapper=(), **limits):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.data, self.log = folder, folder / "data", folder / "server.log"
        self.store, self.config, self.flags, self.limits = store, config, list(flags), limits
        self.wrapper = list(wrapper)
        self.address = self.metrics_address = "127.0.0.1:0"
        self.process = None

    def start(self):
        config = self.folder / "turnwire.toml"
        limits = "".join(f"{name} = {json.dumps(value)}\n" for name, value in self.limits.items())
        config.write_text(f"[limits]\n{limits}\n{self.config}")
        command = [*self.wrapper, sys.executable, "-m", "turnwire.cli", "serve", *self.flags]
        command += ["--config", config, "--data", self.data]
        command += ["--listen", self.address, "--metrics", self.metrics_address]
        command += ["--store", self.store] if self.store else []
        with self.log.open("ab") as log:
            offset = log.tell()
            self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        serving = self._wait_for_event("serving", offset)
        self.address, self.metrics_address = serving["address"], serving["metrics"]
        self.token = (self.data / "operator.token").read_text().strip()
        return self

    def stop(self):
        """Stops it gracefully, and returns its exit status."""
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        return self.process.wait(START_SECONDS)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self, *, graceful=False):
        self.stop() if graceful else self.kill()
        return self.start()

    def events(self, offset=0):
        lines = self.log.read_bytes()[offset:].split(b"\n")[:-1]
        return [json.loads(line) for line in lines if line.startswith(b"{")]

    @property
    def environment(self):
        """For a child process that is to call this server."""
        own = {
            name: value for name, value in os.environ.items() if not name.startswith("TURNWIRE_")
        }
        return own | {"TURNWIRE_ADDRESS": self.address, "TURNWIRE_TOKEN": self.token}

    def client(self, **options):
        return Client(self.address, **{"token": self.token, **options})

    def sync_client(self, **options):
        return SyncClient(self.address, **{"token": self.token, **options})

    def worker(self, agent, **options):
        return Worker(agent, self.address, **{"token": self.token, **options})

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.kill()

    def _wait_for_event(self, name, offset):
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline and self.process.poll() is None:
            for event in self.events(offset):
                if event["event"] == name:
                    return event
            time.sleep(0.02)
        self.kill()
        raise AssertionError(f"the server did not start:\n{self.log.read_text()[offset:]}")
