"""`turnwire tail`."""

from typing import Annotated

import typer

from turnwire import Client, Event, Snapshot
from turnwire.cli.arguments import Limit, Project, Tree, at_most_one
from turnwire.cli.connected import connected
from turnwire.cli.holds import describe_hold
from turnwire.cli.output import counted, to_json, write
from turnwire.cli.text import visible


@connected
async def tail(
    client: Client,
    session: Tree = None,
    project: Project = None,
    all_projects: Annotated[
        bool, typer.Option("--all", help="Every project that the token covers.")
    ] = False,
    after: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Resume after this event.")
    ] = None,
    limit: Limit = None,
    as_json: bool = False,
) -> None:
    """Follow a project's events as they commit. Changes nothing."""
    at_most_one({"SESSION": session, "--project": project, "--all": all_projects})
    at_most_one({"--after": after, "--all": all_projects})
    shown = 0
    async for event in client.watch(session, project=project, after=after, all=all_projects):
        write(to_json(_fields(event)) if as_json else visible(_line(event)))
        if (shown := shown + 1) == limit:
            return


def _fields(event: Event) -> dict[str, object]:
    fields = {"sequence": event.sequence, "at": event.at, "session": event.session}
    content = {event.kind.value: getattr(event, event.kind)} if event.kind else {}
    project = {"project": event.project} if event.project else {}
    return {**fields, **project, "kind": event.kind, **content}


def _line(event: Event) -> str:
    time = f"{event.at.astimezone():%H:%M:%S}"
    project = f"{event.project} " if event.project else ""
    return f"{project}{event.sequence:>6} {time} {event.kind or 'unknown':<12} {_summary(event)}"


def _summary(event: Event) -> str:
    if event.snapshot:
        return _overview(event.snapshot)
    if message := event.message:
        route = f"{message.sender} -> {message.to}"
        return _words(message.id, message.kind, route, message.state, message.outcome)
    if turn := event.turn:
        cause = f"({turn.trigger}, attempt {turn.attempt})"
        return _words(turn.id, turn.session, turn.state, cause, turn.error)
    if asked := event.confirmation:
        action = asked.action and f"action: {asked.action}"
        return _words(asked.id, asked.session, f"{asked.outcome or 'open'}:", asked.prompt, action)
    if question := event.question:
        state = f"{question.outcome or 'open'}:"
        return _words(question.id, question.session, state, question.prompt)
    if event.output:
        return f"{event.session}: {event.output.text}"
    if event.report:
        return f"{event.report.session} {event.report.kind}: {event.report.text}"
    if event.hold:
        return describe_hold(event.hold)
    if session := event.changed:
        generation = f"(generation {session.generation})"
        status = "deleted" if session.deleted else session.status
        return _words(session.name, status, generation, session.first_error)
    return "an event that is newer than this client"


def _overview(snapshot: Snapshot) -> str:
    sessions = counted(len(snapshot.sessions), "session")
    confirmations = counted(len(snapshot.confirmations), "open confirmation")
    questions = f", {counted(len(snapshot.questions), 'open question')}"
    return _words(
        "at least" if snapshot.truncated else None,
        f"{sessions}, {confirmations}{questions if snapshot.questions else ''}",
        "(gap: earlier events are gone)" if snapshot.gap else None,
    )


def _words(*words: str | None) -> str:
    return " ".join(filter(None, words))
