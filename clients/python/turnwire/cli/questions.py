"""Listing questions, and responding to them."""

from collections.abc import Iterator
from typing import Annotated

import typer

from turnwire import Client, Question
from turnwire.cli.arguments import Project, Tree, at_most_one, name_option
from turnwire.cli.connected import connected
from turnwire.cli.output import Result, cell, gaps, since
from turnwire.cli.text import quoted, visible


@connected
async def questions(
    client: Client,
    session: Tree = None,
    project: Project = None,
    settled: Annotated[
        bool, typer.Option("--settled", help="Those that have ended, with their responses.")
    ] = False,
) -> Result:
    """List the open questions, each in full. Changes nothing."""
    at_most_one({"SESSION": session, "--project": project})
    found = await client.questions(session, project=project, settled=settled)
    lines = [line for each in found for line in [*describe(each), *how_to_respond(each), ""]]
    return Result(
        {"questions": found, "complete": found.complete, "errors": found.errors},
        (lines[:-1] or ["no questions have ended" if settled else "no open questions"])
        + gaps(found.errors),
    )


@connected
async def respond(
    client: Client,
    id: Annotated[str, typer.Argument(metavar="ID", help="As `turnwire pending` shows it.")],
    words: Annotated[
        str | None, typer.Argument(metavar="TEXT", help="The response, or one of the options.")
    ] = None,
    text: Annotated[str | None, typer.Option(help="The same as TEXT.")] = None,
    option: Annotated[str | None, name_option("NAME", "One of the question's options.")] = None,
    on_behalf_of: Annotated[
        str | None, name_option("NAME", "The person behind this token.", "--for")
    ] = None,
    request_id: Annotated[
        str | None, name_option("ID", "Repeating a response with this id is harmless.")
    ] = None,
) -> Result:
    """Respond to a question, once."""
    at_most_one({"TEXT": words, "--text": text})
    if not (words or text or option):
        raise typer.BadParameter("give the response's TEXT, or --option")
    ended = await client.respond(
        id, text=words or text, option=option, on_behalf_of=on_behalf_of, request_id=request_id
    )
    return Result(ended, describe(ended))


def describe(question: Question) -> Iterator[str]:
    """The whole question, with nothing cut and nothing that a terminal would obey."""
    path = " > ".join(question.path or [question.session])
    state = question.outcome or f"open for {cell(since(question.asked_at))}"
    yield visible(f"{question.id} from {path}: a question, {state}")
    yield from quoted(question.prompt)
    if question.options:
        yield f"  options: {cell(question.options)}"
    if question.deadline and not question.outcome:
        yield f"  expires: {cell(question.deadline)}"
    if question.answered_by:
        person = f" for {question.on_behalf_of}" if question.on_behalf_of else ""
        choice = f" chose {question.option}" if question.option else " responded"
        yield visible(f"  {question.answered_by}{person}{choice}")
        if question.text and question.text != question.option:
            yield from quoted(question.text)


def how_to_respond(question: Question) -> Iterator[str]:
    if not question.outcome:
        response = "--option NAME" if question.options else "TEXT"
        yield visible(f"  turnwire respond {question.id} {response}")
