"""What the actors write to a transcript, read straight from the store."""

import math
import sys
from dataclasses import replace

import pytest

from tests.simulation.calls import FLEET, op
from tests.simulation.disk import CRASH_AFTER, FAILED
from tests.simulation.promises.transcripts import stored_entries
from tests.simulation.story import BODY, refusal
from turnwire_actors import Counters, word
from turnwire_actors.transcripts import pieces as limits
from turnwire_actors.transcripts import spent
from turnwire_api import v1 as pb


def entries(story, session="p/a"):
    return stored_entries(story.world, session)


def told(story, session="p/a"):
    """Each entry's kind, or for a turn its state."""
    return [
        word(pb.TurnState, one.subject) if one.kind == pb.ENTRY_KIND_TURN
        else word(pb.EntryKind, one.kind)
        for one in entries(story, session)
    ]  # fmt: skip


def pieces(story):
    stored = (one for one in entries(story) if one.kind >= pb.ENTRY_KIND_TEXT)
    return [pb.Piece.FromString(one.data) for one in stored]


def texts(story):
    return [piece.text for piece in pieces(story)]


def output(*items, first=1):
    items = [pb.Piece(text=item) if isinstance(item, str) else item for item in items]
    return pb.Pieces(first=first, items=items)


def record(story, turn, *items, first=1):
    return story.turn_call("Record", turn, output=output(*items, first=first))


def number(id):
    return int(id.partition(":")[2][1:])


def watched(story):
    events = (seen[2] for _, seen in story.world.trace if type(seen) is tuple and len(seen) == 3)
    return [one.output.text for one in events if type(one) is pb.Event and one.HasField("output")]


def test_a_turn_is_told_from_its_request_to_its_reply(story):
    turn = story.turn("p/a")
    record(story, turn, "one")
    story.turn_call("Say", turn, text="two")
    story.end(turn, body=BODY, output=output("three", first=2))
    assert told(story) == ["request", "running", "text", "text", "text", "completed", "reply"]
    assert texts(story) == watched(story) == ["one", "two", "three"]
    request, *of_turn = entries(story)
    assert {one.request for one in entries(story)} == {request.subject} == {number(turn.message.id)}
    assert {one.turn for one in of_turn} == {number(turn.turn.id)}
    assert of_turn[-1].subject == number(story.message(turn.message.id).reply_id)


def test_a_plain_mailbox_has_no_transcript(story):
    story.receive("p/box")
    story.tell("p/box")
    story.call("Reply", FLEET, message_id=story.request("p/box"), receiver_id="r", body=BODY)
    assert entries(story, "p/box") == []


def test_a_delegation_is_mail_of_the_request_that_it_serves(story):
    turn = story.turn("p/a")
    story.delegate(turn, "p/kid")
    story.delegate(story.latest("p/kid"), "p/grandchild")
    story.end(story.latest("p/kid"), body=BODY)
    assert told(story) == ["request", "running", "mail", "mail"]
    assert {one.request for one in entries(story)} == {number(turn.message.id)}
    assert told(story, "p/kid") == ["request", "running", "mail", "completed", "reply"]
    roots = [{one.root for one in entries(story, n)} for n in ("p/a", "p/kid", "p/grandchild")]
    assert roots == [{""}, {"p/a"}, {"p/a"}]


def test_only_mail_that_a_turn_sent_names_the_turn(story):
    turn = story.turn("p/a")
    story.turn_call("Send", turn, to="p/box", kind=pb.KIND_INFORMATIONAL, body=BODY)
    story.tell("p/box", sender="p/a")
    own = number(turn.turn.id), number(turn.message.id)
    assert [(one.turn, one.request) for one in entries(story)[2:]] == [own, (0, 0)]


def test_mail_that_takes_the_short_cut_is_in_its_sender_s_transcript(story):
    story.receive("p/box")
    story.call("BatchSend", to=["p/box"] * 2, senders=["p/a"] * 2, texts=["one", "two"])
    assert story.world.reached["short cut"]
    assert told(story) == ["mail", "mail"]


