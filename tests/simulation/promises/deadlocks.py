from tests.simulation.mirror import beside, project_of
from tests.simulation.promises.check import Check, awaited_by, open_waits
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.mail.message import OPEN, RESULTS
from turnwire_api import v1 as pb


class Deadlocks(Check):
    """Builds a wait graph of its own, in which no deadline counts as a way out.

    A cycle across projects may stand until a probe finds it, so the calm shows that those end.
    """

    promise = "a wait that would deadlock fails"

    def answered(self, op, answer):
        if isinstance(answer, Refusal) and answer.reason == pb.REASON_WAIT_CYCLE:
            names = answer.metadata["cycle"].split(" -> ")
            is_cycle = len(names) > 1 and names[0] == names[-1]
            self.require(is_cycle and set(names) <= self.mirror.sessions.keys(), f"{names}")

    def stepped(self):
        if not self.world.settled or not self.world.engine.is_idle():
            return  # The engine may not have heard yet that a waiting caller has left.
        if self.mirror.intents:
            return  # A long command may yet end what now looks stuck.
        needs = {id: self._needs_of(id, request) for id, request in self.mirror.open.items()}
        for op in open_waits(self.world):
            if op.turn:
                needs.setdefault(op.turn, []).append(awaited_by(op, self.mirror))
        while free := [id for id, own in needs.items() if all(_is_met(n, needs) for n in own)]:
            for id in free:
                del needs[id]
        self.require(not needs, f"these wait for each other: {needs}")

    def _needs_of(self, id, request):
        mirror, details = self.mirror, request.details
        is_local = request.to.startswith(f"{project_of(id)}/")
        if request.kind == pb.KIND_CONFIRMATION or request.is_job_or_alarm or not is_local:
            return []
        if details.steered_into:
            return [([beside(id, details.steered_into)], 1)]
        turn = mirror.live_turn(request.to)
        needs = [([turn], 1)] if turn else []
        if request.queue == OPEN and mirror.sessions[request.to].agent:
            needs += self._needs_of_yield(id, request)
        return needs

    def _needs_of_yield(self, id, request):
        owner = self.mirror.owners[request.to]
        resumed = [*owner.pending, *([owner.turn.work] if owner.turn else [])]
        if any(work.request == request.number for work in resumed):
            return []
        wakers = [
            other
            for other, message in self.mirror.messages.items()
            if message.details.scope == request.number
            and project_of(other) == project_of(id)
            and (message.is_open or message.queue == RESULTS)
        ]
        return [(wakers, 1)]


def _is_met(need, stuck):
    ids, count = need
    return sum(id not in stuck for id in ids) >= count
