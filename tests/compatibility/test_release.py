"""The released version's SDKs, servers and backups work with today's server."""

import asyncio
import json
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.compatibility import release
from tests.compatibility.release import ReleasedServer
from tests.compatibility.stores import postgresql
from tests.processes import ServerProcess
from turnwire_services.errors import StartupError
from turnwire_services.store.postgres_schema import migrated

pytestmark = pytest.mark.programs

PROGRAMS = Path(__file__).with_name("released")
PATIENCE = 60


@contextmanager
def released_worker(server):
    command = [*release.python(), PROGRAMS / "worker.py"]
    with subprocess.Popen(command, env=server.environment) as process:
        try:
            yield
        finally:
            process.kill()


def released_command(server, *arguments):
    return release.run(*release.python(), "-m", "turnwire.cli", *arguments, env=server.environment)


def eventually(read):
    deadline = time.monotonic() + PATIENCE
    while not (found := read()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


@pytest.fixture
def server(tmp_path):
    with ServerProcess(tmp_path, backoff_seconds=0.01) as started:
        yield started


@pytest.mark.parametrize("story", ["mail", "turns", "watching", "operating"])
def test_the_released_python_sdk_works(server, story):
    with released_worker(server):
        command = [*release.python(), PROGRAMS / "client.py", story]
        sdk = release.run(*command, env=server.environment, cwd=server.folder)
    assert Path(sdk.strip()).resolve().is_relative_to(release.FOLDER.resolve())


def test_the_released_command_line_works(server):
    released_command(server, "session", "create", "bot", "--agent", "old")
    with released_worker(server):
        assert released_command(server, "ask", "bot", "job") == "built\n"
    session = json.loads(released_command(server, "session", "show", "bot", "--json"))
    assert (session["name"], session["turns_started"]) == ("default/bot", 1)


def test_the_released_typescript_sdk_works(server, tmp_path):
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/turnwire").symlink_to(release.TYPESCRIPT)
    story = shutil.copy(PROGRAMS / "story.mjs", tmp_path)
    assert release.run("node", story, env=server.environment) == "shipped v2\nshipping\n"


@pytest.mark.parametrize("graceful", [True, False], ids=["stopped", "killed"])
def test_a_released_workers_turn_outlasts_an_upgrade_of_the_server(tmp_path, graceful):
    new = ServerProcess(tmp_path, lease_seconds=PATIENCE)
    old = ReleasedServer(tmp_path, lease_seconds=PATIENCE)
    with old, released_worker(old), old.sync_client() as client:
        client.create_session("bot", agent="old")
        request = client.request("bot", "deploy")
        (question,) = eventually(client.confirmations)
        old.stop() if graceful else old.kill()
        new.address = old.address
        with new:
            client.answer(question.id, approve=True, option="now")
            assert client.wait(request, timeout=PATIENCE).text == "approved now, attempt 1"
            assert client.session("bot").turns_started == 1


def test_a_backup_that_the_release_made_opens_whole(tmp_path):
    new = ServerProcess(tmp_path / "new")
    new.data.mkdir(mode=0o700)
    with ReleasedServer(tmp_path / "old") as old, old.sync_client() as client:
        secret = client.create_token("app", roles=["read", "send"]).secret
        client.create_session("box")
        client.create_session("bot", agent="old")
        with released_worker(old):
            answered = client.ask("bot", "count", timeout=PATIENCE)
        client.hold("bot")
        waiting = client.request("bot", "count", sender="box")
        with old.sync_client(token=secret) as app:
            sent = app.tell("box", "x" * 5000, request_id="once")
        released_command(old, "backup", new.data / "turnwire.db")

    with new, new.sync_client() as client, new.sync_client(token=secret) as app:
        assert app.tell("box", "x" * 5000, request_id="once").id == sent.id
        assert [message.text for message in app.peek("box")] == ["x" * 5000]
        assert app.wait(answered.in_reply_to).text == "1"
        assert len(client.hold_status("bot").holds) == 1
        client.release("bot")
        with released_worker(new):
            assert app.wait(waiting, timeout=PATIENCE).text == "2"


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    """A released server and today's, each with a released worker, and each linked to the other."""
    folder = tmp_path_factory.mktemp("linked")
    with ReleasedServer(folder / "old") as old, ServerProcess(folder / "new") as new:
        for own, own_name, other, name in ((old, "old", new, "new"), (new, "new", old, "old")):
            with other.sync_client() as client:
                secret = client.create_token("linked", link=own_name).secret
            own.config = f'[links.{name}]\naddress = "{other.address}"\ntoken = "{secret}"\n'
        old.restart(graceful=True)
        new.restart(graceful=True)
        with released_worker(old), released_worker(new):
            yield {"old": old, "new": new}


@pytest.mark.parametrize(("source", "target"), [("old", "new"), ("new", "old")])
class TestLink:
    @pytest.fixture
    def near(self, linked, source):
        with linked[source].sync_client() as client:
            yield client

    @pytest.fixture
    def far(self, linked, target):
        with linked[target].sync_client() as client:
            yield client

    def test_a_request_is_answered_or_refused(self, near, far, source, target):
        far.create_session("asked/bot", agent="old")
        assert near.ask(f"asked/bot@{target}", "count", timeout=PATIENCE).text == "1"
        refused = near.ask(f"asked/nobody@{target}", "count", timeout=PATIENCE)
        assert refused.outcome == "failed" and "SESSION_NOT_FOUND" in refused.error

    def test_a_child_works_on_the_other_server(self, near, far, source, target):
        near.create_session("team/lead", agent="old")
        with near.watch(project="team") as events:
            next(events)
            reply = near.ask("team/lead", f"delegate crew/kid@{target}", timeout=PATIENCE)
            assert next(event.report for event in events if event.report).text == "halfway"
        assert reply.text == f"done by crew/kid@{target}"
        assert far.session("crew/kid").parent == f"team/lead@{source}"

    def test_a_cancel_ends_the_turn_on_the_other_server(self, near, far, source, target):
        far.create_session("busy/bot", agent="old")
        request = near.request(f"busy/bot@{target}", "hang")
        turn = eventually(lambda: far.session("busy/bot").turn_id)
        near.cancel(f"busy/bot@{target}")
        assert near.wait(request, timeout=PATIENCE).outcome == "cancelled"
        eventually(lambda: far.turn(turn).state == "cancelled")

    def test_a_request_and_mail_outlast_a_kill_of_each_end(self, linked, near, far, source, target):
        far.create_session("kept/box")
        request = near.request(f"kept/box@{target}", "question")
        eventually(lambda: far.peek("kept/box"))
        linked[target].kill()
        for text in "abc":
            near.tell(f"kept/box@{target}", text)
        linked[source].restart()
        linked[target].start()

        eventually(lambda: len(far.peek("kept/box")) >= 4)
        assert [message.text for message in far.peek("kept/box")] == ["question", "a", "b", "c"]
        with far.receive("kept/box") as feed:
            next(feed).reply("answer")
        assert near.wait(request, timeout=PATIENCE).text == "answer"


def test_a_cluster_is_not_migrated_while_a_released_node_runs(tmp_path):
    with postgresql(tmp_path) as store:
        new = ServerProcess(tmp_path / "new", store=store.url)
        with ReleasedServer(tmp_path / "old", store=store.url) as old, old.sync_client() as client:
            client.create_session("box")
            with pytest.raises(StartupError, match=f"format 1.*{old.address}.*stop them all"):
                asyncio.run(start_and_stop(store.url))
            client.tell("box", "still served")
            old.stop()
        with new, new.sync_client() as client:
            assert client.server_info().format_version == 2
            assert client.session("box").queued == 1


async def start_and_stop(url):
    async with migrated(url):
        pass


def test_a_released_node_that_slept_through_a_migration_cannot_join_again(tmp_path):
    with (
        postgresql(tmp_path) as store,
        ReleasedServer(tmp_path, store=store.url, lease_seconds=2) as old,
    ):
        old.process.send_signal(signal.SIGSTOP)
        store.change("UPDATE nodes SET expires_at = now()")
        asyncio.run(start_and_stop(store.url))
        old.process.send_signal(signal.SIGCONT)
        eventually(lambda: [e for e in old.events() if '"format"' in e.get("error", "")])
        assert store.change("UPDATE nodes SET name = name WHERE alive") == 0
