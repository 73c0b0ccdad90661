"""What the commands of confirmations and of questions share: opening, finding and listing them."""

import re
from collections.abc import Callable, Iterator, MutableSequence
from typing import TypeVar

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import request_id_of
from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import Refusal, invalid, quoted
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.kernel.times import seconds_of
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message, Question
from turnwire_actors.session import confirmations
from turnwire_actors.session.decisions import Settled
from turnwire_actors.session.queries import unanswered
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner import durable_steps
from turnwire_actors.turn_owner.state import Turn
from turnwire_actors.views.messages import PAGE_BYTES
from turnwire_api import v1 as pb

_EXAMINED_PER_PAGE = 5000
_READ_AT_ONCE = 100
_TIMESTAMP_ROUNDING = 1e-6
"""A time that a client was shown must find its confirmation again when it is given as `since`."""
_PLACE = re.compile(r"([0-9]{1,12}\.[0-9]{1,20})/([0-9]{14})")

_View = TypeVar("_View", pb.Confirmation, pb.Question)
_Listing = pb.ListConfirmationsRequest | pb.ListQuestionsRequest
_Candidates = Iterator[tuple[str, Message | None]]
"""The page token that follows each one, and its message if it passes the filters."""


def ask(
    context: Context,
    actors: SessionActors,
    turn: Turn,
    request: pb.RequestConfirmationRequest | pb.AskQuestionRequest,
    question: Question,
) -> Steps[Message]:
    """Fills in the rest of `question` from the request, and opens it."""
    limits = context.limits
    prompt = pb.Body(text=arguments.required(request.prompt, "prompt")).SerializeToString()
    size = len(prompt) + len(question.action.encode())
    limits.check("body_bytes", size, "prompt" if question.for_input else "prompt and action")
    arguments.check_items(limits, request.options, "options")
    question.options = tuple(arguments.label(limits, one, "options") for one in request.options)
    deadline = 0.0
    if request.HasField("deadline"):
        deadline = context.now + arguments.seconds(request.deadline, "deadline")
    what = keys.QUESTION if question.for_input else keys.CONFIRMATION
    request_id = request_id_of(context, turn, request.key, request.request_id, what)
    question.keyed, question.step = bool(request.key), arguments.label(limits, request.step, "step")
    approvals = turn.work.approvals
    if question.step:
        approvals += durable_steps.running(context, turn, question.step).approvals
    draft = confirmations.Draft(prompt, question, deadline, request_id, approvals)
    return confirmations.ask(context, actors, turn, draft, request.output)


def find(context: Context, id: str, *, for_input: bool) -> Message:
    """The question, or without `for_input` the confirmation, that has this id."""
    found = lookups.message(context, id)
    if found.kind != pb.KIND_CONFIRMATION:
        problem = "is not a question" if for_input else "is not a confirmation"
    elif _asker(context, found) is None:
        problem = "went with its session, which is gone"
    elif found.is_question == for_input:
        return found
    elif for_input:
        problem = "is a confirmation, not a question: an approver approves or denies it"
    else:
        problem = "is a question, not a confirmation: respond to it"
    raise Refusal(pb.REASON_MESSAGE_NOT_FOUND, f"{id} {problem}")


def after_cancels(context: Context, id: str, *, for_input: bool) -> Steps[Message]:
    """Finds it again once every cancel that has taken effect has reached it."""
    asked = find(context, id, for_input=for_input)
    while context.intents.fences and confirmations.may_be_withdrawn(context, asked):
        yield MORE
        asked = find(context, id, for_input=for_input)
    return asked


def _asker(context: Context, asked: Message) -> SessionActors | None:
    """None if the session that asked it has been removed."""
    return None if asked.erased else context.find(asked.to)


def fill_page(
    context: Context,
    request: _Listing,
    is_shown: Callable[[Message], bool],
    view: Callable[[Context, Message], _View],
    out: MutableSequence[_View],
) -> Steps[str]:
    """One project's share of a listing. `under` is a full address, perhaps of another project.

    Returns the next page's token.
    """
    if context.is_local(request.under):
        lookups.session(context, request.under, "under", archived=True)
    since = seconds_of(request.since) - _TIMESTAMP_ROUNDING
    for_input = isinstance(request, pb.ListQuestionsRequest)
    candidates = (_settled if request.settled else _open)(context, request, since, for_input)
    token, size, space = request.page_token, arguments.page_size(request.page_size), PAGE_BYTES
    for examined, (place, asked) in enumerate(candidates):
        is_wanted = asked is not None and is_shown(asked)
        is_full = len(out) == size or space < 0
        if (is_wanted and is_full) or examined == _EXAMINED_PER_PAGE:
            return token
        if asked and is_wanted:
            out.append(view(context, asked))
            space -= out[-1].ByteSize()
        token = place
        yield from context.pace(8 if is_wanted else 3)
    return ""


def _open(context: Context, request: _Listing, since: float, for_input: bool) -> _Candidates:
    after = arguments.page_number(request.page_token)
    for asked in unanswered(context, request.under, after, for_input=for_input):
        yield str(asked.number), asked if asked.enqueued_at >= since else None


def _settled(context: Context, request: _Listing, since: float, for_input: bool) -> _Candidates:
    after = max((since, ""), _place_of(request.page_token))
    while page := context.reader.ended(Settled, after, _READ_AT_ONCE):
        for settled in page:
            after = settled.at, settled.key
            asked = context.messages.find(int(settled.key))
            actors = _asker(context, asked) if asked and asked.is_question == for_input else None
            path = ("", *actors.session.ancestors, actors.name) if actors else ()
            yield f"{settled.at!r}/{settled.key}", asked if request.under in path else None


def _place_of(token: str) -> tuple[float, str]:
    if not token:
        return 0.0, ""
    if not (place := _PLACE.fullmatch(token)):
        raise invalid("page_token", f"{quoted(token)} did not come from this listing")
    return float(place[1]), place[2]
