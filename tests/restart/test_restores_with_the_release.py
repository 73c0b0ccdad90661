"""Restores in which the backup, or the server at one end of the link, is of release 0.1.0."""

import pytest

from tests.compatibility.release import ReleasedServer
from tests.processes import ServerProcess
from tests.restart import backups
from tests.restart import test_restores_over_links as over_links
from tests.restart.network import InProcess
from tests.restart.puppet import Puppet
from tests.restart.test_restores import number, tell
from tests.restart.test_restores_over_links import ask, reply_to, servers  # noqa: F401

pytestmark = pytest.mark.programs

OLD_A = pytest.param((ReleasedServer, InProcess), id="A is old")
OLD_B = pytest.param((InProcess, ReleasedServer), id="B is old")


@pytest.mark.parametrize("on_postgres", [False, True])
def test_its_backup_is_known_for_one_and_its_live_data_is_not(request, tmp_path, on_postgres):
    store = request.getfixturevalue("postgres_url") if on_postgres else None
    new = ServerProcess(tmp_path, store=store)
    with ReleasedServer(tmp_path, store=store) as old:
        tell(old)
        if on_postgres:
            restore = backups.dump(old, request.getfixturevalue("postgres"))
        else:
            restore = backups.backup_file(old)
        lost = number(tell(old))
        old.stop()
    with new:
        assert number(tell(new)) == lost + 2
        new.stop()
        restore(new)
        assert number(tell(new)) > lost + 10**9


@pytest.mark.parametrize("sorts", [OLD_B])
@pytest.mark.parametrize(
    "story",
    [
        over_links.test_a_new_request_never_gets_the_answer_to_a_lost_one,
        over_links.test_requests_that_the_far_end_lost_end_with_that_cause_and_others_go_on,
        over_links.test_a_reply_from_a_restored_server_is_not_taken_for_a_repeat,
    ],
)
def test_the_same_holds_when_it_is_the_one_asked(servers, story):  # noqa: F811
    story(servers)


@pytest.mark.parametrize("sorts", [OLD_B])
def test_a_request_whose_reply_it_gave_to_the_lost_past_ends(servers):  # noqa: F811
    over_links.test_a_request_whose_reply_went_to_the_lost_past_ends(servers, had_left=True)


@pytest.mark.parametrize("sorts", [OLD_A])
@pytest.mark.parametrize("was_answered", [False, True])
def test_a_request_under_an_id_that_it_reuses_gets_its_own_answer(servers, was_answered):  # noqa: F811
    a, b = servers
    restore = backups.backup_file(a)
    restore()
    (first,) = ask(a, "first")
    if was_answered:
        with Puppet(b) as worker:
            worker.take().complete("to the first")
        reply_to(a, first)
    restore()
    assert ask(a, "second") == [first]
    with Puppet(b) as worker:
        turn = worker.take()
        turn.complete(f"to the {turn.text}")
    assert reply_to(a, first).text == "to the second"
