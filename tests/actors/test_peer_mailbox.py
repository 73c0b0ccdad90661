"""PeerMailbox: where mail waits, what replaces or ends it, and how receivers share it."""

import pytest

from tests.simulation.calls import FLEET, HUMAN, op
from tests.simulation.story import BODY, refusal
from turnwire_actors.mail import messages
from turnwire_api import v1 as pb


def ids(mail):
    return [message.id for message in mail]


# Parked mail


def test_informational_mail_starts_no_turn_and_is_noticed_once(story):
    mail = [story.tell("p/a"), story.tell("p/a")]
    assert ([story.state(id) for id in mail], story.turns("p/a")) == (["parked"] * 2, [])
    first = story.turn("p/a")
    story.end(first)
    second = story.turn("p/a")
    assert (first.notice.count, second.notice.count, second.unread) == (2, 0, 2)


def test_a_reply_parks_unless_its_request_asked_for_a_wake(story):
    story.request("p/b", sender="p/a")
    story.end(story.latest("p/b"))
    assert (story.triggers("p/a"), story.session("p/a").unread) == ([], 1)
    story.request("p/b", sender="p/a", wake=True)
    story.end(story.latest("p/b"))
    assert story.triggers("p/a") == ["result"]


@pytest.mark.parametrize(
    ("ending", "state"), [(pb.TURN_STATE_COMPLETED, "consumed"), (pb.TURN_STATE_FAILED, "parked")]
)
def test_what_a_turn_read_is_unread_again_if_it_fails(story, ending, state):
    mail, turn = story.tell("p/a"), story.turn("p/a")
    assert ids(story.turn_call("OpenInbox", turn).messages) == [mail]
    story.end(turn, ending)
    assert story.state(mail) == state


def test_progress_replaces_only_its_sender_s_earlier_progress(story):
    old, other = (story.tell("p/a", sender=name, supersede="k") for name in ("p/b", "p/box"))
    new = story.tell("p/a", sender="p/b", supersede="k")
    assert ids(story.call("Peek", session="p/a").messages) == [other, new]
    assert story.message(old).superseded_by == new


def test_a_closed_task_supersedes_its_progress_and_takes_no_more_requests(story):
    progress = story.tell("p/a", task="build", supersede="k")
    story.call("Send", to="p/a", kind=pb.KIND_TERMINAL, task="build", body=BODY)
    assert story.state(progress) == "superseded"
    assert story.message(story.tell("p/a", task="build")).stale
    request = story.call("Send", to="p/a", kind=pb.KIND_REPLY_REQUIRED, task="build", body=BODY)
    assert refusal(request) == "task_closed"


def test_a_room_copies_mail_to_every_member_but_its_sender(story):
    story.call("UpdateRoom", name="p/room", add=["p/a", "p/b", "p/box"])
    story.tell("p/room", sender="p/a")
    assert [story.session(name).unread for name in ("p/a", "p/b", "p/box")] == [0, 1, 1]


# Time and limits


def test_a_scheduled_request_waits_for_its_time(story):
    request = story.request("p/a", deliver_at={"seconds": int(story.world.now) + 60})
    story.advance(seconds=59)
    assert story.served("p/a") == []
    story.advance(seconds=1)
    assert story.served("p/a") == [request]


def test_a_ttl_ends_only_mail_that_is_still_waiting(story):
    delivered, waiting = (story.request("p/a", ttl={"seconds": 5}) for _ in range(2))
    story.advance(seconds=6)
    assert (story.state(delivered), story.state(waiting)) == ("delivered", "expired")


def test_only_waiting_mail_can_be_withdrawn(story):
    delivered, waiting = story.request("p/a"), story.request("p/a")
    assert refusal(story.call("Withdraw", message_id=delivered)) == "wrong_state"
    story.call("Withdraw", message_id=waiting)
    assert (story.state(waiting), story.outcome(waiting)) == ("withdrawn", "cancelled")


@pytest.mark.limits(lane_messages=1)
def test_a_full_ambient_lane_refuses_its_own_mail_and_no_request(story):
    story.tell("p/a")
    more = story.call("Send", to="p/a", kind=pb.KIND_INFORMATIONAL, body=BODY)
    assert refusal(more) == "limit_exceeded"
    request = story.request("p/a")
    assert story.served("p/a") == [request]


# Receivers


def test_a_receiver_s_window_is_for_each_lane(story):
    mail = story.receive("p/box", window=1)
    first, second, request = story.tell("p/box"), story.tell("p/box"), story.request("p/box")
    assert ids(mail) == [first, request]
    story.call("Acknowledge", FLEET, receiver_id="r", message_ids=[first])
    assert ids(mail) == [first, request, second]


