"""A message that creates its recipient."""

from dataclasses import replace

import pytest

from tests.simulation.calls import HUMAN, op
from tests.simulation.courier import Courier
from tests.simulation.story import BODY, refusal
from turnwire_api import v1 as pb

GUEST = replace(HUMAN, name="@guest", owner="guest-1")
OTHER = replace(HUMAN, name="@other", owner="other-1")


def send(story, to, bearer=HUMAN, create="bot", **fields):
    fields = {"kind": pb.KIND_REPLY_REQUIRED, "body": BODY} | fields
    return story.call("Send", bearer, to=to, create=create, **fields)


def carry(story):
    courier = Courier(story.world, story.run)
    while courier.carry():
        story.world.step()


def exists(story, name):
    return not refusal(story.call("GetSession", name=name))


@pytest.mark.parametrize("name", ["p/new", "fresh/new"])
def test_the_first_request_creates_its_session_and_starts_a_turn(story, name):
    first = send(story, name).message.id
    assert story.served(name) == [first]
    second = send(story, name).message.id
    story.end(story.latest(name))
    assert story.served(name) == [first, second]
    assert (story.session(name).agent, story.session(name).generation) == ("bot", 1)


def test_an_ask_creates_its_session(story):
    request = pb.SendRequest(to="p/new", create="bot", body=BODY)
    asked = story.run(op("Ask", request=request))
    story.end(story.latest("p/new"))
    assert asked.answer.reply.outcome == pb.OUTCOME_OK


def test_a_session_that_exists_keeps_its_profile_and_its_parent(story):
    story.call("CreateSession", name="p/kid", agent="bot", model="big", parent="p/a")
    assert not refusal(send(story, "p/kid"))
    assert (story.session("p/kid").model, story.session("p/kid").parent) == ("big", "p/a")


def test_it_takes_no_name_that_is_in_other_use(story):
    story.call("UpdateRoom", name="p/room", add=["p/a"])
    story.call("ArchiveSession", name="p/b")
    assert refusal(send(story, "p/a", create="other")) == "session_exists"
    assert refusal(send(story, "p/box")) == "session_exists"
    assert refusal(send(story, "p/room", kind=pb.KIND_INFORMATIONAL)) == "session_exists"
    assert refusal(send(story, "p/b")) == "session_archived"


@pytest.mark.limits(lane_messages=1, projects=2)
def test_a_refused_message_creates_nothing(story):
    story.request("p/box", sender="p/a", wake=True)
    assert refusal(send(story, "p/new", sender="p/a")) == "limit_exceeded"
    assert refusal(send(story, "p/new", sender="p/nobody")) == "session_not_found"
    assert refusal(send(story, "p/new", create="no agent")) == "invalid_argument"
    assert refusal(send(story, "p/new", mode=9)) == "invalid_argument"
    assert refusal(send(story, "p/" + "n" * 200)) == "limit_exceeded"
    assert refusal(send(story, "third/new")) == "limit_exceeded"
    assert not exists(story, "p/new")


def test_a_repeat_does_not_bring_back_a_deleted_session(story):
    first = send(story, "p/new", request_id="once").message.id
    story.call("DeleteSession", name="p/new")
    story.advance(1)
    assert send(story, "p/new", request_id="once").message.id == first
    assert not exists(story, "p/new")


def test_a_turn_must_delegate_instead(story):
    fields = {"to": "p/new", "create": "bot", "kind": pb.KIND_REPLY_REQUIRED, "body": BODY}
    assert refusal(story.turn_call("Send", story.turn("p/a"), **fields)) == "permission_denied"


def test_a_sender_in_another_project_creates_a_root(story):
    asked = send(story, "q/new", sender="p/box").message.id
    clash = send(story, "q/x", sender="p/box", create="other").message.id
    carry(story)
    assert not story.session("q/new").parent
    story.end(story.latest("q/new"))
    carry(story)
    assert (story.outcome(asked), story.outcome(clash)) == ("ok", "failed")


def test_an_own_token_owns_what_it_creates_and_takes_nobody_elses_name(story):
    assert not refusal(send(story, "p/mine", GUEST))
    assert not refusal(send(story, "p/mine", GUEST, create=""))
    assert refusal(send(story, "p/mine", OTHER)) == "session_exists"
    assert refusal(send(story, "p/a", GUEST)) == "session_exists"
    assert refusal(send(story, "p/new", GUEST, sender="p/mine")) == "permission_denied"
