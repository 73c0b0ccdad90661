"""The pytest plugin, which installing Turnwire registers."""

from collections.abc import Iterator
from typing import Any

import pytest

from turnwire.testing import LocalServer


@pytest.fixture
def turnwire_settings() -> dict[str, Any]:
    """The settings of `turnwire_server`. Override this fixture to change them."""
    return {}


@pytest.fixture
def turnwire_server(
    turnwire_settings: dict[str, Any], monkeypatch: pytest.MonkeyPatch
) -> Iterator[LocalServer]:
    """A fresh server, which `Client()`, `SyncClient()` and `Worker(agent)` find by themselves."""
    with LocalServer(**turnwire_settings) as server:
        monkeypatch.setenv("TURNWIRE_ADDRESS", server.address)
        monkeypatch.setenv("TURNWIRE_TOKEN", server.token)
        monkeypatch.setenv("TURNWIRE_DATA", str(server.data))
        for name in ("PROJECT", "TLS", "TLS_CA", "TLS_CERT", "TLS_KEY"):
            monkeypatch.delenv(f"TURNWIRE_{name}", raising=False)
        yield server
