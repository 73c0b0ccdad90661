"""The data folder: one server at a time, the operator's token, and the node's name and address."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

from turnwire_services.access.tokens import new_secret
from turnwire_services.errors import StartupError


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "turnwire.db"
        self._lock: TextIO | None = None

    def lock(self) -> None:
        """The kernel drops the lock when the process dies, so a kill leaves nothing to clean."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = (self.path / "lock").open("a+")
        except OSError as error:
            raise StartupError(f"cannot use {self.path} as the data folder: {error}") from None
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            remedy = "stop that server, or choose another folder with --data"
            message = f"the data folder {self.path} is locked by another server: {remedy}"
            raise StartupError(message) from None
        self._lock = lock

    def unlock(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    @contextmanager
    def announcing(self, address: str) -> Iterator[None]:
        """Tells commands where this folder's server is. They trust the file while it is locked."""
        path, draft = self.path / "server.address", self.path / "server.new"
        with ExitStack() as stack:
            with suppress(OSError):  # A full disk must not keep the server from starting.
                draft.unlink(missing_ok=True)
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                file = stack.enter_context(open(os.open(draft, flags, 0o600), "wb", buffering=0))
                fcntl.flock(file, fcntl.LOCK_EX)
                file.write(f"{address}\n".encode())
                draft.replace(path)
                stack.callback(path.unlink, missing_ok=True)
            yield

    def operator_token(self) -> str:
        """Deleting the file, and restarting, replaces the token."""
        return self._keep("operator.token", new_secret(), "the operator's token")

    def node_name(self) -> str:
        """It stays with the folder, so that a cluster knows a restart for what it is."""
        return self._keep("node.id", secrets.token_hex(6), "the node's id")

    def _keep(self, name: str, fresh: str, what: str) -> str:
        """The text of a private file, which is `fresh` if it had none."""
        path = self.path / name
        try:
            if not path.exists() or not path.read_bytes().strip():
                draft = path.with_suffix(".new")
                flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
                with open(os.open(draft, flags, 0o600), "w") as file:
                    file.write(fresh + "\n")
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
            path.chmod(0o600)
            return path.read_text(encoding="ascii").strip()
        except (OSError, UnicodeDecodeError) as error:
            raise StartupError(f"cannot use {what} in {path}: {error}") from None