def test_mail_goes_to_another_receiver_when_its_lease_runs_out(story):
    frozen = story.receive("p/box", "frozen")
    id = story.tell("p/box")
    other = story.receive("p/box", "other")
    story.advance(seconds=9)
    assert (ids(frozen), other) == ([id], [])
    story.advance(seconds=2)
    assert [(message.id, message.attempts) for message in other] == [(id, 2)]


@pytest.mark.limits(attempts=2)
def test_a_last_attempt_travels_alone_and_then_later_mail_flows(story):
    mail = story.receive("p/box")
    poison = story.request("p/box")
    story.call("UpdateDeliveries", FLEET, receiver_id="r", return_ids=[poison])
    later = story.request("p/box")
    assert ids(mail) == [poison, poison]
    story.call("UpdateDeliveries", FLEET, receiver_id="r", return_ids=[poison])
    assert (story.state(poison), story.outcome(poison)) == ("dead", "failed")
    assert ids(mail) == [poison, poison, later]


def test_an_acknowledged_request_stays_open_until_its_reply(story):
    story.receive("p/box")
    request = story.request("p/box")
    story.call("Acknowledge", FLEET, receiver_id="r", message_ids=[request])
    story.advance(seconds=60)
    assert (story.state(request), story.outcome(request)) == ("consumed", "open")
    story.call("Reply", FLEET, receiver_id="r", message_id=request)
    assert story.outcome(request) == "ok"


# Where those rules meet


def test_a_receiver_takes_nothing_from_the_agent_that_replaced_its_mailbox(story):
    story.call("Receive", FLEET, sessions=["p/box"], receiver_id="r")
    story.call("ArchiveSession", name="p/box")
    story.call("CreateSession", name="p/box", agent="bot")
    id = story.request("p/box")
    assert [grant.message.id for grant in story.grants] == [id]


def test_progress_that_a_failed_turn_had_read_is_superseded(story):
    turn = story.turn("p/a")
    fields = {"to": "p/a", "kind": pb.KIND_INFORMATIONAL, "body": BODY, "supersede": "k"}
    progress = story.call("Send", task=turn.message.id, **fields).message.id
    story.turn_call("OpenInbox", turn)
    story.end(turn, pb.TURN_STATE_FAILED)
    assert story.message(progress).state == pb.DELIVERY_STATE_SUPERSEDED


def test_new_mail_does_not_take_the_window_from_another_mailbox_s_backlog(story):
    story.call("CreateSession", name="p/busy")
    story.call("Receive", FLEET, sessions=["p/box", "p/busy"], receiver_id="r", window=1)
    [held] = story.call("BatchSend", to=["p/busy"], texts=["first"]).runs[0].ids
    [waiting] = story.call("BatchSend", to=["p/box"], texts=["second"]).runs[0].ids
    story.world.submit(op("Acknowledge", FLEET, receiver_id="r", message_ids=[held]))
    story.call("BatchSend", to=["p/busy"], texts=["third"])
    assert story.message(waiting).state == pb.DELIVERY_STATE_DELIVERED


def test_archiving_ends_a_request_that_is_acknowledged_between_its_slices(story):
    mail = story.receive("p/box", window=1000)
    requests = [story.request("p/box") for _ in range(200)]
    assert ids(mail) == requests
    archiving = story.run(op("ArchiveSession", HUMAN, name="p/box"))
    assert not archiving.answer
    acknowledged = story.call("Acknowledge", FLEET, receiver_id="r", message_ids=requests[-1:])
    assert not acknowledged.refusals
    for _ in range(10):
        story.advance(0)
    assert archiving.answer
    assert {story.outcome(id) for id in requests} == {"cancelled"}


@pytest.mark.limits(lane_messages=1)
def test_a_preview_follows_a_parcel_that_a_busy_session_will_refuse(story):
    story.turn("p/a")
    story.request("p/a")
    story.request("p/a", sender="q/x")
    assert story.call("PreviewRecovery", scope={"session": "p/b"}).recovery.complete


def test_a_restart_returns_all_mail_in_hand_however_many_pages_it_takes(story, monkeypatch):
    monkeypatch.setattr(messages, "_LOADED_AT_ONCE", 2)
    told = [story.tell("p/box", request_id=f"own-{number}") for number in range(5)]
    assert len(story.receive("p/box", window=10)) == 5
    story.world.restart()
    assert [message.id for message in story.receive("p/box", "other", window=10)] == told
