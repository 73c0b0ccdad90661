"""`turnwire demo`."""

import asyncio
import os
import signal
import tempfile
from pathlib import Path

import typer

from turnwire.cli.arguments import AsJson
from turnwire.cli.demo.claims import Claim, check
from turnwire.cli.demo.processes import Processes
from turnwire.cli.demo.story import play
from turnwire.cli.output import Result, remark, show, write

_PATIENCE_SECONDS = 120
_TERMINATED = 143


def demo(as_json: AsJson = False) -> None:
    """Watch real workers survive a kill -9 of their server.

    It runs in a temporary folder on a free port, and checks its claims against the records.
    """
    # These describe the user's own server, which the demo must never touch.
    for name in [name for name in os.environ if name.startswith("TURNWIRE_")]:
        del os.environ[name]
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
