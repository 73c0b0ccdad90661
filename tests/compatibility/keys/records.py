"""Every other type of record, and the keys within them."""

from tests.compatibility.keys.case import (
    DECADES,
    LINK,
    Case,
    refusal,
    respell_inside,
    respell_key,
    respell_sort,
)
from turnwire_api import v1 as pb


def is_held(p, session):
    return p.client.session(session).status == "held"


class Profile(Case):
    fault = respell_key("Session")

    def write(self, p):
        p.create("bot", model="large", permissions=["edit"], labels={"team": "a"}, worktree="/w")
        p.create("gone")
        p.client.archive("gone")

    def check(self, p):
        bot = p.client.session("bot")
        assert (bot.model, bot.permissions, bot.worktree) == ("large", ["edit"], "/w")
        assert bot.labels == {"team": "a"}
        assert refusal(p.client.tell, "gone", "hello") == "SESSION_ARCHIVED"


class Numbering(Case):
    fault = respell_key("Counters")

    def write(self, p):
        p.client.create_session("box")
        self.id = p.client.tell("box", "old").id
        with p.client.watch(project=p.name) as events:
            self.event = next(events).sequence

    def check(self, p):
        with p.client.watch(project=p.name) as events:
            assert next(events).sequence >= self.event > 0
        assert p.client.tell("box", "new").id != self.id
        assert p.unread("box") == ["old", "new"]


class SenderSequence(Case):
    fault = respell_key("Sender")

    def send(self, p):
        return [p.client.tell("box", "hi", sender=sender).sequence for sender in (None, "box")]

    def write(self, p):
        p.client.create_session("box")
        assert self.send(p) == [1, 1]

    def check(self, p):
        assert self.send(p) == [2, 2]


class ClosedTask(Case):
    fault = respell_key("ClosedTask")

    def write(self, p):
        p.client.create_session("a")
        p.client.create_session("b")
        p.client.finish("a", "over", sender="b", task="the task")

    def check(self, p):
        for to, sender in ("ab", "ba"):
            reason = refusal(p.client.request, to, "more", sender=sender, task="the task")
            assert reason == "TASK_CLOSED"


class Room(Case):
    fault = respell_key("Room")

    def write(self, p):
        p.client.create_session("box")
        p.client.update_room("team", add=["box"])

    def check(self, p):
        p.client.tell("team", "all")
        assert p.unread("box") == ["all"]


class SavedStates(Case):
    fault = respell_key("SavedState")

    def write(self, p):
        first, _ = (
            p.end(p.start("bot").turn_token, saved_state=pb.Body(text=state))
            for state in ("earlier", "current")
        )
        self.first = first.id

    def check(self, p):
        grant = p.start("bot")
        assert grant.state.text == "current"
        p.end(grant.turn_token)
        p.client.rollback("bot", turn=self.first)
        assert p.start("bot").state.text == "earlier"


class EndedTurn(Case):
    fault = respell_key("Turn")

    def end(self, p):
        return p.end(self.token, body=pb.Body(text="done")).id

    def write(self, p):
        p.create("bot")
        p.call("RequestTurn", session=p / "bot")
        self.token = p.take("bot").turn_token
        self.id = self.end(p)

    def check(self, p):
        assert self.end(p) == self.id
        assert p.client.turn(self.id).result == "done"


class LiveTurn(Case):
    fault = respell_key("TurnOwner")

    def write(self, p):
        grant = p.start("bot")
        self.token, self.request, self.epoch = grant.turn_token, grant.message.id, grant.turn.epoch

    def check(self, p):
        p.end(self.token, body=pb.Body(text="done"))
        assert p.client.wait(self.request).text == "done"
        assert p.start("bot").turn.epoch > self.epoch


class SigningSecret(Case):
    fault = respell_key("Secret", server=True)

    def write(self, p):
        p.client.create_session("box")
        grant = p.start("bot")
        self.tokens = [grant.turn_token, grant.session_token]

    def check(self, p):
        for token in self.tokens:
            assert p.client_of(token).tell("box", "hi").sender == p / "bot"


