"""Short stories that cross the actors and the store. Each actor's own are in tests/actors."""

from functools import partial

import pytest

from tests.simulation.calls import FLEET, SERVICE, op
from tests.simulation.story import story
from turnwire_actors.recovery.dry_restart import DryRestart
from turnwire_api import v1 as pb
from turnwire_api.internal import StallsDue
from turnwire_services.store.bundles import StoredBundle


@pytest.fixture
def s():
    with story() as told:
        told.stream = told.attach(steers=True)
        yield told


def test_plain_requests_read_from_the_store_end_apart():
    with story() as s:
        first, second = s.request("p/a", SERVICE), s.request("p/a", SERVICE)
        s.world.restart()
        s.attach()
        s.end(s.grants[0])
        assert [s.message(id).outcome for id in (first, second)] == [pb.OUTCOME_OK, 0]


def test_a_late_reply_is_still_stale_when_it_is_resent():
    with story(attempts=1) as s:
        s.call("CreateSession", name="p/asker")
        id = s.request("p/box", sender="p/asker", deadline={"seconds": 1})
        s.advance(2)
        late = s.call("Reply", FLEET, message_id=id).message
        s.world.hang_up(s.run(op("Receive", FLEET, sessions=["p/asker"], receiver_id="r")))
        s.world.step()
        assert s.call("Resend", message_id=late.id).message.stale


def test_a_restart_builds_only_the_messages_of_a_run_that_are_in_hand(s, monkeypatch):
    s.call("Receive", FLEET, sessions=["p/box"], receiver_id="r")
    sent = [s.call("BatchSend", to=["p/box"] * 20, texts=["x"] * 20).runs[0].ids for _ in range(40)]
    done = [id for ids in sent for id in ids[1:]]
    s.call("Acknowledge", FLEET, receiver_id="r", message_ids=done)
    built, get = [], StoredBundle.get
    monkeypatch.setattr(StoredBundle, "get", lambda run, n: built.append(n) or get(run, n))
    in_hand = s.world.disk.reader("p").in_hand_in_bundles()
    assert [f"p:m{message.number}" for message in in_hand] == [ids[0] for ids in sent]
    assert len(built) == 40


def test_a_preview_runs_no_signal_of_another_project_that_is_parked_in_a_handler(s):
    s.request("p/a", sender="q/x")
    context = s.world.engine.projects["q"].look(lambda context: context)
    assert context.outbox.lanes
    context.send(waiting := StallsDue())
    preview = s.world.engine.projects["p"].read(s.world.now, partial(DryRestart, whole=True))
    assert "q" in preview._memories
    assert context.signals.pop() is waiting
