"""One bug for each promise, planted by patching a real function of the product."""

from dataclasses import replace
from unittest.mock import patch

from tests.simulation import promises
from turnwire_actors.commands import lookups, sending, waiting
from turnwire_actors.kernel import delivery
from turnwire_actors.kernel.message import PARKED_QUEUES
from turnwire_actors.peer_mailbox.handovers import consume
from turnwire_actors.session import confirmations
from turnwire_actors.turn_owner import admission, endings
from turnwire_api import v1 as pb
from turnwire_services.engine.engine import Engine
from turnwire_services.errors import StoreError


def wrap(owner, name, bug):
    """`bug` is called in place of the function, with the real one as its first argument."""
    real = getattr(owner, name)
    return patch.object(owner, name, lambda *args, **named: bug(real, *args, **named))


def receipts_leave_despite_a_failed_commit():
    async def commit(real, engine, batches):
        try:
            await real(engine, batches)
        except StoreError:
            return

    return wrap(Engine, "_commit", commit)


def responses_queue_with_the_work():
    def submit(real, engine, call):
        if call.command.name in ("Answer", "Reply", "Cancel"):
            call.lane = pb.LANE_WORK
        real(engine, call)

    return wrap(Engine, "submit", submit)


def a_starting_turn_may_act():
    return wrap(lookups, "acting", lambda real, *args, **_: real(*args, starting=True))


def parked_mail_starts_a_turn():
    def due(real, project, seat, now):
        found = real(project, seat, now)
        parked = tuple(project.ledger.queues.scan(seat.name, PARKED_QUEUES))
        if found and found.request and parked:
            return found._replace(trigger=pb.TRIGGER_RESULT, request=None, results=parked)
        return found

    return wrap(admission, "due", due)


def a_denial_approves():
    def answer(real, project, caller, confirmation, request):
        real(project, caller, confirmation, pb.AnswerRequest(approve=True))

    return wrap(confirmations, "answer", answer)


def a_retry_reuses_an_approval():
    return patch.object(confirmations, "_still_stands", lambda confirmation, turn: True)


def a_bystander_s_wait_consumes_the_reply():
    def begin(real, project, wait, requests, turn):
        real(project, wait, requests, turn)
        for reply in filter(None, (project.ledger.find(one.terms.reply) for one in requests)):
            if not turn and reply.state in delivery.WAITING:
                consume(project, reply)

    return wrap(waiting.waits, "begin", begin)


def an_old_turn_s_token_works_for_the_new_turn():
    def live_turn(real, project, caller):
        turn = project.seat(caller.name).owner.turn
        return real(project, replace(caller, turn=turn.number) if turn else caller)

    return wrap(lookups, "live_turn", live_turn)


def a_retry_s_failure_hides_the_first_cause():
    def fail(real, project, seat, turn, error):
        turn.work.first_error = ""
        real(project, seat, turn, error)

    return wrap(endings, "fail", fail)


def an_ask_skips_the_wait_graph():
    return patch.object(sending, "check_wait", lambda *arguments: None)


BUGS = {
    receipts_leave_despite_a_failed_commit: promises.Durability,
    responses_queue_with_the_work: promises.Responses,
    a_starting_turn_may_act: promises.Ownership,
    parked_mail_starts_a_turn: promises.Triggers,
    a_denial_approves: promises.Approvals,
    a_bystander_s_wait_consumes_the_reply: promises.Reading,
    an_old_turn_s_token_works_for_the_new_turn: promises.Staleness,
    a_retry_s_failure_hides_the_first_cause: promises.Outcomes,
    an_ask_skips_the_wait_graph: promises.Deadlocks,
}