class RecoveryMarker(Case):
    """A start loads only the sessions that are marked, so an unmarked timer never fires."""

    fault = respell_sort("Marker")

    def write(self, p):
        p.create("bot")
        p.client.set_timer("bot", "soon", delay=3600)

    def check(self, p):
        assert p.take("bot").turn.trigger == pb.TRIGGER_SUPERVISION


class ShownNotice(Case):
    fault = respell_key("PeerMailbox")

    def write(self, p):
        self.token = p.start("bot").turn_token
        p.client.tell("bot", "first")
        self.shown = p.call("Boundary", turn_token=self.token).notice.generation

    def check(self, p):
        assert p.call("Boundary", turn_token=self.token).notice.count == 0
        p.client.tell("bot", "second")
        assert p.call("Boundary", turn_token=self.token).notice.generation > self.shown


class WakeGroup(Case):
    fault = respell_key("Session", "%/bot")

    def write(self, p):
        token = p.start("bot").turn_token
        turn = p.client_of(token)
        ids = [turn.delegate(p.agent(kid), "part", name=kid).id for kid in "ab"]
        p.call("WakeWhen", turn_token=token, message_ids=ids)
        p.end(token, pb.TURN_STATE_YIELDED)

    def check(self, p):
        p.end(p.take("a").turn_token, body=pb.Body(text="a"))
        turns = p.client.recovery("bot").turns
        assert [turn for turn in turns if turn.trigger == "result"] == []
        p.end(p.take("b").turn_token, body=pb.Body(text="b"))
        assert [result.body.text for result in p.take("bot").results] == ["a", "b"]


class Timers(Case):
    """The data is over a year old, so the timer of an hour is overdue."""

    fault = respell_key("Supervision")

    def write(self, p):
        p.create("bot")
        p.client.set_timer("bot", "soon", delay=3600, text="wake up")
        p.client.set_timer("bot", "distant", interval=DECADES)

    def check(self, p):
        assert [(one.name, one.text) for one in p.take("bot").reports] == [("soon", "wake up")]
        assert len(p.client.recovery("bot").timers) == 1
        p.client.set_timer("bot", "distant")
        assert p.client.recovery("bot").timers == []


class Heartbeat(Case):
    fault = respell_inside("Supervision", "(heartbeat)", "(heartbea~)")

    def write(self, p):
        p.create("bot")
        p.client.supervise("bot", heartbeat=DECADES)

    def check(self, p):
        assert p.client.session("bot").supervisor == p / "bot"
        assert len(p.client.recovery("bot").timers) == 1
        p.client.supervise("bot")
        assert p.client.recovery("bot").timers == []


class CancelHold(Case):
    fault = respell_inside("Supervisor", "/bot#", "/bot~")

    def write(self, p):
        p.create("bot")
        p.create("kid", parent="bot")
        p.client.cancel("bot", tree=True)

    def check(self, p):
        assert is_held(p, "bot") and is_held(p, "kid")
        p.start("bot")  # A person's request lifts a cancel's hold.
        assert not is_held(p, "kid")


class SessionHold(Case):
    fault = respell_inside("Supervisor", "/bot", "/bo~")

    def write(self, p):
        p.create("bot")
        p.client.hold("bot", reason="repairs")
        self.request = p.client.request("bot", "later").id

    def check(self, p):
        assert is_held(p, "bot")
        assert p.client.message(self.request).state == "held"
        p.client.release("bot")
        assert p.take("bot").message.id == self.request


