"""`turnwire session`."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from turnwire import Client, Session, SessionStatus, TurnwireError
from turnwire.cli.arguments import (
    Project,
    SessionName,
    at_most_one,
    name_option,
    parse_labels,
    path_option,
)
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, details, gaps, oldest, record, table
from turnwire.cli.progress import showing_progress
from turnwire.cli.recovery import describe_recovery
from turnwire.cli.text import visible

# A coding agent's session begins a new conversation whenever this label of its has changed.
RESET_LABEL = "conversation-reset"


@connected
async def create(
    client: Client,
    name: SessionName,
    agent: Annotated[
        str | None, name_option("NAME", "The kind of worker. Without one it is a plain mailbox.")
    ] = None,
    model: Annotated[str | None, name_option("NAME", "Turns must use this model.")] = None,
    permission: Annotated[
        list[str] | None, name_option("NAME", "Turns must have exactly these. Repeatable.")
    ] = None,
    ceiling: Annotated[
        list[str] | None,
        name_option("NAME", "The most that children may have. Repeatable. Default: its own."),
    ] = None,
    parent: Annotated[str | None, name_option("SESSION", "Makes it this session's child.")] = None,
    worktree: Annotated[Path | None, path_option("DIR", "Where its agent works.")] = None,
    label: Annotated[list[str] | None, name_option("KEY=VALUE", "Repeatable.")] = None,
) -> Result:
    """Create a session. Repeating it with the same profile is harmless."""
    session = await client.create_session(
        name,
        agent=agent,
        model=model,
        permissions=permission or (),
        ceiling=ceiling or None,
        parent=parent,
        # The worker that reads it runs in another folder.
        worktree=str(worktree.absolute()) if worktree else None,
        labels=parse_labels(label),
    )
    kind = f"agent {session.agent}" if session.agent else "a plain mailbox"
    return Result(session, [visible(f"{session.name} is ready ({kind})")])


@connected
async def list_(
    client: Client,
    project: Project = None,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="Every project that the token covers.")
    ] = False,
    include_children: Annotated[
        bool, typer.Option("--include-children", help="Sessions that have a parent, too.")
    ] = False,
    agent: Annotated[str | None, name_option("NAME", "Only this agent's.")] = None,
    label: Annotated[
        list[str] | None, name_option("KEY=VALUE", "Only those with this label. Repeatable.")
    ] = None,
    status: Annotated[SessionStatus | None, typer.Option(help="Only those in this state.")] = None,
    page_size: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop after this many. Default: all.")
    ] = None,
    page_token: Annotated[str | None, name_option("TOKEN", "Go on from an earlier page.")] = None,
) -> Result:
    """List the default project's root sessions, or more. Changes nothing."""
    at_most_one({"--project": project, "--all-projects": all_projects})
    labels = parse_labels(label)
    if not (project or all_projects):
        project = os.environ.get("TURNWIRE_PROJECT") or (await client.server_info()).default_project
    sessions = await client.sessions(
        project,
        roots_only=not include_children,
        agent=agent,
        labels=labels,
        status=status,
        limit=page_size,
        page_token=page_token,
    )
    more = sessions.next_page_token
    lines = table(
        ["session", "agent", "status", "turns", "queued", "unread", "parent", "worktree"],
        (
            [s.name, s.agent, s.status, s.turns_started, s.queued, s.unread, s.parent, s.worktree]
            for s in sessions
        ),
        empty=visible(f"no sessions in {project}; try --all-projects")
        if project
        else "no sessions",
    )
    if more:
        lines.append(visible(f"more: --page-token {more}"))
    listing = {
        "sessions": sessions,
        "next_page_token": more,
        "complete": sessions.complete and not more,
        "errors": sessions.errors,
    }
    return Result(listing, lines + gaps(sessions.errors))


@connected
async def show(
    client: Client,
    name: SessionName,
    state_only: Annotated[
        bool, typer.Option("--state-only", help="Leave out the preview, and read no messages.")
    ] = False,
) -> Result:
    """Show a session and its recovery preview. Changes nothing."""
    session = await client.session(name)
    if state_only:
        return Result(session, _describe(session))
    recovery = await client.recovery(name)
    conversation = await _conversation(client, session)
    hosted = {"conversation": conversation} if conversation else {}
    lines = [*_describe(session, **hosted), "", *describe_recovery(recovery)]
    return Result({**record(session), **hosted, "recovery": recovery}, lines)


@connected
async def reset(client: Client, name: SessionName) -> Result:
    """Give a coding agent's session a fresh conversation, from its next turn on.

    Its mail, its transcript and its files stay.
    """
    session = await client.session(name)
    if not session.agent:
        raise ValueError(f"{session.name} is a plain mailbox, and has no conversation")
    labels = {**session.labels, RESET_LABEL: datetime.now(UTC).isoformat()}
    session = await client.update_session(name, labels=labels)
    return Result(session, [visible(f"{session.name} begins a new conversation at its next turn")])


@connected
async def archive(client: Client, name: SessionName) -> Result:
    """End a session: cancel its requests and discard its mail."""
    async with showing_progress(client, "archiving", name):
        session = await client.archive(name)
    return Result(session, [visible(f"{session.name} is archived")])


@connected
async def rollback(
    client: Client,
    name: SessionName,
    turn: Annotated[
        str | None, name_option("ID", "Restore what this turn saved. Default: the latest state.")
    ] = None,
) -> Result:
    """Stop a session's turn and restore its saved state.

    Started requests are cancelled, and every confirmation is withdrawn.
    """
    async with showing_progress(client, "rolling back", name):
        session = await client.rollback(name, turn=turn)
    line = f"{session.name} is rolled back, and now in generation {session.generation}"
    return Result(session, [visible(line)])


async def _conversation(client: Client, session: Session) -> str:
    """A coding agent's own id for its conversation."""
    with suppress(TurnwireError):  # A 0.1.0 server gives no state.
        match session.agent and await client.state(session.name):
            case {"conversation": str(id)} if len(id) < 1000:
                return id
    return ""


def _describe(session: Session, **more: str) -> list[str]:
    age = oldest(session.queued, session.oldest_age)
    return details({**record(session), "oldest_age": age, **more})
