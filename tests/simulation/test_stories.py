"""Short stories of what the simulator, or a reading of the actors, once found to be wrong."""

import pytest

from tests.simulation.calls import FLEET, SERVICE, op, turn_op
from tests.simulation.story import BODY, story
from turnwire_api import v1 as pb
from turnwire_services.store.bundles import StoredBundle

YIELDED, LOST = pb.TURN_STATE_YIELDED, pb.TURN_STATE_LOST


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


def test_a_retry_starts_although_the_clock_went_back_after_its_backoff(s):
    s.end(s.turn("p/a"), LOST)
    s.world.hang_up(s.stream)
    s.advance(1)
    s.world.jump(-1)
    s.attach()
    s.advance(1)
    assert s.grants[-1].turn.attempt == 2


def test_a_receiver_takes_nothing_from_the_agent_that_replaced_its_mailbox(s):
    s.call("Receive", FLEET, sessions=["p/box"], receiver_id="r")
    s.call("ArchiveSession", name="p/box")
    s.call("CreateSession", name="p/box", agent="bot")
    id = s.request("p/box")
    assert [grant.message.id for grant in s.grants] == [id]


def test_a_yield_may_leave_a_live_confirmation_in_its_set(s):
    turn = s.turn("p/a")
    ids = [s.confirm(turn).id, s.request("p/b", turn)]
    s.turn_call("WakeWhen", turn, message_ids=ids)
    assert s.end(turn, YIELDED).turn.state == YIELDED
    s.end(s.grants[1])
    assert s.grants[-1].turn.trigger == pb.TRIGGER_RESULT


def test_a_yield_on_results_that_only_a_live_confirmation_holds_back_wakes(s):
    turn = s.turn("p/a")
    ids = [s.confirm(turn).id, s.request("p/b", turn)]
    s.turn_call("WakeWhen", turn, message_ids=ids)
    s.end(s.grants[1])
    assert s.end(turn, YIELDED).turn.state == YIELDED
    assert s.grants[-1].turn.trigger == pb.TRIGGER_RESULT


def test_a_reply_to_an_unfinished_wait_still_wakes_a_turn_that_yields(s):
    turn = s.turn("p/a")
    ids = [s.request("p/b", turn), s.request("p/box", turn)]
    s.turn_call("Wait", turn, message_ids=ids)
    s.end(s.grants[1])
    s.end(turn, YIELDED)
    assert [result.in_reply_to for result in s.grants[-1].results] == ids[:1]


def test_a_reply_to_a_wait_that_a_restart_cut_off_still_wakes(s):
    turn = s.turn("p/a")
    ids = [s.request("p/b", turn, wake=True), s.request("p/box", turn)]
    wait = s.run(turn_op("Wait", turn, message_ids=ids))
    s.end(s.grants[1])
    s.world.restart()
    s.attach(turn_ids=[turn.turn.id])
    assert wait.done
    s.end(turn)
    assert [result.in_reply_to for result in s.grants[-1].results] == ids[:1]


def test_an_approval_that_a_lost_turn_saw_only_by_asking_again_is_spent(s):
    turn = s.turn("p/a")
    asked = s.confirm(turn, key="ship")
    s.call("Answer", confirmation_id=asked.id, approve=True)
    assert s.confirm(turn, key="ship").outcome == pb.OUTCOME_APPROVED
    s.end(turn, LOST)
    s.advance(1)
    again = s.confirm(s.grants[-1], key="ship")
    assert (again.outcome, again.may_have_run) == (0, True)


def test_a_session_that_replaces_a_stopped_one_starts_clean(s):
    s.call("ReportError", FLEET, session="p/a", error="it acted alone", unowned_activity=True)
    s.call("ArchiveSession", name="p/a")
    session = s.call("CreateSession", name="p/a", agent="bot").session
    assert (session.status, session.first_error) == (pb.SESSION_STATUS_IDLE, "")


def test_a_late_reply_is_still_stale_when_it_is_resent():
    with story(attempts=1) as s:
        s.call("CreateSession", name="p/asker")
        id = s.request("p/box", sender="p/asker", deadline={"seconds": 1})
        s.advance(2)
        late = s.call("Reply", FLEET, message_id=id).message
        s.world.hang_up(s.run(op("Receive", FLEET, sessions=["p/asker"], receiver_id="r")))
        s.world.step()
        assert s.call("Resend", message_id=late.id).message.stale


def test_a_reply_that_is_discarded_unread_gains_no_error(s):
    id = s.request("p/b", sender="p/a")
    s.end(s.grants[0])
    s.call("ArchiveSession", name="p/a")
    (reply,) = s.call("Wait", message_ids=[id]).replies
    assert (reply.outcome, reply.error) == (pb.OUTCOME_OK, "")


def test_progress_that_a_failed_turn_had_read_is_superseded(s):
    turn = s.turn("p/a")
    fields = {"to": "p/a", "kind": pb.KIND_INFORMATIONAL, "body": BODY, "supersede": "k"}
    progress = s.call("Send", task=turn.message.id, **fields).message.id
    s.turn_call("OpenInbox", turn)
    s.end(turn, pb.TURN_STATE_FAILED)
    assert s.message(progress).state == pb.DELIVERY_STATE_SUPERSEDED


def test_new_mail_does_not_take_the_window_from_another_mailbox_s_backlog(s):
    s.call("CreateSession", name="p/busy")
    s.call("Receive", FLEET, sessions=["p/box", "p/busy"], receiver_id="r", window=1)
    [held] = s.call("BatchSend", to=["p/busy"], texts=["first"]).runs[0].ids
    [waiting] = s.call("BatchSend", to=["p/box"], texts=["second"]).runs[0].ids
    s.world.submit(op("Acknowledge", FLEET, receiver_id="r", message_ids=[held]))
    s.call("BatchSend", to=["p/busy"], texts=["third"])
    assert s.message(waiting).state == pb.DELIVERY_STATE_DELIVERED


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
