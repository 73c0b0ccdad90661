"""A real server for tests: `LocalServer`, and the pytest fixture `turnwire_server`."""

from turnwire.testing._server import LocalServer

__all__ = ["LocalServer"]
