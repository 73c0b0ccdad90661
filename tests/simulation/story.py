"""A world for telling one short story in, under all the same checks.

It begins with the agents' sessions `p/a`, `p/b` and `q/x`, and the plain mailbox `p/box`. Each call
is one batch of a real engine, and time passes only in `advance`.
"""

from contextlib import contextmanager

from tests.simulation import boundaries
from tests.simulation.calls import FLEET, HUMAN, accepted, mail_in, op, turn_op
from tests.simulation.world import World
from turnwire_actors import Limits, Refusal, word
from turnwire_api import v1 as pb

BODY = pb.Body(text="hello")


@contextmanager
def story(**limits):
    with boundaries.watched(), World(Limits(**limits)).running() as world:
        yield Story(world)


def refusal(answer):
    """The reason for which a call was refused, or "" if it was not."""
    return word(pb.Reason, answer.reason) if isinstance(answer, Refusal) else ""


class Story:
    def __init__(self, world):
        self.world, self.grants, self.cancelled = world, [], []
        for name in ("p/a", "p/b", "q/x"):
            self.call("CreateSession", name=name, agent="bot")
        self.call("CreateSession", name="p/box")

    def call(self, name, bearer=HUMAN, /, **fields):
        return self.run(op(name, bearer, **fields)).answer

    def in_project(self, project, name, bearer=HUMAN, /, **fields):
        """One project's share of a call that spans them."""
        call = op(name, bearer, **fields)
        call.project = project
        return self.run(call).answer

    def events(self, project):
        """A message's change of state is a tuple that begins with its number and kind."""
        return [event for _, _, event in self.world.engine.hosted[project].log.after(0)]

    def turn_call(self, name, grant, /, **fields):
        return self.run(turn_op(name, grant, **fields)).answer

    def run(self, call):
        self.world.submit(call)
        self.world.step()
        return call

    def attach(self, **traits):
        def hear(event):
            if isinstance(event, pb.AttachResponse) and event.HasField("grant"):
                self.grants.append(event.grant)
            elif isinstance(event, pb.AttachResponse) and event.HasField("cancelled"):
                self.cancelled.append(event.cancelled.turn_id)

        return self.run(op("Attach", FLEET, then=hear, agent="bot", worker_id="w", **traits))

    def receive(self, mailbox, receiver="r", **fields):
        """Returns a list, which grows by each message that the receiver is given."""
        mail = []

        def hear(response):
            mail.extend(mail_in(response) if accepted(response) else ())

        self.run(
            op("Receive", FLEET, then=hear, sessions=[mailbox], receiver_id=receiver, **fields)
        )
        return mail

    def tell(self, to, **fields):
        return self.call("Send", to=to, kind=pb.KIND_INFORMATIONAL, body=BODY, **fields).message.id

    def request(self, to, bearer=HUMAN, **fields):
        fields |= {"to": to, "kind": pb.KIND_REPLY_REQUIRED, "body": BODY}
        if isinstance(bearer, pb.Grant):
            return self.turn_call("Send", bearer, **fields).message.id
        return self.call("Send", bearer, **fields).message.id

    def turn(self, session):
        """Starts a turn with a request."""
        self.request(session)
        return self.grants[-1]

    def confirm(self, grant, **fields):
        return self.turn_call("RequestConfirmation", grant, prompt="Ship?", **fields).confirmation

    def question(self, grant, **fields):
        return self.turn_call("AskQuestion", grant, prompt="Which?", **fields).question

    def begin_step(self, grant, key, **fields):
        return self.turn_call("BeginStep", grant, key=key, **fields)

    def finish_step(self, grant, key, text="done", **fields):
        return self.turn_call("FinishStep", grant, key=key, result=pb.Body(text=text), **fields)

    def alarm(self, grant, seconds, key="nap"):
        return self.turn_call("SetAlarm", grant, key=key, after={"seconds": seconds}).message.id

    def wait(self, grant, id):
        """Returns the call, whose `answer` is set once the wait is over."""
        return self.run(turn_op("Wait", grant, message_ids=[id]))

    def hand_back(self, grant, **fields):
        """Returns the next turn of its session."""
        self.end(grant, pb.TURN_STATE_LOST, stopping=True, **fields)
        return self.latest(grant.turn.session)

    def delegate(self, grant, child, **fields):
        return self.turn_call(
            "Delegate", grant, agent="bot", name=child, body=BODY, **fields
        ).message.id

    def renew(self, grant):
        call = op("RenewLeases", FLEET, worker_id="w", ids=[grant.turn.id])
        call.project = grant.turn.session.partition("/")[0]
        self.run(call)

    def end(self, grant, state=pb.TURN_STATE_COMPLETED, **fields):
        return self.turn_call("EndTurn", grant, state=state, **fields)

    def advance(self, seconds):
        self.world.now += seconds
        self.world.step()

    def message(self, id):
        return self.call("GetMessage", message_id=id).message

    def state(self, id):
        return word(pb.DeliveryState, self.message(id).state)

    def outcome(self, id):
        """Of a request or confirmation: "open" until it has one."""
        outcome = self.message(id).outcome
        return word(pb.Outcome, outcome) if outcome else "open"

    def session(self, name):
        return self.call("GetSession", name=name).session

    def turns(self, session):
        """The session's grants so far."""
        return [grant for grant in self.grants if grant.turn.session == session]

    def latest(self, session):
        return self.turns(session)[-1]

    def served(self, session):
        """The request of each of the session's turns so far."""
        return [grant.message.id for grant in self.turns(session)]

    def triggers(self, session):
        return [word(pb.Trigger, grant.turn.trigger) for grant in self.turns(session)]
