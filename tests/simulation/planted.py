"""Bugs that the checks must catch, planted by patching a real function of the product."""

from contextlib import ExitStack
from dataclasses import replace
from unittest.mock import patch

from tests.simulation import boundaries, promises, twins
from tests.simulation.linked import record
from turnwire_actors import project as project_module
from turnwire_actors.commands import lookups, mail, questions
from turnwire_actors.kernel.intents import Intent
from turnwire_actors.kernel.records import Counters, Records
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import PARKED_QUEUES
from turnwire_actors.peer_mailbox import leases, short_cut
from turnwire_actors.peer_mailbox.handovers import consume
from turnwire_actors.session import confirmations, settlement
from turnwire_actors.session import questions as responding
from turnwire_actors.turn_owner import admission, durable_steps, endings, pending
from turnwire_api import v1 as pb
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.running import Running
from turnwire_services.engine.worker_pool import Attachment, WorkerPool
from turnwire_services.errors import StoreError
from turnwire_services.links.auditor import Auditor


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
    def due(real, context, actors, now):
        found = real(context, actors, now)
        parked = tuple(context.messages.queues.scan(actors.name, PARKED_QUEUES))
        if found and found.request and parked:
            return replace(found, trigger=pb.TRIGGER_RESULT, request=None, results=parked)
        return found

    return wrap(admission, "due", due)


def the_rest_of_a_long_command_is_kept_only_in_memory():
    def put(real, records, record, *rest, **named):
        if not isinstance(record, Intent):
            real(records, record, *rest, **named)

    return wrap(Records, "put", put)


def a_denial_approves():
    def answer(real, context, caller, confirmation, request):
        real(context, caller, confirmation, pb.AnswerRequest(approve=True))

    return wrap(confirmations, "answer", answer)


def a_retry_reuses_an_approval():
    return patch.object(confirmations, "_still_stands", lambda *arguments: True)


def a_bystander_s_wait_consumes_the_reply():
    def begin(real, context, wait, requests, turn):
        yield from real(context, wait, requests, turn) or ()
        for reply in filter(None, (context.messages.find(one.details.reply) for one in requests)):
            if not turn and reply.state in delivery.WAITING:
                consume(context, reply)

    return wrap(mail.waits, "begin", begin)


def an_old_turn_s_token_works_for_the_new_turn():
    def live_turn(real, context, caller):
        turn = context.actors(caller.name).owner.turn
        return real(context, replace(caller, turn=turn.number) if turn else caller)

    return wrap(lookups, "live_turn", live_turn)


def a_retry_s_failure_hides_the_first_cause():
    def fail(real, context, actors, turn, error):
        turn.work.first_error = ""
        real(context, actors, turn, error)

    return wrap(endings, "fail", fail)


def an_ask_skips_the_wait_graph():
    return patch.object(mail, "check_wait", lambda *arguments: None)


def the_short_cut_ignores_a_last_attempt():
    def ready_receivers(real, context, *arguments):
        with ExitStack() as stack:
            for receiver in context.receivers.by_id.values():
                stack.enter_context(patch.object(receiver, "last_attempts", set()))
            return real(context, *arguments)

    return wrap(short_cut, "ready_receivers", ready_receivers)


def humans_starve_others_in_a_plain_mailbox():
    return patch.object(leases, "_count_streak", lambda context, request: None)


def a_project_s_limit_is_not_checked_between_grants():
    return patch.object(project_module, "full_limit", lambda *arguments: None)


def a_shared_limit_forgets_the_other_projects():
    return patch.object(Running, "recount", lambda *arguments: None)


def a_settled_request_is_not_announced():
    return patch.object(settlement, "subscriptions", lambda context: {})


def a_frozen_worker_is_still_granted_turns():
    return patch.object(WorkerPool, "silence", lambda *arguments: None)


def a_frozen_receiver_is_still_given_mail():
    def has_room(real, receiver, lane):
        with patch.object(receiver, "silent_until", 0.0):
            return real(receiver, lane)

    return wrap(leases, "_has_room", has_room)


def a_retry_returns_to_the_worker_that_lost_it():
    return patch.object(endings, "note_loss", lambda *arguments: None)


def mail_returns_to_the_receiver_that_gave_it_up():
    return patch.object(leases, "_another", lambda *arguments: None)


def stored_times_stay_when_the_clock_steps_back():
    return patch.object(project_module, "follow_clock", lambda *arguments: None)


def a_restored_server_reuses_ids():
    return patch.object(Counters, "skip_lost_past", lambda *arguments: None)


def each_restore_of_a_backup_skips_to_the_same_ids():
    def skip_lost_past(counters, restored_at):
        if restored_at > counters.restored_at:
            counters.number, counters.restored_at = counters.number + 10**9, restored_at

    return patch.object(Counters, "skip_lost_past", skip_lost_past)


