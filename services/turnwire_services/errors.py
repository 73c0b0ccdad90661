"""Failures of the server itself. Their messages are fit to print."""


class StartupError(Exception):
    """The server cannot start. The message gives the cause and the remedy."""


class StoreError(Exception):
    """The store could not read or commit. A failed commit may or may not have happened."""
