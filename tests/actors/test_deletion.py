"""Deletion: what goes, what stays, and what means nothing to a new session of the name."""

import pytest

from tests.simulation.calls import FLEET, HUMAN, op
from tests.simulation.courier import Courier
from tests.simulation.story import BODY, refusal
from turnwire_api import v1 as pb

SECRET = pb.Body(text="SECRET")


def settle(story, call):
    for _ in range(1000):
        if call.done:
            return call.answer
        story.world.step()
    raise AssertionError(f"{call.name} has not ended")


def delete(story, name, **fields):
    return settle(story, story.run(op("DeleteSession", HUMAN, name=name, **fields)))


def renew(story, name, agent="bot"):
    assert delete(story, name).deleted == 1
    return story.call("CreateSession", name=name, agent=agent).session


def carry(story):
    courier = Courier(story.world, story.run)
    for _ in range(20):
        if not courier.carry():
            return
        story.world.step()
    raise AssertionError("the outbox has not emptied")


def holding(story, text):
    """The rows of the whole database that have this text, each with its table's name."""
    database = story.world.disk.connection
    tables = [
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    ]
    return [
        (table, row)
        for table in tables
        for row in database.execute(f"SELECT * FROM {table}")
        if text in repr(row)
    ]


def test_all_that_a_session_was_told_did_and_saved_goes(story):
    story.call("CreateSession", name="p/c", agent="bot", labels={"who": "SECRET"})
    story.call("UpdateRoom", name="p/room", add=["p/c", "p/b"])
    story.call("SetTimer", session="p/c", name="tick", text="SECRET", delay={"seconds": 20})
    for state in (pb.TURN_STATE_COMPLETED, pb.TURN_STATE_FAILED, pb.TURN_STATE_COMPLETED):
        story.call("Send", to="p/c", kind=pb.KIND_REPLY_REQUIRED, body=SECRET)
        turn = story.latest("p/c")
        story.turn_call("Say", turn, text="SECRET")
        asked = story.turn_call("RequestConfirmation", turn, prompt="SECRET", action="SECRET")
        story.call("Answer", confirmation_id=asked.confirmation.id, text="SECRET")
        story.end(turn, state, body=SECRET, error="SECRET", saved_state=SECRET)
    story.call("Send", to="p/c", kind=pb.KIND_INFORMATIONAL, body={"text": "SECRET" * 1000})
    story.call("PlaceHold", scope={"session": "p/c"}, reason="SECRET")
    with story.world.disk.folded():
        tables = {table for table, _ in holding(story, "SECRET")}
    assert {"entries", "messages", "bodies", "records"} <= tables
    delete(story, "p/c")
    story.advance(seconds=30)
    assert holding(story, "SECRET") == []
    assert {table for table, _ in holding(story, "p/c")} == {"messages"}
    assert story.call("GetRoom", name="p/room").room.members == ["p/b"]
    assert refusal(story.call("GetSession", name="p/c")) == "session_not_found"
    assert "SECRET" not in repr(list(story.world.engine.hosted["p"].log.after(0)))


@pytest.mark.limits(retention_seconds=100)
def test_a_saved_state_that_has_outlasted_its_turn_goes_too(story):
    story.end(story.turn("p/a"), saved_state=SECRET)
    story.end(story.turn("p/a"))
    story.advance(seconds=200)
    story.world.sweep()
    story.end(story.turn("p/a"), saved_state=BODY)
    assert holding(story, "SECRET")
    delete(story, "p/a")
    assert holding(story, "SECRET") == []


def test_its_work_is_cancelled_and_its_requesters_are_told(story):
    asker, turn = story.turn("p/b"), story.turn("p/a")
    waiting = story.request("p/a", asker)
    asking = story.run(op("Ask", HUMAN, request={"to": "p/a", "body": BODY}))
    question, sent = story.confirm(turn), story.request("p/box", turn)
    spoken_for = story.request("p/box", sender="p/a")
    delete(story, "p/a")
    assert story.cancelled == [turn.turn.id]
    assert "was deleted" in asking.answer.reply.error
    assert "was deleted" in story.message(story.message(waiting).reply_id).error
    assert {story.outcome(id) for id in (turn.message.id, waiting, sent, spoken_for)} == {
        "cancelled"
    }
    assert story.outcome(question.id) == "withdrawn"
    assert refusal(story.call("Answer", confirmation_id=question.id)) == "message_not_found"
    assert refusal(story.end(turn)) == "stale_turn"


