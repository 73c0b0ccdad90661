from dataclasses import replace
from operator import attrgetter

from tests.simulation.calls import accepted
from tests.simulation.mirror import project_of
from tests.simulation.promises.check import Check, grant_in, replies_in
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.mail.message import DONE
from turnwire_api import v1 as pb

_fixed = attrgetter("kind", "sender", "to", "origin", "sequence", "body", "request_id", "task")
_RECEIPTS = ("Send", "Delegate", "StartJob", "Reply", "Resend")


class Durability(Check):
    """A receipt is compared with the store at the moment that it leaves the engine."""

    promise = "an accepted message is on disk"

    def __init__(self, world):
        super().__init__(world)
        self._firsts, self._removed = {}, set()

    def answered(self, op, answer):
        for reply in replies_in(op, answer):
            self._stored(reply)
        if grant := grant_in(op, answer):
            self.require(grant.turn.id in self.mirror.turns, f"{grant.turn.id} is not stored")
        elif op.name in _RECEIPTS and accepted(answer):
            if answer.message.copies and answer.message.id in self._removed:
                return  # The clock jumped past its retention between two slices of a room's copies.
            stored = self._stored(answer.message)
            if op.name == "Send" and not self.mirror.is_erased(stored):
                body = op.request.body.SerializeToString()
                intact = stored.size == len(body) and stored.body in (None, body)
                self.require(intact, f"{answer.message.id} is stored with another body")
        elif op.name == "BatchSend" and accepted(answer):
            for run in answer.runs:
                for id, to, sender in zip(run.ids, run.to, run.senders, strict=True):
                    self._stored(pb.Message(id=id, to=to, sender=sender, kind=run.shared.kind))
        elif op.name == "GetMessage":
            self._check_read(op.request.message_id, answer)

    def stepped(self):
        for id, old, new in self.mirror.changes(self.mirror.messages):
            if old:
                kept = replace(old, body=b"") if self.mirror.is_erased(new) else old
                self.require(_fixed(kept) == _fixed(new), f"{id} was rewritten")
                stays = old.queue != DONE or (new.queue, new.state) == (DONE, old.state)
                self.require(stays, f"{id} had ended, and has changed its state")
            elif new.request_id and new.kind != pb.KIND_CONFIRMATION:
                key = project_of(id), new.sender, new.request_id
                first, self._firsts[key] = self._firsts.get(key), id
                earlier = self.mirror.messages.get(first)
                self.require(not earlier or earlier.details.sender_deleted, f"{id} repeats {first}")

    def removed(self, id, message):
        self._removed.add(id)
        age = self.world.now - message.ended_at
        is_history = message.queue == DONE and not message.is_open
        self.require(is_history and age >= self.world.limits.retention_seconds, f"{id} is gone")

    def _stored(self, seen):
        stored = self.mirror.messages.get(seen.id)
        self.require(stored, f"{seen.id} was given out, and is not stored")
        same = (stored.to, stored.sender, stored.kind) == (seen.to, seen.sender, seen.kind)
        self.require(same, f"{seen.id} is stored as another message")
        return stored

    def _check_read(self, id, answer):
        stored = self.mirror.messages.get(id)  # Reads come before their step's commit.
        if isinstance(answer, Refusal):
            lost = stored and answer.reason == pb.REASON_MESSAGE_NOT_FOUND
            self.require(not lost, f"{id} is stored, and cannot be read")
        elif stored and self.world.settled and not self.world.disk.struck:
            shown = answer.message
            states = (stored.state, pb.DELIVERY_STATE_HELD)
            self.require(shown.state in states, f"{id} is read in a state that is not stored")
            self.require(shown.body.ByteSize() == stored.size, f"{id} is read with another body")
