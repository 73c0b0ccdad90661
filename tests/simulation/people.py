"""What humans, services and operators do, at random."""

from tests.simulation import cast
from tests.simulation.calls import FLEET, HUMAN, SERVICE, WAITS, op
from tests.simulation.changes import Changes
from tests.simulation.mirror import beside
from turnwire_actors.supervisor.state import Policy, Subscription
from turnwire_api import v1 as pb


class People:
    def __init__(self, world, dice, send):
        self._world, self._mirror, self._dice, self._send = world, world.mirror, dice, send
        changes = Changes(world.mirror, dice)
        self._next = dice.menu({
            self.request: 24, self.inform: 9, self.inform_many: 4, self.answer: 4, self.wait: 2,
            self.hang_up: 1, self.cancel: 3, self.withdraw: 1, self.roll_back: 1, self.archive: 1,
            self.create: 2, self.hold: 1, self.release: 3, self.discard: 1, self.resend: 1,
            self.set_continuation: 1, self.supervise: 1.5, self.set_timer: 1.5,
            self.consume_inbox: 1, self.request_turn: 1.5, self.report_error: 0.5, self.read: 3,
            changes.cancel_request: 2, changes.update: 1, changes.delete: 1,
            self.set_policy: 1.5, self.subscribe: 0.5,
        })  # fmt: skip

    def act(self):
        self._send(self._next()())

    def request(self):
        dice, fields = self._dice, cast.request(self._dice, self._world.now)
        if dice.chance(0.2):
            fields.update(sender=cast.anyone(dice), wake=dice.chance(0.7))
        elif dice.chance(0.08):
            fields.update(mode=pb.MODE_INTERRUPT)
        if dice.chance(0.1):
            fields.update(create=cast.AGENT)
        if dice.chance(0.3):
            return op("Ask", dice.pick(HUMAN, SERVICE), request=fields)
        return op("Send", dice.pick(HUMAN, SERVICE), **fields)

    def inform(self):
        sender = self._dice.pick("", "", cast.anyone(self._dice))
        return op("Send", SERVICE, sender=sender, **cast.ambient(self._dice, self._world.now))

    def inform_many(self):
        dice = self._dice
        anyone = dice.pick(("p/a", "p/box", "p/box", cast.ROOM), ("p/box",), ("p/box",))
        to = [dice.choice(anyone) for _ in range(dice.pick(1, 2, 5))]
        return op("BatchSend", SERVICE, to=to, texts=to, request_id=self._dice.id())

    def questions(self, *, ended_too=False):
        pool = self._mirror.messages if ended_too else self._mirror.open
        return [id for id, message in pool.items() if message.kind == pb.KIND_CONFIRMATION]

    def answer(self):
        dice = self._dice
        if not (asked := self.questions(ended_too=dice.chance(0.2))):
            return self.request()
        id = dice.recent(asked)
        if self._mirror.messages[id].is_question != dice.chance(0.1):
            bearer = dice.pick(HUMAN, SERVICE, SERVICE)
            return op("Respond", bearer, question_id=id, text="blue", request_id=dice.id())
        bearer = SERVICE if dice.chance(0.1) else HUMAN
        fields = {"approve": dice.chance(0.7), "request_id": dice.id()}
        return op("Answer", bearer, confirmation_id=id, **fields)

    def wait(self):
        if self._dice.chance(0.2):
            return op("WaitUntilSettled", name=self._session())
        unread = [
            beside(id, message.details.in_reply_to)
            for id, message in self._mirror.messages.items()
            if message.details.in_reply_to and not message.ended_at
        ]
        asked = unread if unread and self._dice.chance(0.7) else list(self._mirror.open)
        return op("Wait", message_ids=[self._dice.recent(asked)])

    def hang_up(self):
        if waits := [one for one in self._world.open if one.name in WAITS and not one.turn]:
            self._world.hang_up(self._dice.choice(waits))
        return self.wait()

    def cancel(self):
        dice, (session, turn) = self._dice, self._session_and_turn()
        fields = {"tree": dice.chance(0.4), "request_id": dice.id()}
        return op("Cancel", dice.pick(HUMAN, SERVICE), session=session, turn_id=turn, **fields)

    def withdraw(self):
        return op("Withdraw", message_id=self._message())

    def roll_back(self):
        session, turn = self._session_and_turn()
        return op("Rollback", name=session, turn_id=turn, request_id=self._dice.id())

    def archive(self):
        return op("ArchiveSession", name=self._session())

    def create(self):
        archived = [name for name, session in self._mirror.sessions.items() if session.archived]
        name = self._dice.recent(archived, self._session())
        has_agent = (name not in cast.MAILBOXES) != self._dice.chance(0.3)
        parent = cast.PARENTS.get(name, "")
        return op("CreateSession", name=name, agent=cast.AGENT * has_agent, parent=parent)

    def hold(self):
        return op("PlaceHold", scope=self._scope())

    def release(self):
        return op("Release", scope=self._scope())

    def discard(self):
        chosen = [self._message()] if self._dice.chance(0.3) else []
        return op("Discard", scope=self._scope(), item_ids=chosen)

    def resend(self):
        dead = [id for id, m in self._mirror.messages.items() if m.state == pb.DELIVERY_STATE_DEAD]
        return op("Resend", message_id=self._dice.recent(dead, self._message()))

    def set_continuation(self):
        project, enabled = self._dice.choice(cast.PROJECTS), self._dice.pick(False, False, True)
        call = op("SetContinuation", setting={"project": project, "enabled": enabled})
        call.project = project
        return call

    def set_policy(self):
        dice = self._dice
        if dice.chance(0.4):
            self._world.share_policy(cast.AGENT, Policy(concurrency=dice.pick(0, 1, 2, 3)))
        policy = pb.Policy(
            agent=cast.AGENT,
            project=dice.choice(cast.PROJECTS),
            concurrency=dice.pick(None, 1, 1, 2),
            attempts=dice.pick(None, None, 1, 5),
            backoff=dice.duration(0.2),
            cause_turns=dice.pick(None, None, 2, 6),
        )
        call = op("SetPolicy", policy=policy)
        call.project = policy.project
        return call

    def subscribe(self):
        dice = self._dice
        events = tuple(topic for topic in pb.Topic.values()[1:] if dice.chance(0.8))
        projects = dice.pick((), (), ("p",), ("q",))
        self._world.subscribe(dice.choice(cast.MAILBOXES), Subscription(events, projects))
        return self.request()

    def supervise(self):
        dice = self._dice
        return op(
            "Supervise",
            session=dice.pick("p/a", "p/a", "p/b", "q/x"),
            supervisor=dice.pick("", "", "p/b"),
            cancel_on_failure=dice.chance(0.5),
            heartbeat=dice.duration(0.3),
        )

    def set_timer(self):
        times = {"delay": self._dice.duration(0.8), "interval": self._dice.duration(0.3)}
        if self._dice.chance(0.2):
            times = {"cron": "*/3 * * * * *"}
        return op("SetTimer", session=self._session(), name="tick", **times)

    def consume_inbox(self):
        return op("ConsumeInbox", session=self._session(), page_size=self._dice.pick(0, 1))

    def request_turn(self):
        return op("RequestTurn", FLEET, session=self._session(), request_id=self._dice.id())

    def report_error(self):
        fields = {"error": self._dice.id(), "unowned_activity": self._dice.chance(0.6)}
        return op("ReportError", FLEET, session=self._session(), **fields)

    def read(self):
        session = self._session()
        name, fields = self._dice.pick(
            ("GetMessage", {"message_id": self._message()}),
            ("GetMessage", {"message_id": self._message()}),
            ("Peek", {"session": session}),
            ("GetSession", {"name": session}),
            ("Explain", {"name": session}),
            ("Watch", {"session": session}),
            ("ListDeadLetters", {"project": "p"}),
            ("GetHoldStatus", {"scope": self._scope()}),
            ("PreviewRecovery", {"scope": self._scope()}),
        )
        return op(name, **fields)

    def _session(self):
        return cast.anyone(self._dice)

    def _session_and_turn(self):
        turns = self._mirror.turns
        turn = self._dice.recent(list(turns)) if self._dice.chance(0.4) else ""
        return turns[turn].session if turn else self._session(), turn

    def _message(self):
        return self._dice.recent(list(self._mirror.messages))

    def _scope(self):
        if self._dice.chance(0.3):
            return {"project": self._dice.choice(cast.PROJECTS)}
        return {"session": self._session()}