def test_other_sessions_keep_their_copies(story):
    turn = story.turn("p/a")
    told = story.tell("p/b", sender="p/a")
    story.end(turn, body=SECRET)
    delete(story, "p/a")
    assert (story.message(told).body, story.message(told).erased) == (BODY, False)
    reply = story.message(story.message(turn.message.id).reply_id)
    assert (reply.outcome, reply.erased, reply.body.text) == (pb.OUTCOME_OK, True, "")


def test_a_retried_send_revives_nothing_and_a_retried_deletion_spares_the_successor(story):
    request = story.request("p/a", request_id="once")
    assert delete(story, "p/a", request_id="gone").deleted == 1
    assert story.request("p/a", request_id="once") == request
    story.call("CreateSession", name="p/a", agent="bot")
    assert story.request("p/a", request_id="once") == request
    assert delete(story, "p/a", request_id="gone").deleted == 1
    assert (story.session("p/a").turns_started, story.session("p/a").queued) == (0, 0)


def test_no_token_generation_or_timer_works_on_the_successor(story):
    old = story.turn("p/a")
    story.call("SetTimer", session="p/a", name="tick", delay={"seconds": 5})
    renew(story, "p/a")
    new = story.turn("p/a")
    for token in (old.turn_token, old.session_token):
        said = story.call("Say", FLEET, turn_token=token, text="boo")
        assert refusal(said) == "stale_turn"
    assert not refusal(story.call("Say", FLEET, turn_token=new.session_token, text="hi"))
    timer = story.call("SetTimer", session="p/a", name="t", generation=old.turn.generation)
    assert refusal(timer) == "stale_generation"
    story.end(new)
    story.advance(seconds=6)
    assert story.triggers("p/a") == ["request", "request"]


def test_the_successor_has_its_own_request_ids_and_tasks(story):
    old = story.tell("p/b", sender="p/a", request_id="one")
    story.call("Send", to="p/b", sender="p/a", kind=pb.KIND_TERMINAL, task="job", body=BODY)
    renew(story, "p/a")
    assert story.tell("p/b", sender="p/a", request_id="one") not in ("", old)
    assert story.request("p/b", sender="p/a", task="job")


def test_a_late_reply_does_not_reach_the_successor(story):
    story.request("p/b", story.turn("p/a"), wake=True)
    renew(story, "p/a")
    story.end(story.latest("p/b"), body=SECRET)
    assert holding(story, "SECRET") == []
    assert not story.call("GetTranscript", session="p/a").entries


def test_a_receiver_loses_a_deleted_mailbox_and_gets_nothing_of_its_successor(story):
    stream = story.run(op("Receive", FLEET, sessions=["p/box"], receiver_id="r"))
    held = story.request("p/box")
    renew(story, "p/box", agent="")
    assert refusal(stream.answer) == "session_not_found"
    assert story.state(story.tell("p/box")) == "queued"
    assert refusal(story.call("Reply", FLEET, message_id=held, body=SECRET)) == "already_settled"


def test_mail_in_a_run_is_erased_and_its_neighbours_are_not(story):
    story.call("CreateSession", name="p/other")
    mail, others = story.receive("p/box"), story.receive("p/other", "r2")
    story.call("BatchSend", to=["p/box", "p/other", "p/box"], texts=["SECRET", "kept", "SECRET"])
    story.call("Acknowledge", FLEET, receiver_id="r", message_ids=[mail[0].id])
    assert "run_mail" in {table for table, _ in holding(story, "SECRET")}
    delete(story, "p/box")
    assert holding(story, "SECRET") == []
    assert [story.message(one.id).erased for one in (*mail, *others)] == [True, True, False]
    story.world.restart()
    assert [one.body.text for one in story.receive("p/other", "r2")] == ["kept"]


def test_a_parcel_on_its_way_does_not_reach_the_successor(story):
    request = story.request("p/a", sender="q/x")
    story.advance(seconds=1)
    renew(story, "p/a")
    carry(story)
    assert (story.outcome(request), story.turns("p/a")) == ("failed", [])
    story.request("p/a", sender="q/x")
    carry(story)
    assert len(story.turns("p/a")) == 1


def test_what_it_sent_elsewhere_still_arrives_and_then_leaves_no_copy_here(story):
    sent = story.tell("q/x", sender="p/a")
    delete(story, "p/a")
    carry(story)
    assert story.message(sent).erased
    assert [one.body for one in story.call("Peek", session="q/x").messages] == [BODY]


