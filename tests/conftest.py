import os

import pytest


@pytest.fixture(autouse=True)
def no_real_server(monkeypatch, tmp_path_factory):
    """No test may find the developer's own server or token."""
    for name in [name for name in os.environ if name.startswith("TURNWIRE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / "share"))
