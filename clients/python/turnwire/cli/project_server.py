"""Finds the server of the project that a command is run in, from its turnwire.toml.

The file is not trusted with the operator's token: it may have come with a clone, or an agent may
have edited it. So an address counts only if the data folder's running server has written it there.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from turnwire._wire.endpoint import DEFAULT_ADDRESS
from turnwire.bridges.branches import WORKTREES
from turnwire.cli.config_file import read_tables
from turnwire.cli.output import remark
from turnwire.cli.text import visible

FILE_NAME = "turnwire.toml"


def find_server(
    address: str | None, data: Path | None, *, quiet: bool = False
) -> tuple[str | None, Path | None]:
    """Given a command's flags, the address and data folder to use. None leaves the default."""
    given_address = address or os.environ.get("TURNWIRE_ADDRESS")
    given_data = data or os.environ.get("TURNWIRE_DATA")
    if (given_address and given_data) or not (path := next(config_files(), None)):
        return address, data
    try:
        listen, named_data = _server_table(path)
        folder = Path(os.path.expanduser(given_data)) if given_data else named_data
    except (ValueError, RuntimeError) as error:
        problem = f"cannot be read ({str(error).removeprefix(f'{path} ')})"
    else:
        running = running_address(folder or platformdirs.user_data_path("turnwire"))
        if given_address:
            return address, folder if running and given_address == reachable(running) else data
        if running and _agrees(listen, running):
            return reachable(running), folder
        if listen == DEFAULT_ADDRESS and named_data is None:
            return address, data
        problem = "names a server that is not running, or not as that file says"
    if not (quiet or given_address):
        remark(visible(f"note: {path} {problem}, so {DEFAULT_ADDRESS} is tried"))
    return address, data


def config_files() -> Iterator[Path]:
    """This user's config files in the current folder and above it, nearest first."""
    try:
        here = Path.cwd()
    except OSError:
        return
    folders = [here, *here.parents]
    # A child's worktree has a copy of the file, whose relative paths lead nowhere.
    copies = [at for at, folder in enumerate(folders) if folder.parts[-2:] == WORKTREES.parts]
    for folder in folders[max(copies, default=0) :]:
        with suppress(OSError):
            path = folder / FILE_NAME
            if path.is_file() and (folder == here or path.stat().st_uid == os.getuid()):
                yield path


def running_address(data: Path) -> str | None:
    """A server locks this file while it runs, so what a killed one has left is ignored."""
    flags = os.O_RDONLY | os.O_NONBLOCK
    with suppress(OSError, ValueError), open(os.open(data / "server.address", flags)) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            if os.fstat(file.fileno()).st_uid == os.getuid():
                return file.read(1024).strip() or None
    return None


def reachable(address: str) -> str:
    """A server that listens on every address is reached on loopback."""
    host, _, port = address.rpartition(":")
    return f"{ {'0.0.0.0': '127.0.0.1', '[::]': '[::1]'}.get(host, host) }:{port}"


def _server_table(path: Path) -> tuple[str, Path | None]:
    table = read_tables(path).get("server", {})
    if not isinstance(table, dict):
        raise ValueError("server is not a table")
    listen, data = table.get("listen", DEFAULT_ADDRESS), table.get("data")
    if not (isinstance(listen, str) and isinstance(data, str | None)):
        raise ValueError("server.listen and server.data are text")
    return listen, None if data is None else path.parent / Path(data).expanduser()


def _agrees(listen: str, running: str) -> bool:
    host, _, port = listen.rpartition(":")
    return running == listen or (port == "0" and running.rpartition(":")[0] == host)
