"""A restored server mistakes nothing new for what its clients knew before the restore."""

import grpc
import pytest

from tests.restart import backups
from tests.restart.network import InProcess
from tests.restart.puppet import AGENT, PATIENCE, Puppet
from turnwire import TurnwireError
from turnwire_actors.kernel.address import parse_id
from turnwire_actors.kernel.records import Counters
from turnwire_services.store.copying import copy_store

ON_POSTGRES = pytest.param("dump", marks=pytest.mark.programs)


@pytest.fixture(params=["backup_file", "copy_of_the_folder", "copy_of_the_database", ON_POSTGRES])
def way(request):
    return request.param


@pytest.fixture
def server(request, way, tmp_path):
    store = request.getfixturevalue("postgres_url") if way == "dump" else None
    with InProcess(tmp_path, store=store) as started:
        with started.sync_client() as client:
            client.create_session("bot", agent=AGENT)
            client.create_session("box")
        yield started


@pytest.fixture
def restore(request, way, server):
    extra = [request.getfixturevalue("postgres")] if way == "dump" else []
    return getattr(backups, way)(server, *extra)


def number(message):
    return parse_id(message.id)[2]


def tell(server, to="box"):
    with server.sync_client() as client:
        client.create_session(to)
        return client.tell(to, "hello")


def test_an_old_approval_and_an_old_turn_token_do_nothing_to_new_work(server, restore):
    def ask_to_confirm(worker, client, prompt):
        request = client.request("bot", "work")
        turn = worker.take()
        turn.ask_to_confirm(prompt)
        return request, turn, client.confirmations()[0]

    restore()  # The two runs now begin alike, so that their numbers would be the same.
    with server.sync_client() as client, Puppet(server) as worker:
        old_request, old_turn, old = ask_to_confirm(worker, client, "Read the log?")
    restore()
    with server.sync_client() as client, Puppet(server) as worker:
        request, turn, new = ask_to_confirm(worker, client, "Drop the table?")
        for use in (lambda: client.answer(old.id, approve=True), lambda: client.wait(old_request)):
            with pytest.raises(TurnwireError) as refused:
                use()
            assert refused.value.reason == "MESSAGE_NOT_FOUND"
        old_turn._puppet = worker
        with pytest.raises(grpc.RpcError, match="has ended"):
            old_turn.complete("old")
        assert [open.id for open in client.confirmations()] == [new.id]
        turn.complete("new")
        assert client.wait(request, timeout=PATIENCE).text == "new"


def test_no_id_comes_twice_even_in_a_project_that_the_backup_lacks(server, restore):
    ids = []
    for _ in range(3):
        ids += [tell(server, to).id for to in ("box", "later/box") for _ in range(4)]
        restore()
    assert len(set(ids)) == len(ids)


def test_a_watcher_with_an_old_cursor_is_told_of_the_gap(server, restore):
    tell(server)
    with server.sync_client() as client, client.watch() as events:
        cursor = next(events).sequence
    restore()
    for _ in range(cursor + 1):
        tell(server)
    with server.sync_client() as client, client.watch(after=cursor) as events:
        assert next(events).snapshot.gap


def test_a_restart_is_not_taken_for_a_restore(server, restore):
    for _ in range(2):
        before = number(tell(server))
        server.restart()
        assert number(tell(server)) == before + 2
        restore()


@pytest.mark.parametrize("way", ["backup_file", ON_POSTGRES])
def test_an_operator_can_declare_a_restore(server):
    before = number(tell(server))
    (server.data / "restore.signal").touch()
    server.restart()
    after = number(tell(server))
    server.restart()
    assert after > before + 10**9 and number(tell(server)) == after + 2


@pytest.mark.parametrize("way", ["backup_file"])
def test_a_folder_that_is_renamed_keeps_its_short_ids(server):
    before = number(tell(server))
    server.stop()
    server.data = server.data.rename(server.folder / "elsewhere")
    assert number(tell(server.start())) == before + 2


@pytest.mark.programs
@pytest.mark.parametrize("way", ["backup_file"])
def test_moving_to_postgresql_keeps_short_ids(server, postgres_url):
    before = number(tell(server))
    server.stop()
    copy_store(server.data, postgres_url)
    server.store = postgres_url
    assert number(tell(server.start())) == before + 2


@pytest.mark.parametrize("now", [1_000_000.0, 1_800_000_000.0, 2_535_689_599.0, 4_000_000_000.0])
def test_counters_only_rise_and_stay_ids_whatever_the_clock_says(now):
    counters = Counters(number=7, events=20)
    for seconds in range(3):
        number, events = counters.number, counters.events
        counters.skip_lost_past(now + seconds)
        assert number < counters.number == parse_id(f"p:m{counters.number}")[2]
        assert events < counters.events < 2**53
        counters.number += 10**6


def test_a_generation_of_the_lost_past_does_not_come_again(server, restore):
    generations = []
    for _ in range(2):
        restore()
        with server.sync_client() as client:
            generations.append(client.rollback("bot").generation)
    assert generations[0] != generations[1]
