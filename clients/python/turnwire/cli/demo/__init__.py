"""`turnwire demo`."""

import asyncio
import os
import shlex
import signal
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from turnwire.cli.arguments import AsJson
from turnwire.cli.demo.claims import Claim, check
from turnwire.cli.demo.processes import Processes
from turnwire.cli.demo.story import play
from turnwire.cli.output import Result, remark, show, write
from turnwire.cli.text import visible
from turnwire.cli.web import open_in_browser, run_until_signal
from turnwire.gateway import require_extra

_PATIENCE_SECONDS = 120
_TERMINATED = 143


def demo(
    as_json: AsJson = False,
    console: Annotated[
        bool,
        typer.Option("--console", help="Instead, show a scripted team in the web console."),
    ] = False,
) -> None:
    """Watch real workers survive a kill -9 of their server.

    It runs in a temporary folder on a free port, and checks its claims against the records.
    """
    # These describe the user's own server, which the demo must never touch.
    for name in [name for name in os.environ if name.startswith("TURNWIRE_")]:
        del os.environ[name]
    if console:
        _show_team(as_json)
        return
    try:
        claims = asyncio.run(_run(as_json))
    except asyncio.CancelledError:
        raise typer.Exit(_TERMINATED) from None
    held = all(claim.true for claim in claims)
    lines = [
        "",
        "From the server's records:",
        *(f"  {'ok   ' if claim.true else 'FALSE'} {claim.text}" for claim in claims),
        *(["", "Nothing was lost, and no extra turn ran."] if held else []),
    ]
    problem = None if held else "a claim of the demo is false"
    show(Result({"ok": held, "claims": claims}, lines, problem), as_json=as_json)


def _show_team(as_json: bool) -> None:
    require_extra("--console")
    from turnwire.cli.demo.team import run_team

    def announce(ready: dict[str, str]) -> None:
        server = f"--address {ready['server']} --data {shlex.quote(ready['data'])}"
        lines = [
            "A scripted team is at work, with no model, until Ctrl-C. Watch it here:",
            f"  {ready['url']}",
            "The link works once. For another:",
            f"  turnwire console {server}",
        ]
        show(Result(ready, map(visible, lines)), as_json=as_json)
        if sys.stdout.isatty() and not as_json:
            open_in_browser(ready["url"], wait=False)

    with tempfile.TemporaryDirectory(prefix="turnwire-demo-") as folder:
        run_until_signal(run_team(Path(folder), announce))


async def _run(as_json: bool) -> list[Claim]:
    task = asyncio.current_task()
    assert task is not None
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    with tempfile.TemporaryDirectory(prefix="turnwire-demo-") as folder:
        processes = Processes(Path(folder))
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                await processes.start_server()
                async with processes.client() as client:
                    run = await play(client, processes, remark if as_json else write)
                    return await check(client, run)
        except TimeoutError:
            raise TimeoutError(
                f"the demo did not finish in {_PATIENCE_SECONDS} seconds\n{processes.log()}"
            ) from None
        finally:
            processes.kill_all()