def test_a_room_s_mail_is_told_once_to_its_sender_and_to_each_member(story):
    story.call("UpdateRoom", name="p/room", add=["p/a", "p/b", "p/box"])
    story.tell("p/room", sender="p/a")
    assert told(story) == told(story, "p/b") == ["mail"]


def test_a_job_and_its_result_are_mail(story):
    turn = story.turn("p/a")
    job = story.turn_call("StartJob", turn, name="build").message.id
    story.call("Reply", FLEET, message_id=job, receiver_id="w", body=BODY)
    assert told(story) == ["request", "running", "mail", "mail"]
    assert {one.request for one in entries(story)} == {number(turn.message.id)}


def test_a_request_that_steered_has_a_reply_of_its_own(story):
    turn = story.turn("p/a")
    steering = story.request("p/a", mode=pb.MODE_STEER)
    story.turn_call("Boundary", turn)
    story.end(turn, body=BODY)
    replied = [one.request for one in entries(story) if one.kind == pb.ENTRY_KIND_REPLY]
    assert sorted(replied) == [number(turn.message.id), number(steering)]


def test_a_cancelled_turn_keeps_the_output_that_its_end_carries(story):
    turn = story.turn("p/a")
    story.call("Cancel", session="p/a")
    assert refusal(record(story, turn, "late")) == "stale_turn"
    story.end(turn, body=BODY, output=output("late"))
    assert told(story) == ["request", "running", "reply", "text", "cancelled", "mail"]


def test_a_turn_that_has_ended_takes_no_more_pieces(story):
    turn = story.turn("p/a")
    story.end(turn)
    assert not refusal(story.end(turn, output=output("late")))
    assert texts(story) == []


@pytest.mark.parametrize("restart", [False, True])
def test_a_lost_attempt_stays_and_its_retry_counts_from_one(story, restart):
    record(story, story.turn("p/a"), "first try")
    if restart:
        story.world.restart()
        story.advance(0)
    story.advance(11)
    story.attach()
    story.advance(1)
    assert story.latest("p/a").next_piece == 1
    record(story, story.latest("p/a"), "second try")
    assert told(story) == ["request", "running", "text", "lost", "running", "text"]


@pytest.mark.parametrize("fault", [FAILED, CRASH_AFTER])
def test_pieces_that_are_sent_again_after_a_fault_are_stored_once(story, fault):
    turn = story.turn("p/a")
    record(story, turn, "one")
    story.world.disk.armed = fault
    assert refusal(record(story, turn, "two", first=2))
    story.advance(5)
    assert not refusal(record(story, turn, "one", "two", "three"))
    assert texts(story) == ["one", "two", "three"]


def test_a_repeat_gives_watchers_nothing_and_a_repeated_grant_says_where_to_go_on(story):
    turn = story.turn("p/a")
    assert (turn.next_piece, turn.piece_bytes) == (1, 1 << 20)
    record(story, turn, "one", pb.Piece(), "three")
    record(story, turn, "one")
    assert texts(story) == watched(story) == ["one", "three"]
    story.world.hang_up(story.stream)
    story.attach()
    assert [grant.next_piece for grant in story.turns("p/a")] == [1, 4]


@pytest.mark.parametrize(
    "bad",
    [
        output("one", first=0),
        output("one", "two", first=2**64 - 1),
        output(*["many"] * 1001),
        *(output("one", pb.Piece(usage={"cost": cost})) for cost in (-1, math.nan, math.inf)),
    ],
)
def test_bad_output_is_refused_whole(story, bad):
    turn = story.turn("p/a")
    assert refusal(story.turn_call("Record", turn, output=bad)) == "invalid_argument"
    assert refusal(story.end(turn, saved_state=BODY, output=bad)) == "invalid_argument"
    assert told(story) == ["request", "running"]


