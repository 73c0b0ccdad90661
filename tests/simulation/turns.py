"""A turn as its worker knows it, and what it does at random."""

from functools import partial

from tests.simulation import cast
from tests.simulation.calls import accepted, turn_op
from tests.simulation.mirror import beside
from tests.simulation.output import Output
from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb

_ENDINGS = (
    *[pb.TURN_STATE_COMPLETED] * 6,
    *[pb.TURN_STATE_LOST] * 2,
    *(pb.TURN_STATE_FAILED, pb.TURN_STATE_CANCELLED, pb.TURN_STATE_YIELDED),
)
_NEW_PIECES = {
    "Record": (0, 1, 1, 3),
    "EndTurn": (0, 0, 2),
    **dict.fromkeys(("RequestConfirmation", "AskQuestion", "FinishStep"), (0, 0, 1)),
}


class HeldTurn:
    def __init__(self, world, dice, grant, jobs, is_durable):
        self._world, self._dice, self._jobs = world, dice, jobs
        self.grant = grant
        self.admitted = grant.turn.state == pb.TURN_STATE_RUNNING
        self.cancelled = self.over = self.has_acted = False
        self._steps = []
        """The keys of those that it is running."""
        self.waits, self._output = [], Output(dice, grant)
        ending = pb.TURN_STATE_FAILED if grant.turn.attempt > 1 else pb.TURN_STATE_LOST
        plan = dice.pick(self.confirm, partial(self._op, "EndTurn", state=ending, error=dice.id()))
        self.plans = [plan] * dice.chance(0.7 if grant.turn.attempt > 1 else 0.15)
        """What it will most likely do next, as a real agent would."""
        far = "p/a" if grant.turn.session.startswith("q/") else "q/x"
        if dice.chance(0.7 if grant.message.sender == far else 0.15):
            question = {"to": far, "body": dice.body(), "request_id": dice.id()}
            self.plans = [partial(self._op, "Ask", **question)]  # Two of these make a cycle.
        if is_durable:
            self.plans = [dice.pick(*[self.begin_step] * 3, self.question, self.set_alarm)]
        self._asked = [  # A wake or a retry remembers what was asked for its request.
            id
            for id, message in world.mirror.open.items()
            if beside(id, message.details.scope) == grant.turn.message_id
        ]

    @property
    def is_waiting(self):
        return any(not wait.done for wait in self.waits)

    @property
    def is_being_steered(self):
        requests = self._world.mirror.open.values()
        steering = (request.to for request in requests if request.details.mode == pb.MODE_STEER)
        return self.grant.turn.session in steering

    def admit(self):
        state = self._dice.body() if self._dice.chance(0.2) else None
        return self._op("Admit", saved_state=state)

    def complete(self):
        return self._op(
            "EndTurn", state=pb.TURN_STATE_COMPLETED, body=self._dice.body(), compact=True
        )

    def end(self):
        dice = self._dice
        yields = self._asked and dice.chance(0.6)
        return self._op(
            "EndTurn",
            state=pb.TURN_STATE_YIELDED if yields else dice.choice(_ENDINGS),
            body=dice.body(),
            saved_state=dice.body() if dice.chance(0.3) else None,
            error=dice.id(),
            stopping=dice.chance(0.2),
            yield_if_outstanding=dice.chance(0.5),
        )

    def request(self):
        return self._op("Send", wake=self._dice.chance(0.7), **self._keyed(cast.request))

    def ask(self):
        return self._op("Ask", **self._keyed(cast.request))

    def inform(self):
        return self._op("Send", **self._keyed(cast.ambient))

    def delegate(self):
        dice, key = self._dice, self._dice.pick("", "", "child")
        return self._op(
            "Delegate",
            agent=cast.AGENT,
            name=dice.pick("", *cast.CHILDREN),
            body=pb.Body(text="help"),
            deadline=dice.duration(0.1),
            key=key,
            request_id=dice.id(),
        )

    def confirm(self):
        dice = self._dice
        return self._op(
            "RequestConfirmation",
            prompt=dice.pick("Ship?", "Ship?", "Ship?", "Delete?"),
            key=dice.pick("", "ship", "ship"),
            deadline=dice.duration(0.4),
            request_id=dice.id(),
            step=dice.recent(self._steps, ""),
        )

    def question(self):
        dice = self._dice
        return self._op(
            "AskQuestion",
            prompt=dice.pick("Ship?", "Which?"),
            key=dice.pick("", "ship"),
            deadline=dice.duration(0.3),
            request_id=dice.id(),
            step=dice.recent(self._steps, ""),
        )

    def begin_step(self):
        key, parent = (
            self._dice.pick(*["pay"] * 5, "mail"),
            self._dice.recent(self._steps, ""),
        )
        return self._op("BeginStep", key=key, parent=parent, request_id=self._dice.id())

    def finish_step(self):
        if not self._steps:
            return self.begin_step()
        key = self._steps.pop() if self._dice.chance(0.8) else self._steps[0]
        return self._op("FinishStep", key=key, result=pb.Body(text=self._dice.id()))

    def set_alarm(self):
        after = {"seconds": self._dice.pick(0, 1, 2)}
        return self._op("SetAlarm", key=self._dice.pick("nap", "doze"), after=after)

    def retry(self):
        dice = self._dice
        retry = pb.Retry(after=dice.duration(0.7))
        retry.keep_attempt = retry.HasField("after") and dice.chance(0.2)
        return self._op("EndTurn", state=pb.TURN_STATE_LOST, error=dice.id(), retry=retry)

    def hand_back(self):
        unstarted = not self.has_acted
        return self._op("EndTurn", state=pb.TURN_STATE_LOST, stopping=True, unstarted=unstarted)

    def start_job(self):
        key = self._dice.pick("", "job")
        return self._op("StartJob", name="build", key=key, request_id=self._dice.id())

    def wait(self):
        return self._for_some("Wait")

    def wake_when(self):
        return self._for_some("WakeWhen")

    def boundary(self):
        return self._op("Boundary", request_id=self._dice.id())

    def open_inbox(self):
        return self._op("OpenInbox", request_id=self._dice.id(), page_size=self._dice.pick(0, 1))

    def record(self):
        return self._op("Record")

    def report_milestone(self):
        return self._op("ReportMilestone", text="halfway")

    def cancel_child(self):
        dice = self._dice
        fields = {"tree": dice.chance(0.5), "request_id": dice.id()}
        return self._op("Cancel", session=dice.choice(cast.CHILDREN), **fields)

    def withdraw(self):
        return self._op("Withdraw", message_id=self._dice.recent(self._asked))

    def _for_some(self, name):
        pool = self._asked
        if self._dice.chance(0.15):  # It knows an id from its saved state, or from mail.
            project = self.grant.turn.id[:2]
            pool = [id for id in self._world.mirror.open if id.startswith(project)]
        if not (ids := self._dice.some(pool)):
            return self.request()
        return self._op(name, message_ids=ids, count=self._dice.randrange(len(ids)))

    def _keyed(self, draw):
        fields = draw(self._dice, self._world.now)
        if self._dice.chance(0.3):
            fields.update(key=f"{fields['to']} {fields['kind']}", body=pb.Body(text="same"))
        return fields

    def _op(self, name, /, **fields):
        if counts := _NEW_PIECES.get(name):
            fields["output"] = self._output.gather(*counts)
        self.has_acted = True
        then = partial(self._learn, name, fields)
        op = turn_op(name, self.grant, then=then, **fields)
        if name in ("Ask", "Wait"):
            self.waits.append(op)
        return op

    def _learn(self, name, fields, answer):
        self._output.learn(fields.get("output"), answer)
        if isinstance(answer, Refusal) and answer.reason == pb.REASON_STALE_TURN:
            self.cancelled, self.over = True, self.over or name == "EndTurn"
        if not accepted(answer):
            return
        self.admitted |= name == "Admit"
        self.over |= name == "EndTurn"
        if name == "RequestConfirmation":
            self._asked.append(answer.confirmation.id)
            self.plans = [partial(self._op, "Wait", message_ids=[answer.confirmation.id])]
        elif name in ("AskQuestion", "SetAlarm"):
            self._asked.append(id := (answer.message if name == "SetAlarm" else answer.question).id)
            self.plans = [self._dice.pick(partial(self._op, "Wait", message_ids=[id]), self.end)]
        elif name == "BeginStep" and not answer.finished:
            self._steps.append(fields["key"])
            next_moves = (*[self.finish_step] * 2, self.confirm, self.hand_back, self.retry)
            self.plans = [self._dice.choice(next_moves)]
        elif name in ("BeginStep", "FinishStep"):
            next_moves = (*[self.hand_back] * 4, self.retry, self.set_alarm, self.question)
            self.plans = [self._dice.choice(next_moves)]
        elif name == "Wait" and self._dice.chance(0.3):
            self.plans = [partial(self._op, "EndTurn", state=pb.TURN_STATE_LOST)]
        elif name == "WakeWhen":
            self.plans = [self.end]
        elif name in ("Send", "Delegate", "StartJob"):
            if answer.message.kind == pb.KIND_REPLY_REQUIRED:
                self._asked.append(answer.message.id)
            if name == "StartJob":
                self._jobs[answer.message.id] = None


WEIGHTS = {
    HeldTurn.end: 14, HeldTurn.request: 8, HeldTurn.ask: 5, HeldTurn.inform: 3,
    HeldTurn.delegate: 5, HeldTurn.confirm: 6, HeldTurn.start_job: 2, HeldTurn.wait: 7,
    HeldTurn.wake_when: 2, HeldTurn.boundary: 4, HeldTurn.open_inbox: 3,
    HeldTurn.report_milestone: 1, HeldTurn.cancel_child: 1, HeldTurn.withdraw: 0.5,
    HeldTurn.record: 8, HeldTurn.question: 3, HeldTurn.begin_step: 3, HeldTurn.finish_step: 2,
    HeldTurn.set_alarm: 2, HeldTurn.retry: 2, HeldTurn.hand_back: 1,
}  # fmt: skip
