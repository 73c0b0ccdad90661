import pytest

from tests.client.scripted import ScriptedServer
from turnwire import Client, TurnwireError
from turnwire._wire.endpoint import Endpoint


@pytest.fixture(autouse=True)
def operator_token(tmp_path, monkeypatch):
    monkeypatch.delenv("TURNWIRE_TOKEN", raising=False)
    monkeypatch.setenv("TURNWIRE_DATA", str(tmp_path))
    (tmp_path / "operator.token").write_text("operator\n")
    return tmp_path / "operator.token"


async def bearer(**options):
    async with ScriptedServer() as server, Client(server.address, **options) as client:
        await client.server_info()
        return server.bearers[0]


async def test_the_operators_token_is_the_default():
    assert await bearer() == "Bearer operator"


async def test_with_no_token_the_call_has_none(operator_token):
    operator_token.unlink()
    assert await bearer() is None


@pytest.mark.parametrize(("given", "sent"), [("mine", "Bearer mine"), ("", None)])
async def test_a_given_token_never_falls_back(given, sent, monkeypatch):
    assert await bearer(token=given) == sent
    monkeypatch.setenv("TURNWIRE_TOKEN", given)
    assert await bearer() == sent


@pytest.mark.parametrize(
    ("address", "sent"),
    [
        ("localhost:1", True),
        ("[::1]:1", True),
        ("192.0.2.1:1", False),
        ("127.0.0.1.example:1", False),
        ("localhost.example:1", False),
    ],
)
def test_the_operators_token_is_for_loopback_only(address, sent):
    assert bool(Endpoint(address, None, {}).metadata(address)) == sent


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"address": "http://localhost:1"}, "address"),
        ({"address": "localhost"}, "address"),
        ({"address": "localhost:99999"}, "address"),
        ({"token": "two\nlines"}, "token"),
        ({"tls_ca": "missing.pem"}, "tls_ca"),
    ],
)
def test_bad_settings_are_refused_by_name(options, field):
    with pytest.raises(TurnwireError) as refusal:
        Client(**options)
    assert refusal.value.metadata == {"field": field}


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="tsl_ca"):
        Client(tsl_ca="ca.pem")


async def test_a_data_folder_under_an_unknown_user_has_no_token():
    assert await bearer(data="~no-such-user/turnwire") is None
