"""Asking for, answering and listing confirmations."""

import re
from collections.abc import Iterator, MutableSequence
from functools import partial

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import request_id_of
from turnwire_actors.commands.ownership import owns_message
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, denied, invalid, quoted
from turnwire_actors.kernel.steps import MORE, SIGNALS, Steps
from turnwire_actors.kernel.times import seconds_of
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message, Question
from turnwire_actors.session import confirmations
from turnwire_actors.session.decisions import Settled
from turnwire_actors.session.queries import open_confirmations
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.turn_owner import inputs
from turnwire_actors.views.messages import PAGE_BYTES, each_in_page
from turnwire_actors.views.sessions import confirmation_view
from turnwire_api import v1 as pb

_EXAMINED_PER_PAGE = 5000
_READ_AT_ONCE = 100
_TIMESTAMP_ROUNDING = 1e-6
"""A time that a client was shown must find its confirmation again when it is given as `since`."""
_PLACE = re.compile(r"([0-9]{1,12}\.[0-9]{1,20})/([0-9]{14})")

_Candidates = Iterator[tuple[str, Message | None]]
"""The page token that follows each confirmation, and the confirmation if it passes the filters."""


def request_confirmation(
    context: Context, caller: Caller, request: pb.RequestConfirmationRequest
) -> Steps[pb.RequestConfirmationResponse]:
    actors, turn = lookups.acting(context, caller, starting=True)
    limits = context.limits
    prompt = pb.Body(text=arguments.required(request.prompt, "prompt")).SerializeToString()
    limits.check("body_bytes", len(prompt) + len(request.action.encode()), "prompt and action")
    arguments.check_items(limits, request.options, "options")
    options = tuple(arguments.label(limits, option, "options") for option in request.options)
    deadline = 0.0
    if request.HasField("deadline"):
        deadline = context.now + arguments.seconds(request.deadline, "deadline")
    request_id = request_id_of(context, turn, request.key, request.request_id, keys.CONFIRMATION)
    question = Question(request.action, options, keyed=bool(request.key))
    asked = yield from confirmations.ask(
        context, actors, turn, prompt, question, deadline, request_id, request.output
    )
    inputs.recall(context, actors, turn, asked)
    return pb.RequestConfirmationResponse(confirmation=confirmation_view(context, asked))


def answer(context: Context, caller: Caller, request: pb.AnswerRequest) -> Steps[pb.AnswerResponse]:
    if caller.is_turn or pb.ROLE_APPROVE not in caller.roles:
        raise denied("only an approver can answer a confirmation")
    asked = _confirmation(context, request.confirmation_id)
    arguments.text(context.limits, request.text, "text")
    arguments.label(context.limits, request.on_behalf_of, "on_behalf_of")
    request_id = caller.scoped(arguments.label(context.limits, request.request_id, "request_id"))
    if request.session and resolve(request.session, context.name).full != asked.to:
        text = f"{request.confirmation_id} is a confirmation of {asked.to}, not {request.session}"
        raise Refusal(pb.REASON_WRONG_SESSION, text)
    while context.intents.fences and confirmations.may_be_withdrawn(context, asked):
        yield MORE
        asked = _confirmation(context, request.confirmation_id)
    earlier = context.messages.sent(caller.name, request_id)
    if earlier is None:
        confirmations.answer(context, caller, asked, request)
        yield SIGNALS
    elif earlier.number != asked.details.reply or not _is_same_answer(context, asked, request):
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, "that request_id was used for something else")
    return pb.AnswerResponse(confirmation=confirmation_view(context, asked))


def _is_same_answer(context: Context, asked: Message, request: pb.AnswerRequest) -> bool:
    given = confirmation_view(context, asked)
    approved = given.outcome == pb.OUTCOME_APPROVED
    return (request.approve, request.on_behalf_of) == (approved, given.on_behalf_of)


def get_confirmation(
    context: Context, caller: Caller, request: pb.GetConfirmationRequest
) -> pb.GetConfirmationResponse:
    lookups.check_reader(context, caller)
    asked = _confirmation(context, request.confirmation_id)
    return pb.GetConfirmationResponse(confirmation=confirmation_view(context, asked))


def list_confirmations(
    context: Context, caller: Caller, request: pb.ListConfirmationsRequest
) -> Steps[pb.ListConfirmationsResponse]:
    """One project's share of the listing. `under` is a full address, perhaps of another."""
    if context.is_local(request.under):
        lookups.session(context, request.under, "under", archived=True)
    since = seconds_of(request.since) - _TIMESTAMP_ROUNDING
    candidates = (_settled if request.settled else _open)(context, request, since)
    response, token = pb.ListConfirmationsResponse(), request.page_token
    size, space = arguments.page_size(request.page_size), PAGE_BYTES
    for examined, (place, asked) in enumerate(candidates):
        is_wanted = asked is not None and owns_message(context, caller, asked)
        is_full = len(response.confirmations) == size or space < 0
        if (is_wanted and is_full) or examined == _EXAMINED_PER_PAGE:
            response.next_page_token = token
            break
        if asked and is_wanted:
            response.confirmations.append(confirmation_view(context, asked))
            space -= response.confirmations[-1].ByteSize()
        token = place
        yield from context.pace(8 if is_wanted else 3)
    return response


def _open(context: Context, request: pb.ListConfirmationsRequest, since: float) -> _Candidates:
    after = arguments.page_number(request.page_token)
    for asked in open_confirmations(context, request.under, after):
        yield str(asked.number), asked if asked.enqueued_at >= since else None


def _settled(context: Context, request: pb.ListConfirmationsRequest, since: float) -> _Candidates:
    after = max((since, ""), _place_of(request.page_token))
    while page := context.reader.ended(Settled, after, _READ_AT_ONCE):
        for settled in page:
            after = settled.at, settled.key
            asked = context.messages.find(int(settled.key))
            actors = _asker(context, asked) if asked else None
            path = ("", *actors.session.ancestors, actors.name) if actors else ()
            yield f"{settled.at!r}/{settled.key}", asked if request.under in path else None


def _place_of(token: str) -> tuple[float, str]:
    if not token:
        return 0.0, ""
    if not (place := _PLACE.fullmatch(token)):
        raise invalid("page_token", f"{quoted(token)} did not come from this listing")
    return float(place[1]), place[2]


def each_confirmation(
    context: Context, under: str, after: int, size: int, out: MutableSequence[pb.Confirmation]
) -> Steps[str]:
    found = partial(open_confirmations, context, under)
    return each_in_page(
        context, found, after, size, lambda m: out.append(confirmation_view(context, m))
    )


def _confirmation(context: Context, id: str) -> Message:
    found = lookups.message(context, id)
    if found.kind != pb.KIND_CONFIRMATION:
        raise Refusal(pb.REASON_MESSAGE_NOT_FOUND, f"{id} is not a confirmation")
    if _asker(context, found) is None:
        raise Refusal(pb.REASON_MESSAGE_NOT_FOUND, f"{id} went with its session, which is gone")
    return found


def _asker(context: Context, confirmation: Message) -> SessionActors | None:
    """None if the session that asked it has been removed."""
    return None if confirmation.erased else context.find(confirmation.to)
