"""What a node needs of its settings."""

from turnwire_services.errors import StartupError
from turnwire_services.settings import Settings, split_address

_MAX_NAME_CHARS = 256  # Two addresses and a task must fit in one entry of an index.


def check_settings(settings: Settings) -> None:
    if settings.limits.name_chars > _MAX_NAME_CHARS:
        raise StartupError(f"name_chars can be at most {_MAX_NAME_CHARS} on PostgreSQL")
    if split_address(settings.advertise or settings.listen)[0] in ("0.0.0.0", "::"):
        raise StartupError("other nodes need an address for this one: give --advertise HOST:PORT")
