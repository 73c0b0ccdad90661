"""Servers that are linked to each other."""

import json
from contextlib import ExitStack, contextmanager

from tests.compatibility.release import ReleasedServer
from tests.processes import ServerProcess
from turnwire.testing import LocalServer


class InProcess(ServerProcess):
    """For tests that kill nothing: it starts in a fraction of a process's time."""

    running = None

    def start(self):
        config = self.folder / "turnwire.toml"
        config.write_text(self.config)
        settings = {"config": config, "data": self.data, "listen": self.address, **self.limits}
        self.running = LocalServer(store=self.store, **settings).__enter__()
        self.address, self.token = self.running.address, self.running.token
        return self

    def stop(self):
        running, self.running = self.running, None
        if running:
            running.__exit__()

    kill = stop


def table(name, **keys):
    lines = (f"{key} = {json.dumps(value, default=str)}\n" for key, value in keys.items())
    return f"[{name}]\n{''.join(lines)}"


def introduce(servers, projects=()):
    """Gives each stopped server a port, and returns the `[links]` keys that each has for each."""
    links = {name: {} for name in servers}
    for name, server in servers.items():
        is_old = isinstance(server, ReleasedServer)  # It cannot open what today's code stores.
        early = server if is_old else LocalServer(data=server.data, store=server.store)
        with early, early.sync_client() as own:
            server.address = early.address
            for other in servers.keys() - {name}:
                secret = own.create_token(f"from-{other}", link=other, projects=projects).secret
                links[other][name] = {"address": early.address, "token": secret}
    return links


@contextmanager
def running(servers, links):
    with ExitStack() as stack:
        for name, server in servers.items():
            server.links = links[name]
            server.config += "".join(
                table(f"links.{to}", **keys) for to, keys in links[name].items()
            )
            stack.enter_context(server)
        yield list(servers.values())


def linked(folder, names, sort=InProcess):
    servers = {name: sort(folder / name, lease_seconds=100) for name in names}
    return running(servers, introduce(servers))
