"""A message's trail through the delivery states."""

from tests.simulation.calls import FLEET
from tests.simulation.world import EPOCH
from turnwire_actors import word
from turnwire_actors.mail import trail as trails
from turnwire_api import v1 as pb


def trail(story, id):
    """Each state, with its time in seconds from the start, or None."""
    return [
        (word(pb.DeliveryState, one.state), one.at.seconds - EPOCH if one.HasField("at") else None)
        for one in story.call("GetMessage", message_id=id).trail
    ]


def test_a_request_keeps_every_state_across_a_restart(story):
    receipt = story.request("p/box", deliver_at={"seconds": int(EPOCH) + 1})
    story.advance(seconds=1)
    story.advance(seconds=1)
    story.receive("p/box")
    story.advance(seconds=1)
    story.call("UpdateDeliveries", FLEET, receiver_id="r", return_ids=[receipt])
    story.call("Reply", FLEET, receiver_id="r", message_id=receipt)
    story.world.restart()
    assert trail(story, receipt) == [
        ("scheduled", 0), ("queued", 1), ("delivered", 2), ("queued", 3), ("delivered", 3),
        ("consumed", 3),
    ]  # fmt: skip


def test_a_request_that_goes_the_usual_way_has_each_of_its_times(story):
    id = story.request("p/box")
    assert trail(story, id) == [("queued", 0)]
    story.advance(seconds=1)
    story.receive("p/box")
    assert trail(story, id) == [("queued", 0), ("delivered", 1)]
    story.advance(seconds=1)
    story.call("Reply", FLEET, receiver_id="r", message_id=id)
    story.world.restart()
    assert trail(story, id) == [("queued", 0), ("delivered", 1), ("consumed", 2)]


def test_a_request_that_is_consumed_before_its_reply_keeps_the_time_of_that(story):
    id = story.request("p/box")
    story.receive("p/box")
    story.advance(seconds=1)
    story.call("Acknowledge", FLEET, receiver_id="r", message_ids=[id])
    story.advance(seconds=1)
    story.call("Reply", FLEET, receiver_id="r", message_id=id)
    assert trail(story, id) == [("queued", 0), ("delivered", 0), ("consumed", 1)]


def test_a_hold_shows_while_it_lasts(story):
    story.call("PlaceHold", scope={"session": "p/a"})
    id = story.request("p/a", sender="p/b")
    assert trail(story, id) == [("queued", 0), ("held", None)]


def test_plain_mail_has_the_trail_of_its_times(story):
    mail = story.tell("p/a")
    assert trail(story, mail) == [("parked", 0)]
    story.advance(seconds=1)
    turn = story.turn("p/a")
    story.turn_call("OpenInbox", turn)
    story.advance(seconds=1)
    story.end(turn)
    assert trail(story, mail) == [("parked", 0), ("delivered", 1), ("consumed", 2)]


def test_mail_that_gains_details_on_its_way_keeps_its_beginning(story):
    old = story.tell("p/box", supersede="progress")
    story.advance(seconds=1)
    story.tell("p/box", supersede="progress")
    assert trail(story, old) == [("queued", 0), ("superseded", 1)]


def test_a_long_trail_keeps_its_first_and_latest_stages(story, monkeypatch):
    monkeypatch.setattr(trails, "MOST_STAGES", 3)
    id = story.request("p/box")
    story.receive("p/box")
    story.advance(seconds=1)
    story.call("UpdateDeliveries", FLEET, receiver_id="r", return_ids=[id])
    assert trail(story, id) == [("queued", 0), ("queued", 1), ("delivered", 1)]
