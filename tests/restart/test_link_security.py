"""TLS and tokens, as the sending end of a link meets them."""

import pytest
import trustme

from tests.cli.running import eventually
from tests.restart.network import InProcess, introduce, running
from tests.restart.puppet import AGENT, PATIENCE, Puppet


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pems"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    pems = {"ca": authority.cert_pem, "other_ca": trustme.CA().cert_pem}
    pems |= {"cert": issued.cert_chain_pems[0], "key": issued.private_key_pem}
    for name, pem in pems.items():
        pem.write_to_path(folder / name)
    return {name: folder / name for name in pems}


TLS = {"tls_cert": "cert", "tls_key": "key"}
MUTUAL = TLS | {"tls_client_ca": "ca"}
TRUSTING = {"tls_ca": "ca"}


@pytest.mark.parametrize(
    ("far_end", "link", "works"),
    [
        (TLS, TRUSTING, True),
        (MUTUAL, TRUSTING | TLS, True),
        (MUTUAL, TRUSTING, False),
        (TLS, {"tls_ca": "other_ca"}, False),
        (TLS, {}, False),
    ],
    ids=["tls", "mutual", "no certificate", "another authority", "plain text"],
)
def test_mail_crosses_only_with_the_right_certificates(tmp_path, pems, far_end, link, works):
    servers = {name: InProcess(tmp_path / name) for name in "ab"}
    links = introduce(servers)
    servers["b"].limits |= {key: pems[name] for key, name in far_end.items()}
    links["a"]["b"] |= {key: pems[name] for key, name in link.items()}
    identity = {key: pems[name] for key, name in (TRUSTING | TLS).items()}
    with (
        running(servers, links) as (a, b),
        a.sync_client() as here,
        b.sync_client(**identity) as there,
    ):
        there.create_session("r/box")
        here.tell("r/box@b", "secret")
        if works:
            assert eventually(lambda: there.peek("r/box"))[0].text == "secret"
        else:
            [status] = here.links()
            assert (status.up, status.outbox_depth, there.peek("r/box")) == (False, 1, [])


def test_mail_waits_for_a_wrong_token_but_fails_outside_the_tokens_projects(tmp_path):
    servers = {name: InProcess(tmp_path / name) for name in "ab"}
    links = introduce(servers, projects=["r", "default"])
    right, links["a"]["b"]["token"] = links["a"]["b"]["token"], "tw_wrong"
    with running(servers, links) as (a, b), a.sync_client() as here, b.sync_client() as there:
        there.create_session("r/box")
        here.tell("r/box@b", "patient")
        [status] = here.links()
        assert (status.up, status.outbox_depth) == (False, 1) and "token" in status.error
        a.config = a.config.replace("tw_wrong", right)
        a.restart()
        assert eventually(lambda: there.peek("r/box"))[0].text == "patient"
        assert here.links()[0].up
        refused = here.ask("closed/box@b", "hello", timeout=PATIENCE)
        assert refused.outcome == "failed" and "does not cover the project closed" in refused.error
        misspelt = here.ask("r/bocks@b", "hello", timeout=PATIENCE)
        assert misspelt.error.startswith("SESSION_NOT_FOUND")


def test_a_reply_waits_for_a_token_that_covers_its_requester(tmp_path):
    servers = {name: InProcess(tmp_path / name) for name in "ab"}
    links = introduce(servers, projects=["r"])
    with running(servers, links) as (a, b), a.sync_client() as here, b.sync_client() as there:
        there.create_session("r/bot", agent=AGENT)
        asked = here.request("r/bot@b", "hello")
        with Puppet(b) as worker:
            worker.take().complete("hello to you")
        wider = here.create_token("wider", link="b").secret
        assert there.links()[0].outbox_depth == 1
        b.config = b.config.replace(links["b"]["a"]["token"], wider)
        b.restart()
        assert here.wait(asked, timeout=PATIENCE).text == "hello to you"
