"""Mail that stays in its columns behaves as any other, whatever reaches it."""

from functools import partial

import pytest

from tests.actors.test_batches import acknowledge, send
from tests.simulation.calls import FLEET, op
from turnwire_actors import Limits, keep_needed_results
from turnwire_actors.mail import packed as packed_mail
from turnwire_api import v1 as pb

LEASE = Limits().lease_seconds


def packed(story):
    return sum(map(len, story.world.contexts["p"].messages.packed.in_hand))


def stored_states(story, ids):
    """Unlike a read, this unpacks nothing."""
    messages = story.world.mirror.messages
    return [pb.DeliveryState.Name(messages[id].state).split("_")[-1].lower() for id in ids]


def consumed_events(story):
    events = [event for event in story.events("p") if isinstance(event, tuple)]
    return [f"p:m{e[0]}" for e in events if e[4] == pb.DELIVERY_STATE_CONSUMED]


@pytest.fixture
def mail(story):
    return story.receive("p/box", compact=True)


@pytest.fixture
def ids(story, mail):
    """Two bundles of three."""
    sent = send(story, *["p/box"] * 3) + send(story, *["p/box"] * 3)
    assert packed(story) == 6
    return sent


@pytest.mark.parametrize("cuts", [(6,), (1, 2, 3, 4, 5, 6), (2, 5, 6)])
def test_mail_that_is_acknowledged_in_order_is_never_unpacked(story, ids, cuts):
    for start, stop in zip((0, *cuts), cuts, strict=False):
        assert not acknowledge(story, ids[start:stop])
        assert packed(story) == 6 - stop and not story.world.contexts["p"].messages.resident
        assert stored_states(story, ids) == ["consumed"] * stop + ["delivered"] * (6 - stop)
    assert consumed_events(story) == ids


@pytest.mark.parametrize("named", [(1,), (0, 2), (2, 1, 0), (0, 0, 1), (0, 1, 2, 0)])
def test_any_other_order_consumes_just_what_it_names(story, ids, named):
    assert not acknowledge(story, [ids[index] for index in named])
    expected = ["consumed" if index in named else "delivered" for index in range(6)]
    assert stored_states(story, ids) == expected and packed(story) >= 3


def test_another_receiver_cannot_acknowledge_it(story, ids):
    story.call("CreateSession", name="p/other")
    story.receive("p/other", "other", compact=True)
    assert acknowledge(story, ids, "other") == set(ids)
    assert not acknowledge(story, ids)


def test_a_repeat_in_the_commit_that_consumes_it_sees_it_consumed(story, mail):
    ids = send(story, *["p/box"] * 3, request_id="once")
    story.world.submit(op("Acknowledge", FLEET, receiver_id="r", message_ids=ids[:2]))
    texts = [message.body.text for message in mail]
    runs = story.call("BatchSend", to=["p/box"] * 3, texts=texts, request_id="once").runs
    shown = [(run.shared.state, list(run.ids)) for run in runs]
    assert shown == [(pb.DELIVERY_STATE_CONSUMED, ids[:2]), (pb.DELIVERY_STATE_DELIVERED, ids[2:])]


@pytest.mark.parametrize("how", ["lapse", "hang up", "close", "give back", "restart"])
def test_what_is_left_of_it_goes_to_the_next_receiver_in_order(story, ids, how):
    acknowledge(story, ids[:1])
    update = partial(story.in_project, "p", "UpdateDeliveries", FLEET, receiver_id="r")
    if how == "restart":
        story.world.restart()
    following = story.receive("p/box", "next")
    if how == "lapse":
        story.advance(LEASE - 1)
        assert not following
        story.advance(2)
    elif how == "hang up":
        story.receive("p/box", "r", window=1)  # It replaces its own stream.
        update(close=True)
    elif how == "close":
        update(close=True)
    elif how == "give back":
        update(return_ids=ids[1:])
    assert sorted({message.id for message in following}, key=ids.index) == ids[1:]
    assert not packed(story)


