"""ConfirmationService: asking for, answering and listing confirmations."""

from functools import partial

from turnwire_actors.commands import arguments, asking, lookups
from turnwire_actors.commands.ownership import owns_message
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, denied
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail.message import Message, Question
from turnwire_actors.session import confirmations
from turnwire_actors.turn_owner import durable_steps, inputs
from turnwire_actors.views.sessions import confirmation_view
from turnwire_api import v1 as pb


def request_confirmation(
    context: Context, caller: Caller, request: pb.RequestConfirmationRequest
) -> Steps[pb.RequestConfirmationResponse]:
    actors, turn = lookups.acting(context, caller, starting=True)
    asked = yield from asking.ask(context, actors, turn, request, Question(request.action))
    inputs.recall(context, actors, turn, asked)
    if request.step:
        durable_steps.note_asked(context, actors, turn, request.step, asked.number)
    return pb.RequestConfirmationResponse(confirmation=confirmation_view(context, asked))


def answer(context: Context, caller: Caller, request: pb.AnswerRequest) -> Steps[pb.AnswerResponse]:
    if caller.is_turn or pb.ROLE_APPROVE not in caller.roles:
        raise denied("only an approver can answer a confirmation")
    asked = yield from asking.after_cancels(context, request.confirmation_id, for_input=False)
    arguments.text(context.limits, request.text, "text")
    arguments.label(context.limits, request.on_behalf_of, "on_behalf_of")
    request_id = caller.scoped(arguments.label(context.limits, request.request_id, "request_id"))
    if request.session and resolve(request.session, context.name).full != asked.to:
        text = f"{request.confirmation_id} is a confirmation of {asked.to}, not {request.session}"
        raise Refusal(pb.REASON_WRONG_SESSION, text)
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
    asked = asking.find(context, request.confirmation_id, for_input=False)
    return pb.GetConfirmationResponse(confirmation=confirmation_view(context, asked))


def list_confirmations(
    context: Context, caller: Caller, request: pb.ListConfirmationsRequest
) -> Steps[pb.ListConfirmationsResponse]:
    response, is_shown = pb.ListConfirmationsResponse(), partial(owns_message, context, caller)
    response.next_page_token = yield from asking.fill_page(
        context, request, is_shown, confirmation_view, response.confirmations
    )
    return response
