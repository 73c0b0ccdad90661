"""QuestionService: asking, responding to and listing questions."""

from turnwire_actors.commands import arguments, asking, lookups
from turnwire_actors.commands.ownership import is_requester
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal, denied, invalid
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail.message import Message, Question
from turnwire_actors.session import questions
from turnwire_actors.turn_owner import inputs
from turnwire_actors.views.sessions import question_view
from turnwire_api import v1 as pb


def ask_question(
    context: Context, caller: Caller, request: pb.AskQuestionRequest
) -> Steps[pb.AskQuestionResponse]:
    actors, turn = lookups.acting(context, caller)
    arguments.check_items(context.limits, request.options, "options")
    if not all(request.options):
        raise invalid("options", "has an empty one, which no response could choose")
    asked = yield from asking.ask(context, actors, turn, request, Question(for_input=True))
    inputs.rearm(context, turn, [asked])
    return pb.AskQuestionResponse(question=question_view(context, asked))


def respond(
    context: Context, caller: Caller, request: pb.RespondRequest
) -> Steps[pb.RespondResponse]:
    asked = yield from asking.after_cancels(context, request.question_id, for_input=True)
    if caller.is_turn or not (pb.ROLE_APPROVE in caller.roles or is_requester(caller, asked)):
        raise denied("only an approver, or the token whose request began the work, can respond")
    arguments.text(context.limits, request.text, "text")
    arguments.label(context.limits, request.on_behalf_of, "on_behalf_of")
    request_id = caller.scoped(arguments.label(context.limits, request.request_id, "request_id"))
    earlier = context.messages.sent(caller.name, request_id)
    if earlier is None:
        questions.respond(context, caller, asked, request)
        yield SIGNALS
    elif earlier.number != asked.details.reply or not _is_same_response(context, asked, request):
        raise Refusal(pb.REASON_REQUEST_ID_REUSED, "that request_id was used for something else")
    return pb.RespondResponse(question=question_view(context, asked))


def _is_same_response(context: Context, asked: Message, request: pb.RespondRequest) -> bool:
    given = question_view(context, asked)
    repeated = request.text, questions.chosen_option(asked, request), request.on_behalf_of
    return repeated == (given.text, given.option, given.on_behalf_of)


def get_question(
    context: Context, caller: Caller, request: pb.GetQuestionRequest
) -> pb.GetQuestionResponse:
    lookups.check_reader(context, caller)
    asked = asking.find(context, request.question_id, for_input=True)
    if not (sees_all(caller) or is_requester(caller, asked)):
        raise denied(f"{caller.name} can read only the questions of work that it began")
    return pb.GetQuestionResponse(question=question_view(context, asked))


def list_questions(
    context: Context, caller: Caller, request: pb.ListQuestionsRequest
) -> Steps[pb.ListQuestionsResponse]:
    def is_shown(asked: Message) -> bool:
        details = asked.details
        first = details.requester.message_id if details.requester else ""
        is_named = request.message_id in ("", context.id(details.scope), first)
        return is_named and (sees_all(caller) or is_requester(caller, asked))

    response = pb.ListQuestionsResponse()
    response.next_page_token = yield from asking.fill_page(
        context, request, is_shown, question_view, response.questions
    )
    return response


def sees_all(caller: Caller) -> bool:
    """Any other caller sees only the questions whose requester it is."""
    reads = caller.is_turn or not caller.roles.isdisjoint((pb.ROLE_READ, pb.ROLE_APPROVE))
    return reads and not caller.owner
