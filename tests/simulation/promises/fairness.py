from collections import Counter, defaultdict

from tests.simulation.calls import accepted, mail_in
from tests.simulation.mirror import project_of
from tests.simulation.promises.check import Check
from turnwire_api import v1 as pb


class Fairness(Check):
    """Counts the humans' requests that receivers take in a row from each plain mailbox."""

    promise = "humans do not starve others"

    def __init__(self, world):
        super().__init__(world)
        self._streaks, self._given = Counter(), defaultdict(list)

    def answered(self, op, answer):
        if op.name != "Receive" or not accepted(answer):
            return
        if answer.HasField("lease"):  # The count need not outlive a mailbox's receivers.
            self._streaks -= Counter({name: self._streaks[name] for name in op.request.sessions})
        for message in mail_in(answer):
            if message.kind == pb.KIND_REPLY_REQUIRED:
                self._given[message.to].append(message.origin)

    def stepped(self):
        given, self._given = self._given, defaultdict(list)
        if not self.world.settled:
            self._streaks.clear()
            return
        for name, origins in given.items():
            # Two receivers cannot tell which was served first, so any other request ends a streak.
            only_humans = set(origins) == {pb.ORIGIN_HUMAN}
            streak = self._streaks[name] = self._streaks[name] + len(origins) if only_humans else 0
            if streak > self.world.limits.human_streak:
                passed = [id for id in self.mirror.open if self._was_passed_over(id, name)]
                self.require(not passed, f"{streak} humans in a row went ahead of {passed}")

    def _was_passed_over(self, id, mailbox):
        request = self.mirror.open[id]
        is_other = request.to == mailbox and request.origin != pb.ORIGIN_HUMAN
        has_arrived = mailbox.startswith(f"{project_of(id)}/") and id not in self.mirror.before
        return is_other and has_arrived and request.state == pb.DELIVERY_STATE_QUEUED