class ProjectHold(Case):
    fault = respell_key("Supervisor")

    def write(self, p):
        p.create("bot")
        p.create("excepted")
        p.client.hold(project=p.name, reason="repairs")
        p.client.release("excepted")
        p.client.set_continuation(False, project=p.name)
        p.client.set_continuation(True, project=p.name, agent=p.agent("excepted"))

    def check(self, p):
        assert is_held(p, "bot") and not is_held(p, "excepted")
        assert not p.client.recovery("bot").continuation.enabled
        assert p.client.recovery("excepted").continuation.enabled
        p.client.release(project=p.name)
        assert not is_held(p, "bot")


class GlobalHold(Case):
    """The recorder holds everything first, and makes each case's project an exception."""

    fault = respell_key("Globals", server=True)

    def write(self, p):
        p.client.set_continuation(False, agent="cautious")

    def check(self, p):
        p.client.create_session("newcomer/bot", agent="cautious")
        assert is_held(p, "newcomer/bot")
        assert not p.client.recovery("newcomer/bot").continuation.enabled
        p.client.release(all=True)
        assert not is_held(p, "newcomer/bot")


class GlobalHistory(Case):
    fault = respell_key("Supervisor", server=True)

    def write(self, p):
        """The recorder's hold on everything is the history."""

    def check(self, p):
        history = p.client.hold_status(all=True).history
        assert [one.reason for one in history if one.scope.all] == ["recording"]


class CauseBudget(Case):
    fault = respell_key("Cause")
    limits = {"cause_turns": 1}  # noqa: RUF012

    def write(self, p):
        p.create("bot")
        p.create("other")
        p.client_of(p.start("origin").turn_token).request("bot", "work")
        self.token = p.take("bot").turn_token

    def check(self, p):
        assert refusal(p.client_of(self.token).request, "other", "more") == "LIMIT_EXCEEDED"


class UnnamedChild(Case):
    fault = respell_sort("Unnamed")
    limits = {"retention_seconds": 1}  # noqa: RUF012

    def write(self, p):
        token = p.start("bot").turn_token
        turn = p.client_of(token)
        delegation = turn.delegate(p.agent("kid"), "part")
        self.child = delegation.to
        p.end(p.take("kid").turn_token)
        turn.wait(delegation)
        p.end(token)

    def check(self, p):
        p.until(lambda: refusal(p.client.session, self.child) == "SESSION_NOT_FOUND")
        assert p.client.session("bot").turns_started == 1


class Tokens(Case):
    fault = respell_key("StoredToken", "narrow", server=True)

    def write(self, p):
        p.client.create_session("box")
        self.narrow = p.client.create_token("narrow", roles=["read"], projects=[p.name]).secret
        self.revoked = p.client.create_token("revoked", roles=["read"]).secret
        p.client.revoke_token("revoked")

    def check(self, p):
        narrow = p.client_of(self.narrow)
        assert narrow.session("box").name == p / "box"
        assert refusal(narrow.tell, "box", "hi") == "PERMISSION_DENIED"
        assert refusal(narrow.session, "profile/bot") == "PERMISSION_DENIED"
        assert refusal(p.client_of(self.revoked).session, "box") == "UNAUTHENTICATED"
        p.client.revoke_token("narrow")
        assert refusal(p.client_of(self.narrow).session, "box") == "UNAUTHENTICATED"


class Parcels(Case):
    """They were written while the link was down, and leave once it is up."""

    fault = respell_sort("Parcel")
    needs_far_server = True

    def write(self, p):
        turn = p.client_of(p.start("bot").turn_token)
        for text in ("first", "second"):
            turn.tell(f"landing/box@{LINK}", text)
        turn.delegate("helper", "part", name=f"landing/kid@{LINK}", model="small")

    def check(self, p):
        p.until(lambda: len(p.far.peek("landing/box")) == 2)
        assert [message.text for message in p.far.peek("landing/box")] == ["first", "second"]
        p.until(lambda: refusal(p.far.session, "landing/kid") is None)
        kid = p.far.session("landing/kid")
        assert (kid.parent, kid.model, kid.queued) == (f"{p / 'bot'}@here", "small", 1)
