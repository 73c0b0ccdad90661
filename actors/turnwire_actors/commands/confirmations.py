"""Asking for, answering and listing confirmations."""

from collections.abc import MutableSequence
from functools import partial

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import request_id_of
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, denied
from turnwire_actors.kernel.steps import MORE, SIGNALS, Steps
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message, Question
from turnwire_actors.session import confirmations
from turnwire_actors.session.queries import open_confirmations
from turnwire_actors.turn_owner import inputs
from turnwire_actors.views.messages import each_in_page
from turnwire_actors.views.sessions import confirmation_view
from turnwire_api import v1 as pb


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
        context, actors, turn, prompt, question, deadline, request_id
    )
    inputs.recall(context, actors, turn, asked)
    return pb.RequestConfirmationResponse(confirmation=confirmation_view(context, asked))


def answer(context: Context, caller: Caller, request: pb.AnswerRequest) -> Steps[pb.AnswerResponse]:
    if caller.is_turn or pb.ROLE_APPROVE not in caller.roles:
        raise denied("only an approver can answer a confirmation")
    asked = _confirmation(context, request.confirmation_id)
    arguments.text(context.limits, request.text, "text")
    request_id = arguments.label(context.limits, request.request_id, "request_id")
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
    elif earlier.number != asked.details.reply or request.approve != (
        asked.details.outcome == pb.OUTCOME_APPROVED
    ):
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, "that request_id was used for something else")
    return pb.AnswerResponse(confirmation=confirmation_view(context, asked))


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
    after, size = arguments.page_number(request.page_token), arguments.page_size(request.page_size)
    response = pb.ListConfirmationsResponse()
    response.next_page_token = yield from each_confirmation(
        context, request.under, after, size, response.confirmations
    )
    return response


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
    return found
