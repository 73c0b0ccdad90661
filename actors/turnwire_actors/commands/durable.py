"""TurnService: what a turn stores so that its retries need not repeat it. Steps and alarms."""

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.commands.drafts import details_of_turn, request_id_of
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.steps import SIGNALS, Steps
from turnwire_actors.mail import keys
from turnwire_actors.transcripts import write_pieces
from turnwire_actors.turn_owner import alarms, durable_steps, inputs
from turnwire_actors.views.messages import fill_receipt
from turnwire_api import v1 as pb


def begin_step(
    context: Context, caller: Caller, request: pb.BeginStepRequest
) -> pb.BeginStepResponse:
    actors, turn = lookups.acting(context, caller)
    key, limits = _key(context, request.key), context.limits
    parent = arguments.label(limits, request.parent, "parent")
    call = arguments.label(limits, request.request_id, "request_id")
    step = durable_steps.begin(context, actors, turn, key, parent, call)
    if turn.work.resumes:
        sent = filter(None, map(context.messages.find, step.requests))
        inputs.rearm(context, turn, (m for m in sent if m.details.outcome != pb.OUTCOME_APPROVED))
    response = pb.BeginStepResponse(
        finished=step.finished,
        attempt=step.attempt,
        idempotency_key=durable_steps.idempotency_key(actors, step),
    )
    if step.result:
        response.result.MergeFromString(step.result)
    return response


def finish_step(
    context: Context, caller: Caller, request: pb.FinishStepRequest
) -> pb.FinishStepResponse:
    actors, turn = lookups.acting(context, caller)
    key = _key(context, request.key)
    result = arguments.body_of(context.limits, request.result, optional=True)
    step = durable_steps.begun(context, turn, key)
    write_pieces(context, actors, turn, request.output)
    if not step.finished:
        durable_steps.finish(context, actors, turn, key, step, result)
    return pb.FinishStepResponse()


def set_alarm(
    context: Context, caller: Caller, request: pb.SetAlarmRequest
) -> Steps[pb.SetAlarmResponse]:
    actors, turn = lookups.acting(context, caller)
    key, seconds = _key(context, request.key), arguments.delay(request.after, "after")
    request_id = request_id_of(context, turn, key, "", keys.ALARM)
    if alarm := context.messages.sent(actors.name, request_id):
        inputs.rearm(context, turn, [alarm])
    else:
        alarm = alarms.set_alarm(context, actors, key, seconds, details_of_turn(turn), request_id)
        yield SIGNALS
    response = pb.SetAlarmResponse()
    fill_receipt(context, response.message, alarm)
    return response


def _key(context: Context, key: str) -> str:
    return arguments.label(context.limits, arguments.required(key, "key"), "key")
