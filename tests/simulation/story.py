"""A world for telling one short story in, under all the same checks."""

from contextlib import contextmanager

from tests.simulation import boundaries
from tests.simulation.calls import FLEET, HUMAN, op, turn_op
from tests.simulation.world import World
from turnwire_actors.kernel.limits import Limits
from turnwire_api import v1 as pb

BODY = pb.Body(text="hello")


@contextmanager
def story(**limits):
    with boundaries.watched(), World(Limits(**limits)).running() as world:
        yield Story(world)


class Story:
    def __init__(self, world):
        self.world, self.grants = world, []
        for name in ("p/a", "p/b", "q/x"):
            self.call("CreateSession", name=name, agent="bot")
        self.call("CreateSession", name="p/box")

    def call(self, name, bearer=HUMAN, /, **fields):
        return self.run(op(name, bearer, **fields)).answer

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

        return self.run(op("Attach", FLEET, then=hear, agent="bot", worker_id="w", **traits))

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

    def end(self, grant, state=pb.TURN_STATE_COMPLETED):
        return self.turn_call("EndTurn", grant, state=state)

    def advance(self, seconds):
        self.world.now += seconds
        self.world.step()

    def message(self, id):
        return self.call("GetMessage", message_id=id).message
