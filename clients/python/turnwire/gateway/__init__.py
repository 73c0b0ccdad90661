"""The HTTP gateway: Connect, event streams, the console's files, webhooks and A2A.

It is an ordinary client of the public API, in a process of its own, and stores nothing. A call goes
to the server with its caller's own token, so the server decides who may do what. `app.py` lists the
routes, `guard.py` is what every request passes first, and `server.py` runs it all.

This module, `config.py` and `registry.py` import nothing of the `web` extra.
"""

from importlib.util import find_spec

_EXTRA = ("connectrpc", "httpx2", "standardwebhooks", "starlette", "uvicorn")


def is_installed() -> bool:
    return all(map(find_spec, _EXTRA))


def require_extra(user: str = "this command") -> None:
    if not is_installed():
        raise ValueError(
            f'{user} needs the `web` extra: in your clone of Turnwire, run: pip install ".[web]"'
        )


def require_a2a_extra(user: str) -> None:
    if not (find_spec("a2a") and find_spec("sse_starlette") and is_installed()):
        raise ValueError(
            f'{user} needs the `a2a` extra: in your clone of Turnwire, run: pip install ".[a2a]"'
        )
