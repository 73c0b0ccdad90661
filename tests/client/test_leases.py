"""The lease renewer against scripted channels, whose every answer and time-out a test chooses."""

import queue
from contextlib import nullcontext

import grpc
import grpc_testing
import pytest

from turnwire._wire.endpoint import Endpoint
from turnwire._worker.leases import Leases
from turnwire_api import v1 as pb
from turnwire_api.v1 import turns_pb2

SERVICE = turns_pb2.DESCRIPTOR.services_by_name["TurnService"]
RENEW = SERVICE.methods_by_name["RenewLeases"]


class Node:
    """A server that answers only when the test says so."""

    def __init__(self):
        self.channel = grpc_testing.channel([SERVICE], grpc_testing.strict_real_time())
        self.timeouts = []

    def unary_unary(self, path, **_):
        # grpcio-testing neither takes the options of today's stubs nor records a call's time-out.
        def call(request, *, metadata, timeout):
            self.timeouts.append(timeout)
            return self.channel.unary_unary(path)(request, metadata=metadata, timeout=timeout)

        return call

    unary_stream = unary_unary

    def renewal(self):
        self.metadata, request, self.rpc = self.channel.take_unary_unary(RENEW)
        return request

    def answer(self, *stale_ids):
        self.rpc.terminate(pb.RenewLeasesResponse(stale_ids=stale_ids), (), grpc.StatusCode.OK, "")

    def fail(self, code):
        self.rpc.terminate(None, (), code, "as scripted")


@pytest.fixture
def nodes():
    return {"127.0.0.1:1": Node(), "127.0.0.1:2": Node()}


@pytest.fixture
def stale():
    return queue.SimpleQueue()


@pytest.fixture
def leases(nodes, stale):
    endpoint = Endpoint(list(nodes), "secret", {})
    endpoint.blocking_channel = lambda address: nullcontext(nodes[address])
    leases = Leases(endpoint, "worker", stale.put)
    yield leases
    leases.stop()


def attach(leases, *turn_ids, milliseconds=30):
    lease = {"seconds": milliseconds // 1000, "nanos": milliseconds % 1000 * 10**6}
    events = [*({"grant": {"turn": {"id": id}}} for id in turn_ids), {"lease": lease}]
    frame = pb.ExchangeResponse(results=[{"attach": event} for event in events])
    leases.observe(frame.SerializeToString())


def test_a_stale_id_is_reported_once_and_the_others_are_still_renewed(leases, nodes, stale):
    node, _ = nodes.values()
    attach(leases, "kept", "lost")
    request = node.renewal()
    assert (request.worker_id, sorted(request.ids)) == ("worker", ["kept", "lost"])
    assert ("authorization", "Bearer secret") in node.metadata
    node.answer("lost")
    assert node.renewal().ids == ["kept"]
    assert (stale.get_nowait(), stale.empty()) == ("lost", True)


@pytest.mark.parametrize("code", ["DEADLINE_EXCEEDED", "UNAVAILABLE", "UNAUTHENTICATED"])
def test_a_failed_renewal_moves_to_the_next_address_and_gives_up_no_turn(
    leases, nodes, stale, code
):
    first, second = nodes.values()
    attach(leases, "turn")
    for node in (first, second):
        assert node.renewal().ids == ["turn"]
        node.fail(grpc.StatusCode[code])
    for _ in range(2):  # It comes round again, and stays with the address that answers.
        assert first.renewal().ids == ["turn"]
        first.answer()
    assert stale.empty()


@pytest.mark.parametrize(("milliseconds", "timeout"), [(30_000, 10), (30, 1)])
def test_a_renewal_may_take_a_third_of_the_lease_or_a_second(leases, nodes, milliseconds, timeout):
    node, _ = nodes.values()
    attach(leases, "turn", milliseconds=milliseconds)
    node.renewal()
    assert node.timeouts == [timeout]


def test_attaching_again_renews_at_once(leases, nodes):
    node, _ = nodes.values()
    attach(leases, "old", milliseconds=3_600_000)
    node.renewal()
    attach(leases, "new", milliseconds=3_600_000)
    node.answer()
    assert sorted(node.renewal().ids) == ["new", "old"]
