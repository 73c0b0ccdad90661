from dataclasses import replace
from operator import attrgetter

from tests.simulation.mirror import beside
from tests.simulation.promises.check import Check, replies_in
from turnwire_actors.mail.message import DONE
from turnwire_api import v1 as pb

_ending = attrgetter("outcome", "error", "reply")


class Outcomes(Check):
    """That every request does end is checked once the faults stop."""

    promise = "every request ends in one outcome"

    def __init__(self, world):
        super().__init__(world)
        self._first_losses = {}

    def answered(self, op, answer):
        for reply in replies_in(op, answer):
            request = self.mirror.messages.get(reply.in_reply_to)
            if request and not reply.stale:
                is_erased = reply.erased or self.mirror.is_erased(request)
                has_error = is_erased or request.details.error == reply.error
                agrees = request.details.outcome == reply.outcome and has_error
                self.require(agrees, f"{reply.id} tells another outcome than the stored one")

    def stepped(self):
        for id, old, message in self.mirror.changes(self.mirror.messages):
            if message.expects_reply:
                self._check_request(id, old, message)
            elif old is None and message.details.in_reply_to:
                self._check_reply(id, message)
        for id, _, turn in self.mirror.changes(self.mirror.turns):
            self._check_first_cause(id, turn)

    def _check_request(self, id, old, request):
        details = request.details
        self.require((request.queue == DONE) == bool(details.outcome), f"{id} has half ended")
        is_erased = self.mirror.is_erased(request)
        if old and old.details.outcome:
            kept = replace(old.details, error="") if is_erased else old.details
            self.require(_ending(kept) == _ending(details), f"{id} has a second outcome")
        elif details.outcome:
            reply = self.mirror.messages.get(beside(id, details.reply))
            told = reply and (reply.to, reply.details.outcome) == (request.sender, details.outcome)
            self.require(told, f"{id} has ended without a reply that says so")
            has_cause = details.error or details.outcome not in range(pb.OUTCOME_FAILED, 5)
            self.require(has_cause or is_erased, f"{id} has failed without a cause")

    def _check_reply(self, id, reply):
        request = self.mirror.messages.get(beside(id, reply.details.in_reply_to))
        if request and not reply.details.stale and not reply.request_id.startswith("resend"):
            self.require(request.details.reply == reply.number, f"{id} is a second reply")

    def _check_first_cause(self, id, turn):
        work = beside(id, turn.work.number, "w")
        if turn.state == pb.TURN_STATE_LOST and turn.work.attempt == 1:
            self._first_losses[work] = turn.error
        request = self.mirror.messages.get(beside(id, turn.work.request))
        is_last = turn.state == pb.TURN_STATE_FAILED or (
            turn.state == pb.TURN_STATE_LOST and request and request.state == pb.DELIVERY_STATE_DEAD
        )
        if request and is_last and turn.work.attempt > 1:
            first = self._first_losses[work]
            self.require(request.details.error.startswith(first), f"{id} hides the cause {first!r}")