def test_a_parent_is_deleted_only_with_its_tree(story):
    story.delegate(story.turn("p/a"), "child")
    story.delegate(story.latest("p/child"), "grandchild")
    assert refusal(delete(story, "p/a")) == "wrong_state"
    assert delete(story, "p/a", tree=True).deleted == 3
    names = [one.name for one in story.run(listing()).answer.sessions]
    assert (names, len(story.cancelled)) == (["p/b", "p/box"], 3)


def test_a_parent_hears_that_its_child_was_deleted(story):
    turn = story.turn("p/a")
    story.delegate(turn, "child")
    story.end(turn, pb.TURN_STATE_YIELDED)
    delete(story, "p/child")
    assert [result.outcome for result in story.latest("p/a").results] == [pb.OUTCOME_CANCELLED]


def listing():
    call = op("ListSessions", HUMAN)
    call.project = "p"
    return call


@pytest.mark.parametrize("batches", [0, 3, 9])
def test_a_deletion_shows_its_progress_and_goes_on_after_a_crash(story, batches):
    for number in range(10):
        story.call("CreateSession", name=f"p/c{number}", parent="p/a", labels={"who": "SECRET"})
    settle(story, story.run(op("BatchSend", HUMAN, to=["p/a"] * 700, texts=["SECRET"] * 700)))
    deletion = story.run(op("DeleteSession", HUMAN, name="p/a", tree=True, request_id="once"))
    for _ in range(batches):
        story.world.step()
    progress = op("ListProgress", HUMAN)
    progress.project = "p"
    [shown] = settle(story, story.run(progress)).progress
    assert (shown.command, shown.session, deletion.done) == ("delete", "p/a", False)
    assert refusal(story.call("CreateSession", name="p/a")) == "unavailable"
    story.world.restart()
    for _ in range(100):
        story.world.step()
    assert holding(story, "SECRET") == []
    assert delete(story, "p/a", tree=True, request_id="once").deleted == 11


def test_two_deletions_of_one_tree_both_end(story):
    story.delegate(story.turn("p/a"), "child")
    story.call("BatchSend", to=["p/child"] * 300, texts=["SECRET"] * 300)
    calls = [
        story.run(op("DeleteSession", HUMAN, name=name, tree=True))
        for name in ("p/child", "p/a", "p/a")
    ]
    assert sum(settle(story, call).deleted for call in calls) == 2
    assert holding(story, "SECRET") == []


def test_a_successor_is_not_listed_with_the_requests_of_the_deleted_session(story):
    def listed(**filters):
        call = op("ListRequests", HUMAN, **filters)
        call.project = "p"
        return [one.id for one in settle(story, story.run(call)).requests]

    old = [story.request("p/a"), story.request("p/box", sender="p/a")]
    renew(story, "p/a")
    received, sent = story.request("p/a"), story.request("p/box", sender="p/a")
    assert (listed(session="p/a"), listed(sender="p/a")) == ([received], [sent])
    assert listed() == [*old, received, sent]


def family(story, size):
    children = [f"p/c{number:02}" for number in range(size)]
    for name in children:
        story.call("CreateSession", name=name, parent="p/a")
        story.call("Send", to=name, sender=children[0], kind=pb.KIND_REPLY_REQUIRED, body=SECRET)
    return children


@pytest.mark.parametrize("crash_after", [None, 4, 8, 12])
def test_a_tree_leaves_its_rooms_and_none_of_the_mail_within_it(story, crash_after):
    children = family(story, 40)
    story.call("UpdateRoom", name="p/room", add=[*children, "p/a", "p/b"])
    kept = story.tell("p/b", sender=children[-1])
    story.run(op("DeleteSession", HUMAN, name="p/a", tree=True, request_id="once"))
    if crash_after:
        for _ in range(crash_after):
            story.world.step()
        story.world.restart()
    assert delete(story, "p/a", tree=True, request_id="once").deleted == 41
    assert holding(story, "SECRET") == []
    assert story.call("GetRoom", name="p/room").room.members == ["p/b"]
    assert story.message(kept).body == BODY


def test_a_trees_deletion_spares_a_new_session_that_has_a_members_name(story):
    last = family(story, 60)[-1]
    whole = story.run(op("DeleteSession", HUMAN, name="p/a", tree=True))
    reason = ""
    while reason != "session_not_found":
        reason = refusal(settle(story, story.run(op("GetSession", HUMAN, name="p/c00"))))
    renew(story, last, agent="")
    told = story.tell(last)
    assert not whole.done
    assert settle(story, whole).deleted == 60
    assert (story.state(told), story.message(told).body) == ("queued", BODY)
