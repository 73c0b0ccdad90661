"""A setting that the server could not run with is refused by name, before it starts."""

import pytest

from turnwire_services.errors import StartupError
from turnwire_services.settings import load_settings


@pytest.mark.parametrize("limit", ["queued_calls", "lease_seconds"])
def test_a_limit_too_large_for_grpc_or_a_clock_is_refused(limit):
    with pytest.raises(StartupError, match=f"{limit}: .* 1000000000"):
        load_settings(**{limit: 9_999_999_999})


@pytest.mark.parametrize("address", ["https://lab.example:7411", "lab..example:7411", " lab:7411"])
def test_an_address_that_could_never_connect_is_refused(address):
    with pytest.raises(StartupError, match=r"links\.lab\.address: .* is not HOST:PORT"):
        load_settings(links={"lab": {"address": address, "token": "t", "tls": True}})


@pytest.mark.parametrize("address", ["lab_1.example.:7411", "[fe80::1%eth0]:7411", "10.0.0.1:1"])
def test_every_form_of_host_is_taken(address):
    assert load_settings(advertise=address).advertise == address


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```toml\n[server]\n```\n", "line 1.*remove the Markdown fence"),
        ("[server]\r\nauth =\u00a0true\r\n", "line 2.*retype the no-break space"),
        ("[server]\nlog_level = \u201cinfo\u201d\n", "line 2.*left double quotation mark"),
        ('[limits]\nlease_seconds = "30s"\n', "lease_seconds: .* with no quotes or unit"),
        ('[server]\ndata = "a\\u0000b"\n', "server.data: holds a NUL"),
    ],
)
def test_a_slip_in_a_config_file_is_named(tmp_path, text, cause):
    (tmp_path / "turnwire.toml").write_bytes(text.encode())
    with pytest.raises(StartupError, match=cause):
        load_settings(tmp_path / "turnwire.toml")
