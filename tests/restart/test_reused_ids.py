"""The receiving end of a link, with the test as a server that was restored and reuses its ids."""

import time

import pytest

from tests.restart.puppet import Puppet
from tests.restart.test_link_service import call, client, forward, request, server  # noqa: F401
from turnwire_actors.kernel.times import timestamp
from turnwire_api import v1 as pb

# ruff: noqa: F811


@pytest.mark.parametrize("names_the_time", [True, False])
def test_a_cancel_stops_its_own_message_and_no_later_one_with_that_id(forward, names_the_time):
    sent, later = timestamp(time.time()), timestamp(time.time() + 3600)
    cancel = pb.ParcelCancel(
        message_id="p:m1", sender="p/parent", enqueued_at=sent if names_the_time else None
    )
    assert forward(pb.Parcel(cancel=cancel)) == {}
    assert forward(request(enqueued_at=sent)) == {0: "ALREADY_SETTLED"}
    assert forward(request(enqueued_at=later)) == {}


def test_a_reply_that_still_waits_is_withheld_once_its_id_is_reused(server, client, forward):
    forward(request(enqueued_at=timestamp(1)))
    with Puppet(server) as worker:
        turn = worker.take()
        turn.complete()
    reply = client.message(turn.grant.message.id).reply_id
    assert forward(request(enqueued_at=timestamp(1))) == {}
    assert client.message(reply).state == "queued"
    assert forward(request(enqueued_at=timestamp(2), sender="p/another")) == {}
    assert client.message(reply).state == "discarded"
