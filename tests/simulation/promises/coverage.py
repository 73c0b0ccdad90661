"""Counts what the store has held, so that a test can show how far the runs reach."""

from tests.simulation.promises.check import Check
from turnwire_api import v1 as pb


class Coverage(Check):
    def stepped(self):
        reached = self.world.reached
        for _, old, message in self.mirror.changes(self.mirror.messages):
            reached[pb.DeliveryState.Name(message.state)] += 1
            reached[pb.Outcome.Name(message.details.outcome)] += 1
            reached["steered"] += bool(message.details.steered_into)
            reached["bundled"] += bool(message.bundle)
            reached["short cut"] += bool(message.bundle and not old and message.attempts)
            if old and old.bundle and not old.attempts:
                reached["left a segment" if not message.bundle else "delivered in a segment"] += 1
            reached["consumed in a run"] += bool(message.bundle and message.ended_at)
            reached["moved out of a run"] += bool(old and old.bundle and not message.bundle)
            reached["forwarded"] += bool(message.details.source)
        for _, _, turn in self.mirror.changes(self.mirror.turns):
            reached[pb.Trigger.Name(turn.work.trigger)] += 1
            reached[pb.TurnState.Name(turn.state)] += 1
        for changes in self.world.disk.offered.values():
            reached["consumed while packed"] += bool(changes.consumed)
        for name, project in self.world.contexts.items():
            reached["eviction"] += f"{name}/a" in self.mirror.owners.keys() - project.loaded.keys()
            for queues in project.messages.queues.mailboxes.values():
                reached["cold queue"] += any(q and q.depth > len(q.head or ()) for q in queues)
