"""Looking back: transcripts, usage, saved state, past requests and answered confirmations."""

import os
import sys
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from enum import StrEnum, auto
from typing import Annotated

import typer

from turnwire import Client, Confirmation, Entry, Outcome
from turnwire.cli.arguments import (
    Limit,
    Project,
    SessionName,
    Since,
    Tree,
    at_most_one,
    name_option,
)
from turnwire.cli.confirmations import describe
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell, gaps, remark, table, to_json, write
from turnwire.cli.story import Story, describe_usage, dollars
from turnwire.cli.text import excerpt, prose, quoted, visible

WithTree = Annotated[bool, typer.Option("--tree", help="Its descendants in its project too.")]


class Ending(StrEnum):
    OPEN = auto()
    OK = auto()
    FAILED = auto()
    CANCELLED = auto()
    TIMED_OUT = auto()


@connected
async def log(
    client: Client,
    session: SessionName,
    tree: WithTree = False,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as entries come.")] = False,
    last: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Begin with the latest N entries.")
    ] = None,
    after: Annotated[str | None, name_option("POSITION", "Only entries after this one.")] = None,
    before: Annotated[str | None, name_option("POSITION", "Only entries before this one.")] = None,
    limit: Limit = None,
    full: Annotated[
        bool, typer.Option("--full", help="Unfold tools' input and output, and long diffs.")
    ] = False,
    as_json: bool = False,
) -> None:
    """Show what a session was asked, said, ran and spent. Changes nothing.

    With --json it prints one entry a line.
    """
    at_most_one({"--follow": follow, "--before": before})
    story = Story(full=full, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    shown = 0
    try:
        entries = _entries(client, session, tree, follow, last, after, before)
        async with aclosing(entries):
            async for entry in entries:
                write(to_json(entry) + "\n" if as_json else story.tell(entry), end="")
                if (shown := shown + 1) == limit:
                    return
    finally:
        write(story.finish(), end="")
    if as_json:
        return
    if not shown:
        write("no entries")
    elif not (last or after or before):
        spent = await client.usage(session, tree=tree)
        if spent.by_session:
            write(f"in all: {describe_usage(spent)}")


async def _entries(
    client: Client,
    session: str,
    tree: bool,
    follow: bool,
    last: int | None,
    after: str | None,
    before: str | None,
) -> AsyncGenerator[Entry]:
    if before and not (after or last):
        # Given `before` alone, a read would go back from there. A log begins at the beginning.
        first = await client.transcript(session, tree=tree, limit=1)
        if not await client.transcript(session, tree=tree, before=before, limit=1):
            return
        yield first[0]
        after = first[0].position
    page = await client.transcript(session, tree=tree, after=after, before=before, last=last)
    for line in gaps(page.errors):
        remark(line)
    while page:
        for entry in page:
            yield entry
        after = page[-1].position
        if last or not page.more:
            break
        page = await client.transcript(session, tree=tree, after=after, before=before)
    if follow:
        async with client.follow(session, tree=tree, after=after) as entries:
            async for entry in entries:
                yield entry


@connected
async def usage(client: Client, session: SessionName, tree: WithTree = False) -> Result:
    """Sum the tokens and cost that a session has recorded. Changes nothing."""
    total = await client.usage(session, tree=tree)
    rows = [*total.by_session.items(), *([("total", total)] if len(total.by_session) > 1 else [])]
    lines = table(
        ["session", "input", "output", "cache read", "cache write", "cost"],
        (
            [
                name,
                u.input_tokens,
                u.output_tokens,
                u.cache_read_tokens,
                u.cache_write_tokens,
                dollars(u.cost),
            ]
            for name, u in rows
        ),
        empty="no usage has been recorded",
    )
    return Result(total, lines + gaps(total.errors))


@connected
async def state(client: Client, name: SessionName) -> Result:
    """Print a session's saved state. Changes nothing."""
    saved = await client.state(name)
    if saved == b"":
        return Result({"state": None}, ["no saved state"])
    return Result({"state": saved}, [prose(saved) if isinstance(saved, str) else to_json(saved)])


@connected
async def requests(
    client: Client,
    session: Annotated[str | None, name_option("SESSION", "Only those sent to it.")] = None,
    sender: Annotated[
        str | None, name_option("NAME", "Only from this session or @TOKEN.", "--sender", "--from")
    ] = None,
    outcome: Annotated[
        Ending | None, typer.Option(help="Only those that ended so, or are open.")
    ] = None,
    since: Since = None,
    project: Project = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="At most the latest N.")] = 100,
    page_token: Annotated[str | None, name_option("TOKEN", "Go on to earlier ones.")] = None,
) -> Result:
    """List requests, open and ended. Changes nothing."""
    at_most_one({"--session": session, "--project": project})
    found = await client.requests(
        session=session,
        sender=sender,
        outcome="open" if outcome == Ending.OPEN else Outcome(outcome) if outcome else None,
        since=since,
        project=project,
        newest_first=True,
        limit=limit,
        page_token=page_token,
    )
    found.reverse()
    lines = table(
        ["id", "sent", "from", "to", "outcome", "request"],
        (
            [
                r.id,
                r.enqueued_at,
                r.sender,
                r.to,
                r.outcome or f"open ({r.state})",
                "(erased)" if r.erased else excerpt(r.text),
            ]
            for r in found
        ),
        empty="no requests",
    )
    if more := found.next_page_token:
        lines.append(visible(f"earlier: --page-token {more}"))
    listing = {
        "requests": found,
        "next_page_token": more,
        "complete": found.complete and not more,
        "errors": found.errors,
    }
    return Result(listing, lines + gaps(found.errors))


@connected
async def approvals(
    client: Client, session: Tree = None, project: Project = None, since: Since = None
) -> Result:
    """List the confirmations that have ended, with who answered and when. Changes nothing."""
    at_most_one({"SESSION": session, "--project": project})
    found = await client.confirmations(session, project=project, settled=True, since=since)
    lines = [line for each in found for line in [*describe(each), *_answer(each), ""]][:-1]
    return Result(
        {"confirmations": found, "complete": found.complete, "errors": found.errors},
        (lines or ["no confirmations have ended"]) + gaps(found.errors),
    )


def _answer(ended: Confirmation) -> Iterator[str]:
    words = [
        f"  {ended.outcome} at {cell(ended.answered_at)}",
        ended.answered_by and f"by {ended.answered_by}",
        ended.on_behalf_of and f"for {ended.on_behalf_of}",
        ended.option and f"with the option {ended.option}",
    ]
    yield visible(" ".join(filter(None, words)))
    if ended.text:
        yield from quoted(ended.text)
