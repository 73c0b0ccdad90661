import os
import signal
import socket
import stat
from urllib.request import ProxyHandler, build_opener

from tests.cli.running import PATIENCE, TURNWIRE, process
from tests.processes import ServerProcess


def test_a_token_works_within_its_roles_until_it_is_revoked(cli, project):
    secret = cli.json("token", "create", project, "--role", "read", "--project", project)["secret"]
    assert project in cli("token", "list") and secret not in cli("token", "list", "--json")
    assert cli.json("token") == cli.json("token", "list")
    cli("inbox", "box", "--token", secret)
    assert cli.refusal("tell", "box", "x", "--token", secret)["reason"] == "PERMISSION_DENIED"
    cli("token", "revoke", project)
    assert cli.refusal("inbox", "box", "--token", secret)["reason"] == "UNAUTHENTICATED"


def test_an_empty_token_never_falls_back_to_the_operators(cli):
    assert cli.refusal("inbox", "box", "--token", "")["reason"] == "UNAUTHENTICATED"


def test_a_backup_is_private_never_overwrites_and_restores(cli, tmp_path):
    restored = ServerProcess(tmp_path)
    restored.data.mkdir()
    file = restored.data / "turnwire.db"
    file.write_text("precious")
    letter = cli.json("tell", "box", "keep me")
    assert "--force" in cli.refusal("backup", file)["message"] and file.read_text() == "precious"
    cli("backup", file, "--force")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and list(restored.data.iterdir()) == [file]
    with restored:
        flags = ["--address", restored.address, "--data", restored.data]
        assert cli.json("message", letter["id"], *flags)["text"] == "keep me"


def test_a_lone_server_describes_itself(cli):
    assert cli.json("settings")["store"] == "sqlite"
    assert cli.json("link", "status") == {"links": []}
    assert cli.json("cluster", "status")["unowned"] == []


def test_serve_prints_its_real_addresses_and_stops_cleanly(offline, tmp_path):
    flags = ["--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0", "--lease-seconds", "7"]
    env = os.environ | {"TURNWIRE_DATA": str(tmp_path)}
    with process(*TURNWIRE, "serve", *flags, env=env) as server:
        words = server.stdout.readline().replace(",", "").split()
        address, metrics = (word for word in words if word.startswith("127.0.0.1:"))
        settings = offline.json("settings", "--address", address, "--data", tmp_path)["settings"]
        assert settings["lease_seconds"] == 7
        with build_opener(ProxyHandler({})).open(f"http://{metrics}/metrics") as page:
            assert b"turnwire_queue_depth" in page.read()
        server.send_signal(signal.SIGINT)
        assert (server.wait(PATIENCE), server.stdout.read()) == (0, "")


def test_a_taken_port_and_a_locked_folder_are_named(shared_server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        locked = str(shared_server.data)
        for data, listen, named in [(tmp_path, address, address), (locked, "127.0.0.1:0", locked)]:
            flags = ["--data", data, "--listen", listen, "--metrics", ""]
            with process(*TURNWIRE, "serve", *flags) as server:
                out, err = server.communicate(timeout=PATIENCE)
            assert (server.returncode, out) == (1, "")
            assert named in err and "Traceback" not in err
