"""Responding to questions. They open and end as confirmations do, and approve nothing."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.mail.message import Message
from turnwire_actors.session.confirmations import check_answerable, settle
from turnwire_api import v1 as pb


def respond(context: Context, caller: Caller, asked: Message, request: pb.RespondRequest) -> None:
    check_answerable(context, asked)
    settle(context, caller, asked, pb.OUTCOME_OK, request, chosen_option(asked, request))


def chosen_option(asked: Message, request: pb.RespondRequest) -> str:
    """Refuses a response that is not of the sort that the question calls for."""
    assert asked.details.question
    options = asked.details.question.options
    if options:
        if (option := request.option or request.text) not in options:
            raise invalid("option", f"must be one of {list(options)}")
        return option
    if request.option:
        raise invalid("option", "is not wanted: this question has none, and takes text")
    if not request.text:
        raise invalid("text", "is required")
    return ""
