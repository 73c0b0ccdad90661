"""What leaves a project behaves alike, whether it goes to another project or over a link."""

import uuid
from dataclasses import dataclass

import pytest

from tests.cli.running import eventually
from tests.restart.network import linked
from tests.restart.puppet import AGENT, PATIENCE, Puppet
from turnwire import SyncClient, TurnwireError
from turnwire_api import v1 as pb


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with linked(tmp_path_factory.mktemp("crossing"), "ab") as started:
        yield started


@dataclass
class End:
    project: str
    client: SyncClient
    worker: Puppet
    link: str
    """What the other end adds to this one's names."""

    def own(self, name):
        return f"{self.project}/{name}"

    def seen(self, name):
        return self.own(name) + self.link


@pytest.fixture(params=["project", "link"])
def ends(request, servers):
    over_link = request.param == "link"
    a, b = servers if over_link else [servers[0]] * 2
    p, q = (f"{letter}{uuid.uuid4().hex[:8]}" for letter in "pq")
    with a.sync_client() as near, b.sync_client() as far, Puppet(a, [p]) as x, Puppet(b, [q]) as y:
        near.create_session(f"{p}/parent", agent=AGENT)
        far.create_session(f"{q}/box")
        yield End(p, near, x, "@a" * over_link), End(q, far, y, "@b" * over_link)


def parent_turn(here):
    asked = here.client.request(here.own("parent"), "lead")
    return asked, here.worker.take()


def test_mail_arrives_in_order_from_its_sender(ends):
    here, there = ends
    texts = [str(number) for number in range(20)]
    for text in texts:
        here.client.tell(there.seen("box"), text, sender=here.own("parent"))
    eventually(lambda: len(there.client.peek(there.own("box"))) == len(texts))
    mail = there.client.peek(there.own("box"))
    assert [message.text for message in mail] == texts
    assert {(m.sender, m.origin) for m in mail} == {(here.seen("parent"), "peer")}


def test_a_delegation_makes_the_child_and_its_milestone_and_result_wake_the_parent(ends):
    here, there = ends
    asked, turn = parent_turn(here)
    turn.delegate(there.seen("child"), "dig")
    turn.yield_()
    child = there.worker.take()
    assert child.text == "dig"
    assert there.client.session(child.session).parent == here.seen("parent")

    child.milestone("halfway")
    told = here.worker.take()
    assert [(r.session, r.text) for r in told.grant.reports] == [(there.seen("child"), "halfway")]
    told.complete()
    child.complete("gold")
    wake = here.worker.take()
    assert [(r.sender, r.body.text) for r in wake.grant.results] == [(there.seen("child"), "gold")]
    wake.complete("found")
    assert here.client.wait(asked, timeout=PATIENCE).text == "found"
    assert here.client.wait_until_settled(here.own("parent")).turns_started == 3


def test_a_refusal_at_the_far_end_is_the_outcome(ends):
    here, there = ends
    there.client.archive(there.own("box"))
    sender = here.own("parent")
    reply = here.client.ask(there.seen("box"), "anyone?", sender=sender, timeout=PATIENCE)
    assert reply.outcome == "failed" and reply.error.startswith("SESSION_ARCHIVED")
    note = here.client.tell(there.seen("box"), "news", sender=sender)
    eventually(lambda: here.client.message(note).state == "discarded")
    assert here.client.message(note).error.startswith("SESSION_ARCHIVED")


def test_a_request_is_withdrawn_where_it_waits(ends):
    here, there = ends
    asked = here.client.request(there.seen("box"), "job", sender=here.own("parent"))
    [copy] = eventually(lambda: there.client.peek(there.own("box")))
    eventually(lambda: here.client.message(asked).state == "delivered")
    here.client.withdraw(asked)
    assert here.client.wait(asked, timeout=PATIENCE).outcome == "cancelled"
    assert there.client.message(copy).state == "withdrawn"


def test_a_tree_cancel_reaches_a_grandchild_that_is_back_at_home(ends):
    here, there = ends
    asked, turn = parent_turn(here)
    turn.delegate(there.seen("child"))
    turn.yield_()
    child = there.worker.take()
    child.delegate(here.seen("grandchild"))
    grandchild = here.worker.take()
    here.client.cancel(here.own("parent"), tree=True)
    assert there.worker.next_cancel().turn_id == child.id
    assert here.worker.next_cancel().turn_id == grandchild.id
    assert here.client.wait(asked, timeout=PATIENCE).outcome == "cancelled"


def test_a_turn_cancels_its_child(ends):
    here, there = ends
    _, turn = parent_turn(here)
    delegation = turn.delegate(there.seen("child"))
    child = there.worker.take()
    here.worker.call("Cancel", session=there.seen("child"), turn_token=turn.token)
    assert there.worker.next_cancel().turn_id == child.id
    assert here.client.message(delegation).outcome == "cancelled"