def test_a_renewal_keeps_only_what_it_names(story, ids):
    following = story.receive("p/box", "next")
    story.advance(LEASE - 1)
    story.call("UpdateDeliveries", FLEET, receiver_id="r", renew_ids=ids[1:4])
    story.advance(2)
    assert [message.id for message in following] == ids[:1] + ids[4:]


def test_its_lease_keeps_its_length_when_the_clock_steps_back(story, ids):
    following = story.receive("p/box", "next")
    story.world.jump(-3600)
    story.advance(0)
    story.advance(LEASE - 1)
    assert not following
    story.advance(2)
    assert [message.id for message in following] == ids


def test_it_takes_room_in_the_window_until_it_is_acknowledged(story):
    mail = story.receive("p/box", compact=True, window=3)
    ids = send(story, *["p/box"] * 3) + send(story, *["p/box"] * 3)
    assert packed(story) == len(mail) == 3
    acknowledge(story, ids[:2])
    assert [message.id for message in mail] == ids[:5]


def test_an_archived_mailbox_gives_it_up_and_takes_no_more(story, ids):
    acknowledge(story, ids[:1])
    story.call("ArchiveSession", name="p/box")
    assert stored_states(story, ids) == ["consumed"] + ["discarded"] * 5
    assert list(story.call("BatchSend", to=["p/box"], texts=["late"]).refusals) == [0]


def test_a_deletion_erases_what_its_own_commit_consumes(story, ids):
    story.world.submit(op("Acknowledge", FLEET, receiver_id="r", message_ids=ids[:4]))
    deletion = story.run(op("DeleteSession", name="p/box"))
    for _ in range(50):
        story.advance(0)
    assert isinstance(deletion.answer, pb.DeleteSessionResponse)
    assert all(story.world.mirror.messages[id].erased for id in ids)


def test_a_second_receiver_gets_its_share_from_then_on(story, ids, mail):
    second = story.receive("p/box", "second", compact=True)
    later = send(story, *["p/box"] * 3)
    assert [message.id for message in second] == later[::2] and len(mail) == 7


@pytest.mark.limits(retention_seconds=8)
def test_a_batch_s_request_id_lasts_while_its_mail_is_packed(story, mail):
    ids = send(story, *["p/box"] * 3, request_id="once")
    story.advance(7)
    assert packed(story) == 3
    story.world.engine.enqueue("p", partial(keep_needed_results, period=2))
    story.advance(0)
    story.advance(2)
    story.world.sweep()
    assert send(story, *["p/box"] * 3, request_id="once") == ids


def test_a_receiver_that_has_left_gets_no_more(story, ids, mail):
    acknowledge(story, ids)
    story.in_project("p", "UpdateDeliveries", FLEET, receiver_id="r", close=True)
    assert stored_states(story, send(story, "p/box")) == ["queued"]


@pytest.mark.limits(attempts=2)
def test_a_last_attempt_waits_until_the_packed_mail_beside_it_is_settled(story, mail):
    first, second = send(story, "p/box") + send(story, "p/box")
    story.call("UpdateDeliveries", FLEET, receiver_id="r", return_ids=[first])
    assert len(mail) == 2
    acknowledge(story, [second])
    assert [message.id for message in mail] == [first, second, first]


def test_events_follow_an_acknowledgement_s_order_whatever_has_been_unpacked(story, ids):
    ids = ids + send(story, *["p/box"] * 3)
    story.message(ids[3])
    assert not acknowledge(story, ids) and consumed_events(story) == ids


def test_bundles_make_room_for_newer_ones_however_little_is_left_of_them(story, ids, monkeypatch):
    monkeypatch.setattr(packed_mail, "MOST_PACKED", 6)
    acknowledge(story, ids[:2])
    acknowledge(story, ids[3:5])
    later = send(story, *["p/box"] * 3)
    assert packed(story) == 4
    assert not acknowledge(story, [ids[2], ids[5], *later]) and not packed(story)
