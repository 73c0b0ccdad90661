"""What belongs to an own token. Any other caller is limited only by its roles and projects."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.mail.message import Message
from turnwire_actors.session_actors import SessionActors
from turnwire_api import v1 as pb


def owns_session(caller: Caller, actors: SessionActors) -> bool:
    return not caller.owner or actors.session.owner == caller.owner


def owns_message(context: Context, caller: Caller, message: Message) -> bool:
    """It owns what it sent, what turns ask for its requests, and the replies to both."""
    if not caller.owner:
        return True
    details = message.details
    if details.in_reply_to:
        return owns_number(context, caller, details.in_reply_to)
    if message.is_question:
        return is_requester(caller, message)
    if message.kind == pb.KIND_CONFIRMATION:
        return owns_number(context, caller, details.scope)
    return details.owner == caller.owner


def is_requester(caller: Caller, question: Message) -> bool:
    """Whether this token's request began the work that asks. It holds for any token."""
    began = question.details.requester
    return began is not None and (began.name, began.owner) == (caller.name, caller.owner)


def owns_number(context: Context, caller: Caller, number: int) -> bool:
    """As `owns_message`. An own token owns no message that is gone, nor the number 0."""
    if not caller.owner:
        return True
    message = context.messages.find(number)
    return message is not None and owns_message(context, caller, message)