def test_a_discard_at_the_far_end_tells_the_requester(ends):
    here, there = ends
    there.client.create_session(there.own("bot"), agent=AGENT)
    there.client.hold(project=there.project)
    asked = here.client.request(there.seen("bot"), "job", sender=here.own("parent"), wake=True)
    eventually(lambda: there.client.hold_status(project=there.project).items)
    [child] = here.client.recovery(here.own("parent")).children
    assert (child.message_id, child.state) == (asked.id, "held")
    why = here.client.explain(here.own("parent")).findings
    assert (why[-2].session, why[-2].text) == (there.seen("bot"), "is held by @operator")
    there.client.discard(project=there.project)
    [result] = here.worker.take().grant.results
    assert (result.outcome, result.error) == (pb.OUTCOME_CANCELLED, "discarded by @operator")


def test_a_result_that_waits_is_named_in_every_scope(ends):
    here, there = ends
    _, turn = parent_turn(here)
    delegation = turn.delegate(there.seen("child"))
    turn.complete()
    here.client.hold(here.own("parent"))
    there.worker.take().complete()
    here.client.wait(delegation, timeout=PATIENCE)
    for scope in ({"session": here.own("parent")}, {"project": here.project}, {"all": True}):
        preview = here.client.recovery(**scope)
        [child] = [child for child in preview.children if child.message_id == delegation]
        assert (child.outcome, child.result_state) == ("ok", "held")
        assert delegation in [offer.message_id for offer in preview.offers]


def test_a_humans_request_passes_a_hold_through_delegation_but_not_over_a_link(ends):
    here, there = ends
    there.client.create_session(there.own("peer"), agent=AGENT)
    here.client.hold(project=here.project)
    there.client.hold(project=there.project)
    asked, turn = parent_turn(here)
    there.client.hold(there.own("box"))  # A later hold on another session is no obstacle.
    with here.worker.server.sync_client(token=turn.token) as own:
        own.request(there.seen("peer"), "not a delegation")
    turn.delegate(there.seen("child"))
    turn.yield_()
    if there.link:
        eventually(lambda: len(there.client.hold_status(project=there.project).items) == 2)
        there.client.release(there.own("child"))
    child = there.worker.take()
    assert child.session == there.own("child")
    child.complete()
    here.worker.take().complete("through")
    assert here.client.wait(asked, timeout=PATIENCE).text == "through"
    assert there.client.session(there.own("peer")).turns_started == 0


def test_a_hold_that_is_newer_than_the_humans_request_stops_its_delegation(ends):
    here, there = ends
    _, turn = parent_turn(here)
    there.client.hold(project=there.project)
    turn.delegate(there.seen("child"))
    [item] = eventually(lambda: there.client.hold_status(project=there.project).items)
    assert there.client.session(item.session).turns_started == 0


def test_a_descendants_confirmation_is_listed_under_the_root(ends):
    here, there = ends
    _, turn = parent_turn(here)
    turn.delegate(there.seen("child"))
    there.worker.take().ask_to_confirm("ship?")
    listing = here.client.confirmations(under=here.own("parent"))
    [listed] = listing
    assert listing.complete and listed.prompt == "ship?"
    assert listed.path == [here.own("parent"), there.seen("child")]
    ended = here.client.confirmations(under=here.own("parent"), settled=True)
    assert (ended, ended.complete) == ([], not there.link)
    if there.link:
        with pytest.raises(TurnwireError, match="NOT_FOUND"):
            here.client.answer(listed.id, approve=True)
    there.client.answer(listed.id.removesuffix(there.link), approve=True)
    assert here.client.confirmations(under=here.own("parent")) == []


def test_a_descendants_question_is_listed_under_the_root_and_answered_where_it_is(ends):
    here, there = ends
    asked, turn = parent_turn(here)
    turn.delegate(there.seen("child"))
    there.worker.take().question("which?")
    [listed] = here.client.questions(under=here.own("parent"))
    assert listed.path == [here.own("parent"), there.seen("child")]
    assert here.client.confirmations(under=here.own("parent")) == []
    if there.link:
        with pytest.raises(TurnwireError, match="NOT_FOUND"):
            here.client.respond(listed.id, text="that")
    ended = there.client.respond(listed.id.removesuffix(there.link), text="that")
    assert ended.requester == (None if there.link else asked.sender)
    assert here.client.questions(under=here.own("parent")) == []


@pytest.mark.parametrize("wanted", [{"model": "small"}, {"permissions": {"names": []}}])
def test_a_child_elsewhere_is_not_reused_with_another_profile_than_was_asked_for(ends, wanted):
    here, there = ends
    here.client.create_session(here.own("lead"), agent=AGENT, permissions=["write"])
    here.client.request(here.own("lead"), "lead")
    turn = here.worker.take()
    child = {"turn_token": turn.token, "agent": AGENT, "name": there.seen("child")}

    def delegate(**profile):
        return here.worker.call("Delegate", body=pb.Body(text="work"), **child, **profile).message

    for profile in ({"model": "large"}, {}, {"permissions": {"names": ["write"]}}):
        delegate(**profile)
        there.worker.take().complete()
    sent = delegate(**wanted)
    assert here.client.wait(sent.id, timeout=PATIENCE).error.startswith("SESSION_EXISTS")
