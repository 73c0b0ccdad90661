"""The keys that are stored on a message: its request id in each form, and its progress key."""

from tests.compatibility.keys.case import (
    LINK,
    Case,
    from_abroad,
    refusal,
    respell_column,
    respell_inside,
)
from turnwire_api import v1 as pb

LARGE = bytes(range(256)) * 12  # Too large to be stored in its message's row.


def respell_id(like):
    return respell_column("request_id", like)


class ChosenId(Case):
    fault = respell_id("%")

    def send(self, p):
        return [
            p.client.tell("box", LARGE, request_id="großes Paket 📦").id,
            p.client.request("box", "as a session", sender="peer", request_id="once").id,
        ]

    def write(self, p):
        p.client.create_session("box")
        p.client.create_session("peer")
        self.ids = self.send(p)

    def check(self, p):
        assert self.send(p) == self.ids
        assert p.unread("box") == [LARGE, "as a session"]
        assert refusal(p.client.tell, "box", "other", request_id="großes Paket 📦") == (
            "REQUEST_ID_REUSED"
        )


class TurnKeys(Case):
    fault = respell_id("mail\t%")

    def send(self, p):
        turn = p.client_of(self.token)
        return [
            turn.tell("box", "news", key="tell").id,
            turn.request("box", "question", key="request").id,
            turn.delegate("absent", "part", key="delegate").id,
            p.call("StartJob", turn_token=self.token, name="build", key="job").message.id,
        ]

    def write(self, p):
        p.client.create_session("box")
        self.token = p.start("bot").turn_token
        self.ids = self.send(p)

    def check(self, p):
        assert self.send(p) == self.ids


class ConfirmationKey(Case):
    fault = respell_id("confirmation\t%")

    def ask(self, p):
        question = {"prompt": "Ship?", "action": "ship v2", "options": ["now", "later"]}
        return p.call("RequestConfirmation", turn_token=self.token, key="ship", **question)

    def write(self, p):
        self.token = p.start("bot").turn_token
        self.id = self.ask(p).confirmation.id
        p.client.answer(self.id, approve=True, option="now")

    def check(self, p):
        again = self.ask(p).confirmation
        assert (again.id, again.outcome) == (self.id, pb.OUTCOME_APPROVED)


class AnswerId(Case):
    fault = respell_id("answer")

    def ask_and_deny(self, p):
        asked = p.call("RequestConfirmation", turn_token=self.token, prompt="Go?", request_id="ask")
        id = asked.confirmation.id
        return p.call("Answer", confirmation_id=id, approve=False, request_id="answer").confirmation

    def write(self, p):
        self.token = p.start("bot").turn_token
        self.id = self.ask_and_deny(p).id

    def check(self, p):
        again = self.ask_and_deny(p)
        assert (again.id, again.outcome) == (self.id, pb.OUTCOME_DENIED)


class ReplyId(Case):
    fault = respell_id("reply\t%")

    def reply(self, p):
        fields = {"message_id": self.asked, "receiver_id": "r", "body": pb.Body(text="yes")}
        return p.call("Reply", request_id="once", **fields).message.id

    def write(self, p):
        p.client.create_session("box")
        self.asked = p.client.request("box", "well?").id
        self._stream = p.call("Receive", sessions=[p / "box"], receiver_id="r", window=1)
        next(response for response in self._stream if response.messages)
        self.id = self.reply(p)

    def check(self, p):
        assert self.reply(p) == self.id
        assert p.client.wait(self.asked).text == "yes"


class ResendId(Case):
    fault = respell_id("resend\t%")

    def write(self, p):
        grant = p.start("bot")
        p.end(grant.turn_token, pb.TURN_STATE_LOST, error="it crashed")
        self.dead = grant.message.id
        self.copy = p.client.resend(self.dead).id

    def check(self, p):
        assert [message.id for message in p.client.dead_letters()] == [self.dead]
        assert p.client.resend(self.dead).id == self.copy


class MailFromLink(Case):
    fault = respell_id("from\t%")

    def write(self, p):
        p.client.create_session("box")
        assert p.forward(message=from_abroad(p / "box")) is None

    def check(self, p):
        assert p.forward(message=from_abroad(p / "box")) is None
        assert p.unread("box") == ["hello"]


class ReplyFromLink(Case):
    fault = respell_id("from\t%")

    def reply(self, p):
        fields = {"kind": pb.KIND_TERMINAL, "in_reply_to": self.asked, "outcome": pb.OUTCOME_OK}
        assert p.forward(message=from_abroad(p / "box", **fields)) is None

    def write(self, p):
        p.client.create_session("box")
        self.asked = p.client.request(f"abroad/peer@{LINK}", "well?", sender="box").id
        self.reply(p)

    def check(self, p):
        self.reply(p)
        assert p.unread("box") == ["hello"]


class RequestFromProject(Case):
    """A cancel that follows a request into another project must find its copy there."""

    fault = respell_id("from\t%")

    def write(self, p):
        p.create("bot")
        p.client.create_session("neighbour/asker")
        self.asked = p.client.request("bot", "well?", sender="neighbour/asker").id
        p.until(lambda: p.client.message(self.asked).state == "delivered")

    def check(self, p):
        assert p.client.session("bot").queued == 1
        p.client.withdraw(self.asked)
        p.until(lambda: p.client.session("bot").queued == 0)


class InboxId(Case):
    fault = respell_inside("TurnOwner", "open-once", "open-onc~")

    def open(self, p):
        response = p.call("OpenInbox", turn_token=self.token, request_id="open-once")
        return [message.body.text for message in response.messages]

    def write(self, p):
        self.token = p.start("bot").turn_token
        p.client.tell("bot", "news")
        assert self.open(p) == ["news"]

    def check(self, p):
        assert self.open(p) == ["news"]


class ProgressKey(Case):
    fault = respell_column("supersede", "progress")

    def write(self, p):
        p.create("bot")
        p.client.tell("bot", "10%", supersede="progress")

    def check(self, p):
        p.client.tell("bot", "20%", supersede="progress")
        assert p.unread("bot") == ["20%"]
