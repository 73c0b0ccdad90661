import pytest

from turnwire.gateway.config import load_config

HOOK = '[webhooks.a]\nevents = ["settled"]\nsecret_env = "S"\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[gateway]\nlisten = "0.0.0.0:7413"', "needs TLS"),
        ('[gateway]\nlisten = "[::]:7413"', "needs TLS"),
        ('[gateway]\nlisten = "agents.example:7413"', "needs TLS"),
        ('[gateway]\nlisten = "127.0.0.1"', "has no port"),
        ('[gateway]\nlisten = "127.0.0.1:70000"', "is not HOST:PORT"),
        ('[gateway]\ntls_cert = "a.pem"', "go together"),
        ('[gateway]\nurl = "http://agents.example"', "use https://"),
        ('[gateway]\nurl = "https://agents.example/console"', "no path"),
        ("[gateway]\nport = 1", "gateway.port: is not a setting"),
        ("[webhook.a]", "webhook: is not a setting"),
        ("[gateway", "not valid TOML"),
        (HOOK + 'url = "http://hooks.example/hunter2"', "set insecure = true"),
        (HOOK + 'url = "file:///hunter2"', "url must be like"),
        (HOOK + 'url = "https://hooks.example/\\nhunter2"', "url must be like"),
        (HOOK.replace("settled", "setled") + 'url = "https://a"', "'settled'"),
        (HOOK.replace('["settled"]', "[]") + 'url = "https://a"', "at least 1"),
        (HOOK.replace('"S"', '"whsec_hunter2"') + 'url = "https://a"', "not the secret"),
    ],
)
def test_a_wrong_setting_is_named_and_no_secret_is_shown(tmp_path, text, cause):
    (path := tmp_path / "turnwire.toml").write_text(text)
    with pytest.raises(ValueError) as refused:
        load_config(path)
    assert cause in str(refused.value) and "hunter2" not in str(refused.value)


def test_a_flag_overrides_the_file_whose_paths_are_beside_it(tmp_path):
    path = tmp_path / "turnwire.toml"
    path.write_text('[gateway]\nlisten = "localhost:1"\ntls_cert = "a"\ntls_key = "b"\n[agents.x]')
    table = load_config(path, listen="0.0.0.0:2", url=None).gateway
    assert (table.listen, table.tls_cert, table.is_exposed) == ("0.0.0.0:2", tmp_path / "a", True)
