"""The receiving end of a link, with the test as the other server."""

import grpc
import pytest

from tests.restart.network import InProcess, table
from tests.restart.puppet import AGENT, Puppet
from turnwire import TurnwireError
from turnwire_api import v1 as pb
from turnwire_services.rpc.services import SERVICES


@pytest.fixture
def server(tmp_path):
    with InProcess(tmp_path, lease_seconds=100) as started:
        yield started


@pytest.fixture
def client(server):
    with server.sync_client() as opened:
        opened.create_session("r/bot", agent=AGENT)
        opened.create_session("closed/bot", agent=AGENT)
        yield opened


@pytest.fixture
def call(server, client):
    link_token = client.create_token("from-a", link="a", projects=["r"]).secret

    def call(path, request=b"", token=link_token):
        with grpc.insecure_channel(server.address, [("grpc.use_local_subchannel_pool", 1)]) as c:
            metadata = [("authorization", f"Bearer {token}")]
            return next(c.unary_stream(f"/turnwire.v1.{path}")(request, metadata=metadata))

    return call


@pytest.fixture
def forward(call):
    def forward(*parcels, project="r", **options):
        request = pb.ForwardRequest(project=project, source_project="p", parcels=parcels)
        answer = call("LinkService/Forward", request.SerializeToString(), **options)
        refusals = pb.ForwardResponse.FromString(answer).refusals
        return {index: refusal.reason for index, refusal in refusals.items()}

    return forward


def request(id="p:m1", **fields):
    usual = {"sender": "p/parent", "to": "r/bot@b", "kind": pb.KIND_REPLY_REQUIRED}
    return pb.Parcel(message=pb.Message(id=id, body=pb.Body(text=id), **usual | fields))


def test_a_repeated_parcel_is_applied_once_even_after_a_restart(server, client, forward):
    assert forward(request(), request()) == {}
    server.restart()
    assert forward(request(), request("p:m2")) == {}
    assert client.session("r/bot").queued == 2


def test_a_repeated_milestone_wakes_once(server, client, forward):
    server.config = table("links.a", address=server.address, token="unused")
    server.restart()
    client.request("r/bot", "lead")
    milestone = pb.ParcelMilestone(parent="r/bot@b", child="p/child", text="halfway", id="1")
    with Puppet(server) as worker:
        turn = worker.take()
        turn.delegate("p/child@a")
        assert forward(pb.Parcel(milestone=milestone), pb.Parcel(milestone=milestone)) == {}
        turn.complete()
        assert [report.text for report in worker.take().grant.reports] == ["halfway"]


def test_a_cancel_that_overtakes_its_request_still_stops_it(server, client, forward):
    assert forward(pb.Parcel(cancel=pb.ParcelCancel(message_id="p:m1", sender="p/parent"))) == {}
    server.restart()
    assert forward(request(), request("p:m2")) == {0: "ALREADY_SETTLED"}
    assert client.session("r/bot").queued == 1


def test_a_link_speaks_for_no_human_and_for_no_other_project(server, client, forward):
    client.hold(project="r")
    human = request(sender="@operator", origin=pb.ORIGIN_HUMAN, mode=pb.MODE_INTERRUPT)
    human.mandate.GetCurrentTime()
    others = [request("p:m2", sender="r/bot"), request("p:m3", to="closed/bot")]
    assert forward(human, *others) == {1: "PERMISSION_DENIED", 2: "INVALID_ARGUMENT"}
    [item] = client.hold_status(project="r").items
    copy = client.message(item.id)
    assert (copy.sender, copy.origin, copy.mode) == ("@operator@a", "service", "queue")


def test_forwarding_needs_a_links_token_that_covers_the_project(server, forward):
    for options in ({"project": "closed"}, {"token": server.token}):
        with pytest.raises(grpc.RpcError) as refused:
            forward(request(), **options)
        assert refused.value.code() == grpc.StatusCode.PERMISSION_DENIED


def test_a_links_token_is_good_for_nothing_else(call):
    methods = [
        f"{service.name}/{method.name}"
        for service in SERVICES
        for method in service.methods
        if service.name != "LinkService" and not method.client_streaming
    ]
    assert len(methods) > 50
    for method in methods:
        with pytest.raises(grpc.RpcError) as refused:
            call(method)
        assert refused.value.code() == grpc.StatusCode.PERMISSION_DENIED, method


def test_a_links_token_gets_nothing_through_the_batched_stream(server, client):
    secret = client.create_token("from-c", link="c").secret
    with server.sync_client(token=secret) as link, pytest.raises(TurnwireError, match="DENIED"):
        link.tell("r/bot", "hello")
    assert client.peek("r/bot") == []
