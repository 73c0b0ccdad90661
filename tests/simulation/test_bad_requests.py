"""Whatever is sent to any route of a real server, it works or is refused with a reason."""

import logging

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2
from grpc_status import rpc_status
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.simulation.calls import WAITS
from tests.simulation.requests import fill
from turnwire.testing import LocalServer
from turnwire_api import v1 as pb
from turnwire_services.rpc.services import SERVICES

pytestmark = pytest.mark.programs

METHODS = {m.name: m for service in SERVICES for m in service.methods if not m.client_streaming}
LINK_ROUTES = [name for name, m in METHODS.items() if m.containing_service.name == "LinkService"]
seeded = settings(
    max_examples=settings().max_examples // 10,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],  # Examples change the server, so one cannot be shrunk.
    suppress_health_check=list(HealthCheck),
)


class Caller:
    def __init__(self, channel, token):
        self._channel, self._metadata = channel, [("authorization", f"Bearer {token}")]

    def start(self, name, data, seconds=60):
        method = METHODS[name]
        path = f"/{method.containing_service.full_name}/{name}"
        parse = GetMessageClass(method.output_type).FromString
        call = self._channel.unary_stream(path, response_deserializer=parse)
        return call(data, metadata=self._metadata, timeout=seconds)

    def call(self, name, /, **fields):
        data = getattr(pb, f"{name}Request")(**fields).SerializeToString()
        return next(self.start(name, data))

    def expect_no_bug(self, name, data):
        responses = self.start(name, data, 0.05 if name in WAITS else 60)
        try:
            next(responses, None)
            responses.cancel()
        except grpc.RpcError as error:
            if name in WAITS and error.code() == grpc.StatusCode.DEADLINE_EXCEEDED:
                return
            info = error_details_pb2.ErrorInfo()
            rpc_status.from_call(error).details[0].Unpack(info)
            assert pb.Reason.Value(f"REASON_{info.reason}") != pb.REASON_INTERNAL
            assert error.code() != grpc.StatusCode.UNAVAILABLE, error.details()


@pytest.fixture(scope="module")
def callers():
    with (
        LocalServer(lease_seconds=600.0) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        operator = Caller(channel, server.token)
        made = operator.call("CreateToken", token={"name": "far", "link": "far"})
        yield operator, Caller(channel, made.secret)


@pytest.fixture(autouse=True)
def no_logged_errors(caplog):
    yield
    assert [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR] == []


def set_scene(operator, project):
    """A project with a live turn, an open confirmation and mail. Returns values by field name."""
    operator.call("Release", scope={"all": True})
    agent, box = f"{project}/a", f"{project}/box"
    operator.call("CreateSession", name=agent, agent=project)
    operator.call("CreateSession", name=box)
    mail = {"kind": pb.KIND_REPLY_REQUIRED, "body": {"text": "hello"}}
    ids = [operator.call("Send", to=to, **mail).message.id for to in (agent, box)]
    attach = pb.AttachRequest(agent=project, worker_id=project).SerializeToString()
    events = operator.start("Attach", attach)
    grant = next(event.grant for event in events if event.HasField("grant"))
    events.cancel()
    asked = operator.call("RequestConfirmation", turn_token=grant.turn_token, prompt="Ship?")
    ids.append(asked.confirmation.id)
    sessions = (agent, agent, box)
    return {
        **dict.fromkeys(("to", "session", "sessions", "add", "under"), sessions),
        **dict.fromkeys(("message_id", "message_ids", "id", "ids", "renew_ids"), ids),
        **dict.fromkeys(("agent", "worker_id", "receiver_id", "project"), (project,)),
        **dict.fromkeys(("text", "texts", "prompt", "error"), ("hello",)),
        "name": (*sessions, "new", f"{project}/new"),
        "turn_token": (grant.turn_token, grant.turn_token, ""),
        "turn_id": (grant.turn.id, ""),
        "confirmation_id": ids[-1:],
        "source_project": ("there",),
        "kind": (pb.KIND_INFORMATIONAL, pb.KIND_REPLY_REQUIRED),
        "state": (pb.TURN_STATE_YIELDED, pb.TURN_STATE_COMPLETED),
        "seconds": (1,),
    }


@pytest.mark.parametrize("name", METHODS)
def test_an_odd_request_works_or_gets_a_typed_refusal(callers, name):
    operator, link = callers
    right = set_scene(operator, name)
    caller = link if name in LINK_ROUTES else operator
    right |= {"sender": ("there/a",)} if caller is link else {}

    @seeded
    @given(st.randoms(use_true_random=True))
    def check(dice):
        request = fill(GetMessageClass(METHODS[name].input_type)(), dice, right)
        caller.expect_no_bug(name, request.SerializeToString())

    check()


@settings(seeded, max_examples=settings().max_examples)
@given(st.sampled_from(sorted(METHODS)), st.binary(max_size=40))
def test_random_bytes_work_or_get_a_typed_refusal(callers, name, data):
    callers[name in LINK_ROUTES].expect_no_bug(name, data)