@pytest.mark.limits(body_bytes=20)
@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ({"text": "x" * 20}, {"text": "x" * 20}),
        ({"thought": "€" * 7}, {"thought": "€" * 6, "cut": True}),
        (
            {"tool_call": {"id": "1", "name": "ls", "input": {"json": '"' + "x" * 30 + '"'}}},
            {
                "tool_call": {"id": "1", "name": "ls", "input": {"text": '"' + "x" * 16}},
                "cut": True,
            },
        ),
        (
            {"tool_call": {"input": {"data": b"\xff" * 30}}},
            {"tool_call": {"input": {"data": b"\xff" * 20}}, "cut": True},
        ),
        (
            {"tool_call": {"name": "ls", "input": {"message": {"value": b"x" * 30}}}},
            {"tool_call": {"name": "ls", "input": {}}, "cut": True},
        ),
        (
            {"tool_result": {"output": "o" * 40, "diffs": [{"path": "ab", "patch": "p" * 15}]}},
            {
                "tool_result": {"output": "o" * 9, "diffs": [{"path": "ab", "patch": "p" * 9}]},
                "cut": True,
            },
        ),
        (
            {"artifact": {"name": "a.png", "body": {"data": bytes(16)}}},
            {"artifact": {"name": "a.png"}, "cut": True},
        ),
        (
            {"plan": {"items": [{"text": "fix"}]}},
            {"plan": {"items": [{"text": "fix", "status": pb.PLAN_STATUS_PENDING}]}},
        ),
    ],
)
def test_a_piece_is_made_to_fit(story, sent, stored):
    record(story, story.turn("p/a"), pb.Piece(**sent))
    assert pieces(story) == [pb.Piece(**stored)]


@pytest.mark.limits(body_bytes=20)
def test_fields_that_the_server_does_not_know_cannot_pass_the_limit(story):
    unknown = b"\xfa\x07\x64" + bytes(100)
    record(story, story.turn("p/a"), pb.Piece.FromString(b"\x0a\x02hi" + unknown))
    assert pieces(story) == [pb.Piece(text="hi")]


def test_one_call_s_plans_are_cut_past_a_limit_on_their_items(story, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ITEMS", 5)
    record(story, story.turn("p/a"), *[pb.Piece(plan={"items": [{}] * 3})] * 2)
    assert [(len(one.plan.items), one.cut) for one in pieces(story)] == [(3, False), (2, True)]


@pytest.mark.limits(turn_output_bytes=30)
def test_past_its_limit_a_turn_stores_only_usage_and_its_end_says_so(story):
    turn, said = story.turn("p/a"), ["x" * 20, "y" * 20, "z"]
    record(story, turn, *said, pb.Piece(usage={"input_tokens": 1}))
    story.end(turn)
    assert told(story) == ["request", "running", "text", "usage", "completed", "reply"]
    assert pb.Piece.FromString(entries(story)[-2].data).cut
    assert watched(story) == said
    story.end(story.turn("p/a"), output=output("again"))
    assert texts(story)[-1] == "again"
    assert not entries(story)[-2].data


@pytest.mark.limits(retention_seconds=5)
def test_usage_is_summed_once_stops_at_the_largest_value_and_outlasts_retention(story):
    usage = pb.Usage(input_tokens=3, output_tokens=2**63, cache_write_tokens=1, cost=1e308)
    turn = story.turn("p/a")
    record(story, turn, pb.Piece(usage=usage))
    story.end(turn, output=output(*[pb.Piece(usage=usage)] * 2))
    last = entries(story)[-1].position
    story.advance(6)
    story.world.sweep()
    story.world.restart()
    assert entries(story) == []
    story.tell("p/a")
    assert entries(story)[0].position > last
    total = story.world.view("p", spent, "p/a")
    assert (total.input_tokens, total.output_tokens, total.cache_write_tokens) == (6, 2**64 - 1, 2)
    assert total.cost == sys.float_info.max


def test_a_preview_of_a_restart_writes_nothing(story):
    turn = story.turn("p/a")
    assert not refusal(story.run(op("PreviewRecovery", scope={"project": "p"})).answer)
    story.end(turn)
    assert told(story) == ["request", "running", "completed", "reply"]


def test_each_restore_of_a_backup_skips_the_positions_that_were_given_out_since():
    backup, at = Counters(), 1_800_000_000.0
    first, second = replace(backup), replace(backup)
    first.skip_lost_past(at)
    second.skip_lost_past(at + 60)
    assert first.position > backup.position + 10**12
    assert second.position > first.position + 60 * 500_000
