"""A worker whose turns the test plays by hand. It renews nothing, and never comes back."""

import uuid

import grpc

from turnwire_api import v1 as pb
from turnwire_api.v1.confirmations_pb2_grpc import ConfirmationServiceStub
from turnwire_api.v1.questions_pb2_grpc import QuestionServiceStub
from turnwire_api.v1.turns_pb2_grpc import TurnServiceStub

AGENT = "puppet"
PATIENCE = 60


class Puppet:
    """Once it is attached, a read sees every turn that was due: both are in one batch."""

    def __init__(self, server, projects=()):
        self.server = server
        self._channel = grpc.insecure_channel(
            server.address, [("grpc.use_local_subchannel_pool", 1)]
        )
        self._stub = TurnServiceStub(self._channel)
        self._metadata = [("authorization", f"Bearer {server.token}")]
        request = pb.AttachRequest(
            agent=AGENT, worker_id=uuid.uuid4().hex, capacity=100, projects=projects
        )
        self._events = self._stub.Attach(request, metadata=self._metadata, timeout=PATIENCE)
        next(self._events)

    def take(self):
        return Played(self, next(event.grant for event in self._events if event.HasField("grant")))

    def next_cancel(self):
        return next(event.cancelled for event in self._events if event.HasField("cancelled"))

    def call(self, method, **fields):
        request = getattr(pb, f"{method}Request")(**fields)
        stubs = (
            self._stub,
            ConfirmationServiceStub(self._channel),
            QuestionServiceStub(self._channel),
        )
        stub = next(one for one in stubs if hasattr(one, method))
        return getattr(stub, method)(request, metadata=self._metadata, timeout=PATIENCE)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._channel.close()


class Played:
    def __init__(self, puppet, grant):
        self._puppet, self.grant = puppet, grant
        self.id, self.session, self.trigger = grant.turn.id, grant.turn.session, grant.turn.trigger
        self.text = grant.message.body.text
        self.token = grant.turn_token

    def delegate(self, child, text="work"):
        body = pb.Body(text=text)
        return self._call("Delegate", agent=AGENT, name=child, body=body).message.id

    def job(self):
        return self._call("StartJob", name="build").message.id

    def milestone(self, text):
        self._call("ReportMilestone", text=text)

    def ask_to_confirm(self, prompt):
        self._call("RequestConfirmation", prompt=prompt)

    def question(self, prompt):
        self._call("AskQuestion", prompt=prompt)

    def complete(self, text="done"):
        self._call("EndTurn", state=pb.TURN_STATE_COMPLETED, body=pb.Body(text=text))

    def yield_(self):
        self._call("EndTurn", state=pb.TURN_STATE_YIELDED)

    def _call(self, method, **fields):
        return self._puppet.call(method, turn_token=self.token, **fields)