def nobody_asks_what_a_restored_peer_has_lost():
    return patch.object(Auditor, "watch", lambda *arguments: None)


def a_step_s_result_is_kept_for_its_turn_alone():
    def find(real, context, turn, key):
        step = real(context, turn, key)
        return step and replace(step, finished=step.finished and step.turn == turn.number)

    return wrap(durable_steps, "_find", find)


def a_step_that_was_cut_off_cannot_tell():
    def find(real, context, turn, key):
        step = real(context, turn, key)
        return step if step and (step.finished or step.turn == turn.number) else None

    return wrap(durable_steps, "_find", find)


def any_sender_may_respond():
    return patch.object(questions, "is_requester", lambda *arguments: True)


def a_response_ends_its_question_as_a_confirmation():
    def settle(real, context, caller, asked, outcome, *rest):
        real(context, caller, asked, pb.OUTCOME_DENIED, *rest)

    return wrap(responding, "settle", settle)


def a_retry_ignores_its_delay():
    return wrap(pending, "back_off", lambda real, *arguments: real(*arguments[:-1], 0.0))


def later_requests_overtake_a_retry():
    def due(real, context, actors, now):
        ready = [work for work in actors.owner.pending if work.not_before <= now]
        return real(context, replace(actors, owner=replace(actors.owner, pending=ready)), now)

    return wrap(admission, "due", due)


def a_draining_worker_is_still_granted_turns():
    return patch.object(Attachment, "draining", False)


def a_hand_back_uses_an_attempt():
    return wrap(endings, "_give_back", lambda real, *arguments, spent: real(*arguments, spent=True))


def a_turn_owner_files_mail_by_itself():
    return patch.object(admission, "_hand_over", admission_with(FILES_MAIL)["_hand_over"])


def admission_with(source):
    """Functions that run as if they stood in the TurnOwner's folder."""
    names = dict(vars(admission))
    exec(compile(source, admission.__file__, "exec"), names)
    return names


FILES_MAIL = """
def _hand_over(context, turn):
    for message in filter(None, map(context.messages.find, (turn.work.request, *turn.results))):
        if delivery.TRANSITIONS[message.state]:
            state = delivery.CLAIMED if turn.state == STARTING else delivery.DELIVERED
            context.messages.hand_over(message, state)
"""


BUGS = {
    a_turn_owner_files_mail_by_itself: boundaries.Boundaries,
    receipts_leave_despite_a_failed_commit: promises.Durability,
    responses_queue_with_the_work: promises.Responses,
    a_starting_turn_may_act: promises.Ownership,
    parked_mail_starts_a_turn: promises.Triggers,
    the_rest_of_a_long_command_is_kept_only_in_memory: promises.Slices,
    a_denial_approves: promises.Approvals,
    a_bystander_s_wait_consumes_the_reply: promises.Reading,
    an_old_turn_s_token_works_for_the_new_turn: promises.Staleness,
    a_retry_s_failure_hides_the_first_cause: promises.Outcomes,
    an_ask_skips_the_wait_graph: promises.Deadlocks,
    a_step_s_result_is_kept_for_its_turn_alone: promises.DurableSteps,
    a_step_that_was_cut_off_cannot_tell: promises.DurableSteps,
    any_sender_may_respond: promises.Questions,
    a_response_ends_its_question_as_a_confirmation: promises.Questions,
    a_retry_ignores_its_delay: promises.Retries,
    later_requests_overtake_a_retry: promises.Retries,
    a_draining_worker_is_still_granted_turns: promises.Draining,
    a_hand_back_uses_an_attempt: promises.Draining,
    the_short_cut_ignores_a_last_attempt: twins.Sameness,
    humans_starve_others_in_a_plain_mailbox: promises.Fairness,
    a_project_s_limit_is_not_checked_between_grants: promises.Concurrency,
    a_shared_limit_forgets_the_other_projects: promises.Concurrency,
    a_settled_request_is_not_announced: promises.Notifications,
    a_frozen_worker_is_still_granted_turns: promises.SilentWorkers,
    a_frozen_receiver_is_still_given_mail: promises.SilentReceivers,
    a_retry_returns_to_the_worker_that_lost_it: promises.AnotherWorker,
    mail_returns_to_the_receiver_that_gave_it_up: promises.AnotherReceiver,
}
LINKED_BUGS = {
    stored_times_stay_when_the_clock_steps_back: record.Lengths,
    a_restored_server_reuses_ids: record.LostPast,
    each_restore_of_a_backup_skips_to_the_same_ids: record.Novelty,
    nobody_asks_what_a_restored_peer_has_lost: record.Endings,
}
