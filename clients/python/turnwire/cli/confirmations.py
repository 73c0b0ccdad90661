"""Listing and answering confirmations."""

from collections.abc import Iterator
from typing import Annotated

import typer

from turnwire import Client, Confirmation, Listing, Outcome, Question, TurnwireError
from turnwire.cli import questions
from turnwire.cli.arguments import Project, Tree, at_most_one, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell, counted, gaps, since
from turnwire.cli.text import quoted, visible

# The option with which a coding agent's command is approved for the rest of its session.
ALWAYS = "always"

Always = Annotated[
    bool, typer.Option("--always", help="Also for these words in this folder, in this session.")
]
Id = Annotated[str, typer.Argument(metavar="ID", help="As `turnwire pending` shows it.")]
Text = Annotated[str | None, typer.Option(help="A note for the turn that asked.")]
Choice = Annotated[str | None, name_option("NAME", "One of the confirmation's options.")]
OfSession = Annotated[str | None, name_option("SESSION", "Only if this session asked it.")]
Person = Annotated[str | None, name_option("NAME", "The person behind this token.", "--for")]
AnswerId = Annotated[str | None, name_option("ID", "Repeating an answer with this id is harmless.")]
Generation = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="Only in this generation of the session.")
]


@connected
async def pending(client: Client, session: Tree = None, project: Project = None) -> Result:
    """List the open confirmations and questions, each in full. Changes nothing."""
    at_most_one({"SESSION": session, "--project": project})
    found, asked = await open_calls(client, session, project)
    blocks = [[*describe(each), how_to_answer(each)] for each in found]
    blocks += [[*questions.describe(each), *questions.how_to_respond(each)] for each in asked]
    lines = [line for block in blocks for line in [*block, ""]][:-1]
    errors = list(dict.fromkeys(found.errors + asked.errors))
    return Result(
        {"confirmations": found, "questions": asked, "complete": not errors, "errors": errors},
        (lines or ["no open confirmations or questions"]) + gaps(errors),
    )


async def open_calls(
    client: Client, session: str | None, project: str | None = None
) -> tuple[Listing[Confirmation], Listing[Question]]:
    """A token that only sends sees just questions, and a 0.1.0 server has just confirmations."""
    try:
        found = await client.confirmations(session, project=project)
    except TurnwireError as error:
        if error.reason != "PERMISSION_DENIED":
            raise
        try:
            asked = await client.questions(session, project=project)
        except TurnwireError:
            raise error from None
        found = Listing()
        found.errors.append(f"confirmations: {error.message}")
        return found, asked
    try:
        return found, await client.questions(session, project=project)
    except TurnwireError as error:
        if error.reason not in ("PERMISSION_DENIED", "UNIMPLEMENTED"):
            raise
        return found, Listing()


@connected
async def approve(
    client: Client,
    id: Id,
    text: Text = None,
    option: Choice = None,
    always: Always = False,
    session: OfSession = None,
    generation: Generation = None,
    on_behalf_of: Person = None,
    request_id: AnswerId = None,
) -> Result:
    """Approve a confirmation: once, or with --always whenever its session repeats the command."""
    at_most_one({"--option": option, "--always": always or None})
    if always:
        option = ALWAYS
        if ALWAYS not in (await client.confirmation(id)).options:
            raise ValueError(
                f"{id} can be approved only once: --always is for a coding agent's command that "
                "has no chaining, substitution or redirection"
            )
    answered = await client.answer(
        id,
        approve=True,
        text=text,
        option=option,
        session=session,
        generation=generation,
        on_behalf_of=on_behalf_of,
        request_id=request_id,
    )
    return Result(answered, describe(answered))


@connected
async def deny(
    client: Client,
    id: Id,
    text: Text = None,
    option: Choice = None,
    session: OfSession = None,
    generation: Generation = None,
    on_behalf_of: Person = None,
    request_id: AnswerId = None,
) -> Result:
    """Deny a confirmation."""
    answered = await client.answer(
        id,
        approve=False,
        text=text,
        option=option,
        session=session,
        generation=generation,
        on_behalf_of=on_behalf_of,
        request_id=request_id,
    )
    return Result(answered, describe(answered))


def describe(confirmation: Confirmation) -> Iterator[str]:
    """The whole confirmation, with nothing cut and nothing that a terminal would obey."""
    path = " > ".join(confirmation.path or [confirmation.session])
    state = confirmation.outcome or f"open for {cell(since(confirmation.asked_at))}"
    yield visible(f"{confirmation.id} from {path}: {state}")
    yield from quoted(confirmation.prompt)
    if confirmation.action:
        yield "  action:"
        yield from (lines := quoted(confirmation.action))
        if len(lines) > 1:  # Its start may have scrolled out of sight.
            yield f"  (the action has {counted(len(lines), 'line')})"
    if confirmation.options == [ALWAYS]:
        if confirmation.option and confirmation.outcome is Outcome.APPROVED:
            yield "  always: this session may run these words in this folder again"
    elif confirmation.options:
        yield f"  options: {cell(confirmation.options)}"
    if confirmation.deadline and not confirmation.outcome:
        yield f"  expires: {cell(confirmation.deadline)}"
    if confirmation.may_have_run:
        yield "  warning: this may have run already; it was approved once, and that turn was lost"


def how_to_answer(confirmation: Confirmation) -> str:
    always = " [--always]" if ALWAYS in confirmation.options else ""
    return visible(
        f"  turnwire approve {confirmation.id}{always}   or   turnwire deny {confirmation.id}"
    )
