"""One of two linked servers is restored from a backup, and the other goes on."""

import pytest

from tests.cli.running import eventually
from tests.restart import backups
from tests.restart.network import InProcess, introduce, running
from tests.restart.puppet import AGENT, PATIENCE, Puppet
from turnwire import TurnwireError

pytestmark = pytest.mark.programs

MORE_THAN_A_PAGE = 100


@pytest.fixture
def sorts():
    """The kinds of server that A and B are."""
    return InProcess, InProcess


@pytest.fixture
def servers(sorts, tmp_path):
    made = {
        name: sort(tmp_path / name, lease_seconds=100)
        for name, sort in zip("ab", sorts, strict=True)
    }
    with running(made, introduce(made)) as (a, b):
        with a.sync_client() as near, b.sync_client() as far:
            near.create_session("p/parent", agent=AGENT)
            far.create_session("q/bot", agent=AGENT)
        yield a, b


def ask(server, *texts, to="q/bot@b"):
    """Returns the requests' ids, once the far end has them."""
    with server.sync_client() as client:
        ids = [client.request(to, text).id for text in texts]
        eventually(lambda: client.message(ids[-1]).state != "queued")
    return ids


def reply_to(server, id):
    with server.sync_client() as client:
        return client.wait(id, timeout=PATIENCE)


def drained(server):
    with server.sync_client() as client:
        eventually(lambda: not any(link.outbox_depth for link in client.links()))


def is_removed(client, id):
    try:
        client.message(id)
    except TurnwireError as error:
        return error.reason == "MESSAGE_NOT_FOUND"
    return False


def test_a_new_request_never_gets_the_answer_to_a_lost_one(servers):
    a, b = servers
    restore = backups.backup_file(a)
    restore()  # The two runs now begin alike, so that their numbers would be the same.
    ask(a, "first")
    with Puppet(b) as worker:
        first = worker.take()
        restore()
        (id,) = ask(a, "second")
        first.complete("to the first")
        worker.take().complete("to the second")
        assert reply_to(a, id).text == "to the second"


def test_requests_that_the_far_end_lost_end_with_that_cause_and_others_go_on(servers):
    a, b = servers
    (kept,) = ask(a, "kept")
    with b.sync_client() as far:
        far.create_session("q/box")
    restore = backups.backup_file(b)
    lost = ask(a, *["lost"] * MORE_THAN_A_PAGE) + ask(a, "lost", to="q/box@b")
    restore()
    for id in lost:
        reply = reply_to(a, id)
        assert reply.outcome == "failed" and "lost it when it was restored" in reply.error
    with Puppet(b) as worker:
        worker.take().complete("done")
        assert reply_to(a, kept).text == "done"


def test_a_loss_is_found_by_a_server_that_was_down_meanwhile(servers):
    a, b = servers
    restore = backups.backup_file(b)
    (id,) = ask(a, "lost")
    a.stop()
    restore()
    assert "restored" in reply_to(a.start(), id).error


@pytest.mark.parametrize("had_left", [True, False])
def test_a_request_whose_reply_went_to_the_lost_past_ends(servers, had_left):
    a, b = servers
    if had_left:
        (id,) = ask(a, "work")
        restore = backups.backup_file(a)
    else:
        b.stop()
        with a.sync_client() as near:
            id = near.request("q/bot@b", "work").id
        restore = backups.backup_file(a)
        b.start()
    with Puppet(b) as worker:
        worker.take().complete()
    assert reply_to(a, id).outcome == "ok"
    drained(b)
    restore()
    reply = reply_to(a, id)
    assert reply.outcome == "failed" and "when this server was restored" in reply.error


def test_a_reply_from_a_restored_server_is_not_taken_for_a_repeat(servers):
    a, b = servers
    restore = backups.backup_file(b)
    for text in ("first", "second"):
        restore()
        (id,) = ask(a, text)
        with Puppet(b) as worker:
            worker.take().complete(text)
        assert reply_to(a, id).text == text


def test_a_cancel_from_the_lost_past_stops_no_new_request(servers):
    a, b = servers
    restore = backups.backup_file(a)
    restore()
    b.stop()
    with a.sync_client() as near:
        near.withdraw(near.request("q/bot@b", "first"))
    b.start()
    drained(a)
    restore()
    (id,) = ask(a, "second")
    with Puppet(b) as worker:
        worker.take().complete("done")
    assert reply_to(a, id).text == "done"


def test_a_milestone_of_a_lost_delegation_is_not_reported_for_a_new_one(servers):
    a, b = servers

    def delegate():
        with a.sync_client() as near, Puppet(a) as worker:
            near.request("p/parent", "lead")
            turn = worker.take()
            turn.delegate("q/child@b")
            turn.complete()
        drained(a)

    restore = backups.backup_file(a)
    delegate()
    with Puppet(b) as far:
        lost = far.take()
        restore()
        delegate()
        lost.milestone("old")
        lost.complete()
        far.take().milestone("new")
        drained(b)
    with Puppet(a) as worker:
        assert [report.text for report in worker.take().grant.reports] == ["new"]


def test_a_request_whose_reply_cannot_cross_yet_is_not_taken_for_lost(servers):
    a, b = servers
    b.stop()
    b.limits["retention_seconds"] = 0.2
    working, b.config = b.config, b.config.replace(b.links["a"]["token"], "tw_wrong")
    b.start()
    (answered,) = ask(a, "work")
    with Puppet(b) as worker, b.sync_client() as far:
        turn = worker.take()
        turn.complete("done")
        eventually(lambda: is_removed(far, turn.grant.message.id))
    restore = backups.backup_file(b)
    (lost,) = ask(a, "work")
    restore()
    assert reply_to(a, lost).outcome == "failed"  # So the earlier request has been looked up too.
    b.stop()
    b.config = working
    b.start()
    assert reply_to(a, answered).text == "done"


def test_a_request_ends_when_the_far_end_is_restored_from_a_dump(tmp_path, postgres, postgres_url):
    made = {"a": InProcess(tmp_path / "a"), "b": InProcess(tmp_path / "b", store=postgres_url)}
    with running(made, introduce(made)) as (a, b):
        with b.sync_client() as far:
            far.create_session("q/bot", agent=AGENT)
        restore = backups.dump(b, postgres)
        (id,) = ask(a, "lost")
        restore()
        assert "lost it when it was restored" in reply_to(a, id).error
