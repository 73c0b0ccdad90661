import pytest
import trustme

from turnwire import Client, SyncClient, TurnwireError, Worker


@pytest.fixture
def pems(tmp_path):
    authority = trustme.CA()
    pems = {"ca": authority.cert_pem}
    for name in ("server", "client"):
        issued = authority.issue_cert("127.0.0.1")
        pems |= {name: issued.cert_chain_pems[0], f"{name}_key": issued.private_key_pem}
    for name, pem in pems.items():
        pem.write_to_path(tmp_path / name)
    return {name: tmp_path / name for name in pems}


@pytest.fixture
def turnwire_settings(pems):
    return {"tls_cert": pems["server"], "tls_key": pems["server_key"], "tls_client_ca": pems["ca"]}


async def test_mutual_tls_is_set_by_the_environment(turnwire_server, pems, monkeypatch):
    for variable, pem in {"CA": "ca", "CERT": "client", "KEY": "client_key"}.items():
        monkeypatch.setenv(f"TURNWIRE_TLS_{variable}", str(pems[pem]))
    worker = Worker("agent")
    worker.on_turn(lambda turn: "safe")
    async with worker, Client() as client:
        await client.create_session("bot", agent="agent")
        assert (await client.ask("bot", "x")).text == "safe"


def test_mutual_tls_is_set_by_keyword(turnwire_server, pems):
    with SyncClient(tls_ca=pems["ca"], tls_cert=pems["client"], tls_key=pems["client_key"]) as c:
        assert c.sessions() == []


async def test_a_client_without_a_certificate_gets_nowhere(turnwire_server, pems):
    async with Client(tls_ca=pems["ca"], retry_seconds=0) as client:
        with pytest.raises(TurnwireError, match="UNAVAILABLE"):
            await client.sessions()
