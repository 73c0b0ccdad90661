"""Runs git for Turnwire's own ends, with no hook or other program that a repository names."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

SECONDS = 300
_SETTINGS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
# These would lead git to another repository than the one in its folder.
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitFailed(ValueError):
    """It has git's own message."""


async def git(folder: Path, *words: str, env: Mapping[str, str] | None = None) -> str:
    """Its output, without the last line break."""
    inherited = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE}
    try:
        process = await asyncio.create_subprocess_exec(
            *("git", "-C", str(folder), *_SETTINGS, *words),
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        raise GitFailed(f"git cannot be run: {error.strerror}") from None
    try:
        output, complaint = await asyncio.wait_for(process.communicate(), SECONDS)
    except TimeoutError:
        raise GitFailed(f"git {words[0]} took more than {SECONDS} s") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.terminate()  # On this signal git takes back its locks and half-made files.
            await process.wait()
    if process.returncode:
        raise GitFailed(complaint.decode(errors="replace").strip()[-1000:])
    return os.fsdecode(output).removesuffix("\n")


async def git_or_none(
    folder: Path, *words: str, env: Mapping[str, str] | None = None
) -> str | None:
    """For a question to which git says no by failing."""
    try:
        return await git(folder, *words, env=env)
    except GitFailed:
        return None
