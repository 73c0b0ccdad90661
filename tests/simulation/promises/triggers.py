from tests.simulation.mirror import beside, project_of
from tests.simulation.promises.check import Check, grant_in
from turnwire_actors.supervisor.state import PROJECT, Supervisor
from turnwire_api import v1 as pb


class Triggers(Check):
    """Each new turn must show the evidence that its trigger calls for."""

    promise = "every turn has one recorded trigger"

    def __init__(self, world):
        super().__init__(world)
        self._asked_for_turns = set()

    def submitted(self, op):
        if op.name == "RequestTurn":
            self._asked_for_turns.add(op.request.session)

    def answered(self, op, answer):
        if grant := grant_in(op, answer):
            stored = self.mirror.turns[grant.turn.id].work.trigger
            self.require(grant.turn.trigger == stored, f"{grant.turn.id} has two triggers")

    def stepped(self):
        for id, old, turn in self.mirror.changes(self.mirror.turns):
            if old is None:
                self._check_inputs(id, turn)
                self.require(self._has_evidence(turn), f"nothing called for {id}: {turn.work}")
                self._check_holds(id, turn)
            else:
                self.require(old.work.trigger == turn.work.trigger, f"{id} changed its trigger")

    def _check_inputs(self, id, turn):
        if turn.work.request:
            request = self.mirror.open.get(beside(id, turn.work.request))
            is_its = request and (request.kind, request.to) == (
                pb.KIND_REPLY_REQUIRED,
                turn.session,
            )
            self.require(is_its, f"{id} serves something that is not its open request")
        for result_id in (beside(id, number) for number in turn.results):
            result = self.mirror.messages[result_id]
            is_result = (
                result.details.in_reply_to and result.details.wake and result.to == turn.session
            )
            self.require(is_result, f"{id} is given {result_id}, which nothing asked to wake it")

    def _has_evidence(self, turn):
        work = turn.work
        return {
            pb.TRIGGER_REQUEST: work.request,
            pb.TRIGGER_RESULT: turn.results or work.resumes,
            pb.TRIGGER_SUPERVISION: work.reports,
            pb.TRIGGER_SELF: turn.session in self._asked_for_turns,
            pb.TRIGGER_CONTINUATION: work.resumes,
        }.get(work.trigger)

    def _check_holds(self, id, turn):
        supervisor = self.mirror.records[Supervisor].get(project_of(id)) or Supervisor()
        holds = self.mirror.holds
        scopes = [turn.session] + [PROJECT] * (
            (project_of(id), "exception", turn.session) not in holds
        )
        for hold in filter(None, (holds.get((project_of(id), "hold", scope)) for scope in scopes)):
            is_newer = turn.work.human_request > max(hold.mark, supervisor.boot)
            self.require(is_newer, f"{id} started under a hold, without a newer human request")
