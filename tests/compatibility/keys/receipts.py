"""Receipts: a command that the release ran is not run again when it is repeated."""

from tests.compatibility.keys.case import LINK, Case, from_abroad, respell_key
from turnwire_api import v1 as pb


def batch(p, texts):
    response = p.call("BatchSend", to=[p / "box"] * len(texts), texts=texts, request_id="once")
    return [id for run in response.runs for id in run.ids or [run.shared.id]]


class BatchReceipt(Case):
    fault = respell_key("Receipt", "batch %")

    def write(self, p):
        p.client.create_session("box")
        self.ids = batch(p, ["a", "b"])

    def check(self, p):
        assert batch(p, ["a", "b"]) == self.ids
        assert p.unread("box") == ["a", "b"]


class BatchReceiptOfRun(Case):
    """A batch that goes straight to a receiver is stored as one run, and not as messages."""

    fault = respell_key("Receipt", "batch %")
    texts = ("consumed", "returned", "delivered")

    def write(self, p):
        p.client.create_session("box")
        self._stream = p.call("Receive", sessions=[p / "box"], receiver_id="r", window=10)
        next(self._stream)
        self.ids = batch(p, self.texts)
        p.call("Acknowledge", receiver_id="r", message_ids=self.ids[:1])
        p.call("UpdateDeliveries", receiver_id="r", return_ids=self.ids[1:2], project=p.name)

    def check(self, p):
        assert batch(p, self.texts) == self.ids
        consumed, returned, delivered = map(p.client.message, self.ids)
        assert (consumed.text, consumed.state) == ("consumed", "consumed")
        assert (returned.text, returned.state) == ("returned", "dead")  # It had one attempt.
        assert (delivered.text, p.unread("box")) == ("delivered", ["delivered"])


class CancelReceipt(Case):
    fault = respell_key("Receipt", "cancel %")

    def cancel(self, p):
        return list(p.call("Cancel", session=p / "bot", request_id="once").message_ids)

    def write(self, p):
        self.ended = [p.start("bot").message.id]
        assert self.cancel(p) == self.ended

    def check(self, p):
        assert self.cancel(p) == self.ended


class CancelReceiptOfTurn(Case):
    fault = respell_key("Receipt", "cancel %")

    def cancel(self, p):
        p.call("Cancel", session=p / "kid", turn_token=self.token, request_id="once")

    def write(self, p):
        self.token = p.start("bot").turn_token
        turn = p.client_of(self.token)
        turn.delegate("absent", "first", name="kid")
        self.cancel(p)
        self.newer = turn.delegate("absent", "second", name="kid").id

    def check(self, p):
        self.cancel(p)
        assert p.client.message(self.newer).outcome is None


class CancelReceiptOverLink(Case):
    fault = respell_key("Receipt", f"cancel %@{LINK} %")
    to = f"abroad/peer@{LINK}"

    def cancel(self, p):
        return list(p.call("Cancel", session=self.to, request_id="once").message_ids)

    @classmethod
    def project(cls):
        return "default"  # Where a client's own requests over a link are kept.

    def write(self, p):
        self.ended = [p.client.request(self.to, "first").id]
        assert self.cancel(p) == self.ended
        self.newer = p.client.request(self.to, "second").id

    def check(self, p):
        assert self.cancel(p) == self.ended
        assert p.client.message(self.newer).outcome is None


class RollbackReceipt(Case):
    fault = respell_key("Receipt", "rollback %")

    def roll_back(self, p):
        return p.call("Rollback", name=p / "bot", request_id="once").session.generation

    def write(self, p):
        p.create("bot")
        self.generation = self.roll_back(p)

    def check(self, p):
        assert self.roll_back(p) == self.generation


class RequestedTurnReceipt(Case):
    fault = respell_key("Receipt", "turn %")

    def ask(self, p):
        return p.call("RequestTurn", session=p / "bot", note="resume", request_id="once").item_id

    def write(self, p):
        p.create("bot")
        self.item = self.ask(p)

    def check(self, p):
        assert self.ask(p) == self.item
        assert p.take("bot").note == "resume"


class Tombstone(Case):
    """A cancel overtook its request, which must be refused when it comes."""

    fault = respell_key("Receipt", "stopped %")

    def write(self, p):
        p.create("bot")
        cancel = pb.ParcelCancel(message_id="abroad:m1", sender="abroad/peer", reason="too late")
        assert p.forward(cancel=cancel) is None

    def check(self, p):
        request = from_abroad(p / "bot", kind=pb.KIND_REPLY_REQUIRED)
        assert p.forward(message=request) == "ALREADY_SETTLED"
        assert p.client.session("bot").queued == 0


class MilestoneReceipt(Case):
    fault = respell_key("Receipt", "milestone %")

    def report(self, p):
        parent = f"{p / 'bot'}@here"
        milestone = pb.ParcelMilestone(parent=parent, child="abroad/kid", text="half", id="1 2.5")
        assert p.forward(milestone=milestone) is None

    def write(self, p):
        self.token = p.start("bot").turn_token
        p.client_of(self.token).delegate("absent", "part", name=f"abroad/kid@{LINK}")
        self.report(p)

    def check(self, p):
        self.report(p)
        p.end(self.token, pb.TURN_STATE_YIELDED)
        reports = p.take("bot").reports
        assert [one.text for one in reports if one.kind == pb.REPORT_KIND_MILESTONE] == ["half"]
