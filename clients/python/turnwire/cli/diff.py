"""`turnwire diff`: what a child has changed on its own branch."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from turnwire import Client
from turnwire.bridges.branches import ChangedFile, Changes, changes_of, find_branch
from turnwire.bridges.git import GitFailed
from turnwire.cli.arguments import SessionName
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, counted, record
from turnwire.cli.text import excerpt, visible

LISTED_FILES = 50


@connected
async def diff(
    client: Client,
    session: SessionName,
    stat: Annotated[bool, typer.Option("--stat", help="Only list the files.")] = False,
    as_json: bool = False,
) -> Result | None:
    """Show what a child has changed on its branch, committed or not. Changes nothing."""
    found = await client.session(session)
    folder = Path(found.worktree or "")
    try:
        branch = await find_branch(found, folder)
    except GitFailed as error:
        raise ValueError(f"{found.name} has no branch in {folder.absolute()}: {error}") from None
    if branch is None:
        raise ValueError(
            f"{found.name} has no branch in {folder.absolute()}. A child gets one with its first "
            'turn, if its agent has workspace = "branch", and keeps it until the branch is deleted'
        )
    changes = await changes_of(branch, folder, with_diff=not stat)
    lines = [*summary(changes, most=len(changes.files) if stat else LISTED_FILES)]
    if changes.diff and not (as_json or sys.stdout.isatty()):
        # A file or a pipe gets the exact bytes, so that `git apply` takes them.
        heading = "\n".join(lines).encode(errors="backslashreplace")
        sys.stdout.buffer.write(heading + b"\n\n" + os.fsencode(changes.diff))
        return None
    if changes.diff:
        lines += ["", *(visible(line, keep="\t") for line in changes.diff[:-1].split("\n"))]
    return Result({"session": found.name, **record(changes)}, lines)


def summary(changes: Changes, most: int = LISTED_FILES) -> Iterator[str]:
    files = changes.files
    state = f"{counted(changes.commits, 'commit')}{' (merged)' if changes.merged else ''}"
    yield visible(
        f"Branch {changes.branch}, from {changes.base[:10]}: "
        f"{state}, {counted(len(files), 'file')} changed."
    )
    yield from (visible(f"  {_describe(file)}") for file in files[:most])
    if len(files) > most:
        yield f"  and {len(files) - most} more"
    if changes.checked_out:
        yield visible(f"Its worktree has left that branch. These are on {changes.checked_out}.")
    if not all(file.committed for file in files):
        yield visible(f"A merge takes only what is committed. The rest is in {changes.worktree}")


def _describe(file: ChangedFile) -> str:
    lines = "binary" if file.added is None else f"+{file.added} -{file.removed}"
    return f"{excerpt(file.path, 200)} ({lines}{'' if file.committed else ', not committed'})"
