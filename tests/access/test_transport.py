"""TLS and its opt-outs, through the real command line."""

import os
import stat
import subprocess
import sys

import grpc
import pytest
import trustme

from tests.access.bearer import Bearer, mail, operator_of, outcome, start_turn
from tests.processes import ServerProcess
from turnwire_api import v1 as pb

# The server takes this for a host's name, and the system reads it as 127.0.0.1: nothing is exposed.
ELSEWHERE = "127.1:0"


@pytest.fixture
def pems(tmp_path):
    pems = {}
    for prefix in ("", "other_"):
        authority = trustme.CA()
        issued = authority.issue_cert("127.0.0.1")
        pems[f"{prefix}ca"] = authority.cert_pem
        pems[f"{prefix}cert"] = issued.cert_chain_pems[0]
        pems[f"{prefix}key"] = issued.private_key_pem
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    return {name: tmp_path / name for name in pems}


def turnwire(*arguments, environment=os.environ):
    command = [sys.executable, "-m", "turnwire.cli", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def over_tls(server, token, *files):
    credentials = grpc.ssl_channel_credentials(*(path.read_bytes() for path in files))
    with grpc.secure_channel(server.address, credentials) as channel:
        return outcome(Bearer(channel, token).call, "GetServer")


def test_tls_shuts_out_plain_text(tmp_path, pems):
    flags = ["--tls-cert", pems["cert"], "--tls-key", pems["key"]]
    with ServerProcess(tmp_path, flags=flags) as server, operator_of(server) as plain:
        assert over_tls(server, server.token, pems["ca"]) == "OK"
        assert over_tls(server, None, pems["ca"]) == "UNAUTHENTICATED"
        assert over_tls(server, server.token, pems["other_ca"]) == "UNAVAILABLE"
        assert outcome(plain.call, "GetServer") == "UNAVAILABLE"
        assert stat.S_IMODE((server.data / "operator.token").stat().st_mode) == 0o600
        assert stat.S_IMODE(server.data.stat().st_mode) == 0o700


def test_mutual_tls_wants_a_certificate_and_a_token(tmp_path, pems):
    flags = ["--tls-cert", pems["cert"], "--tls-key", pems["key"], "--tls-client-ca", pems["ca"]]
    with ServerProcess(tmp_path, flags=flags) as server:
        own = {f"TURNWIRE_TLS_{name.upper()}": str(pems[name]) for name in ("ca", "cert", "key")}
        listed = turnwire("token", "list", environment=server.environment | own)
        assert "operator" in listed.stdout, listed.stderr
        foreign = (pems["other_key"], pems["other_cert"])
        assert over_tls(server, server.token, pems["ca"]) == "UNAVAILABLE"
        assert over_tls(server, server.token, pems["ca"], *foreign) == "UNAVAILABLE"
        assert over_tls(server, None, pems["ca"], pems["key"], pems["cert"]) == "UNAUTHENTICATED"


def test_no_auth_makes_an_operator_of_all_but_turns(tmp_path):
    with ServerProcess(tmp_path, flags=["--no-auth"]) as server, operator_of(server) as operator:
        anyone = operator.holding(None)
        turn = anyone.holding(start_turn(anyone, anyone, "default/bot").turn_token)
        sent = anyone.call("Send", **mail("bot")).message
        assert (sent.sender, sent.origin) == ("@operator", pb.ORIGIN_HUMAN)
        id = turn.call("RequestConfirmation", prompt="Ship?").confirmation.id
        assert outcome(turn.call, "Answer", confirmation_id=id) == "PERMISSION_DENIED"
        assert outcome(anyone.call, "Answer", confirmation_id=id) == "OK"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "needs TLS"),
        (["--no-auth", "--insecure"], "loopback only"),
    ],
)
def test_another_address_needs_tls_or_the_opt_out(tmp_path, flags, cause):
    ended = turnwire("serve", "--data", tmp_path, "--listen", ELSEWHERE, "--metrics", "", *flags)
    assert ended.returncode == 1
    assert cause in ended.stderr
    assert "Traceback" not in ended.stderr


def test_insecure_serves_another_address_and_still_wants_a_token(tmp_path, monkeypatch):
    monkeypatch.setenv("GRPC_DNS_RESOLVER", "native")
    server = ServerProcess(tmp_path, flags=["--insecure"])
    server.address = ELSEWHERE
    with server, grpc.insecure_channel(server.address.replace("127.1", "127.0.0.1")) as channel:
        assert outcome(Bearer(channel, server.token).call, "GetServer") == "OK"
        assert outcome(Bearer(channel, None).call, "GetServer") == "UNAUTHENTICATED"
