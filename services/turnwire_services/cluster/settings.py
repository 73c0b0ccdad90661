"""What a node needs of its settings, and the name that it goes by."""

import secrets
from pathlib import Path

from turnwire_services.errors import StartupError
from turnwire_services.settings import Settings, split_address

_MAX_NAME_CHARS = 256  # Two addresses and a task must fit in one entry of an index.


def check_settings(settings: Settings) -> None:
    if settings.limits.name_chars > _MAX_NAME_CHARS:
        raise StartupError(f"name_chars can be at most {_MAX_NAME_CHARS} on PostgreSQL")
    if split_address(settings.advertise or settings.listen)[0] in ("0.0.0.0", "::"):
        raise StartupError("other nodes need an address for this one: give --advertise HOST:PORT")


def node_name(data: Path) -> str:
    """It stays with the data folder, so that a restart is known for what it is."""
    path = data / "node.id"
    try:
        if not path.exists() or not path.read_bytes().strip():
            path.write_text(secrets.token_hex(6) + "\n")
        return path.read_text(encoding="ascii").strip()
    except (OSError, UnicodeDecodeError) as error:
        raise StartupError(f"cannot use the node's id in {path}: {error}") from None
