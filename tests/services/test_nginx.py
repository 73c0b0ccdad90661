"""The manual's nginx settings, in a real nginx."""

import asyncio
import contextlib
import re
from pathlib import Path

import pytest
import trustme

from tests.processes import ServerProcess
from tests.proxies import free_port, listening, proxy
from turnwire import Client

pytestmark = pytest.mark.programs

MANUAL = Path(__file__).parents[2] / "docs/access.md"
TEMPORARY = ("client_body", "fastcgi", "proxy", "scgi", "uwsgi")
# Stand-ins for nginx's defaults of a minute. The manual's block must override each.
IMPATIENT = ("client_body_timeout", "grpc_read_timeout", "grpc_send_timeout", "send_timeout")


@contextlib.contextmanager
def nginx(folder, server, without=None):
    """Yields a client that goes through it."""
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(folder / "turnwire.pem")
    issued.private_key_pem.write_to_path(folder / "turnwire.key")
    block = MANUAL.read_text().split("```nginx\n")[1].split("```")[0]
    block, ports = re.subn(r"listen 443", f"listen 127.0.0.1:{port}", block)
    assert ports == block.count("listen") == 1
    block = block.replace("127.0.0.1:7411", server.address).replace("/etc/nginx", str(folder))
    if without:
        block = re.sub(rf" {without} .*", "", block)
    defaults = [f"{name}_temp_path {folder}/{name};" for name in TEMPORARY]
    defaults += [f"{name} 1s;" for name in IMPATIENT]
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; error_log error.log info;"
        f"events {{}} http {{ access_log off; {' '.join(defaults)} {block} }}"
    )
    with listening([proxy("nginx"), "-p", folder, "-c", folder / "nginx.conf"], port):
        yield Client(f"127.0.0.1:{port}", token=server.token, tls_ca=folder / "ca.pem")


async def cuts(folder, without=None):
    """Sends 3 MiB with a pause in it, and returns what nginx says that it cut off."""
    with ServerProcess(folder) as server, nginx(folder, server, without) as proxied:
        async with proxied as client:
            await client.create_session("box")
            async with client.receive("box") as feed:
                for number in range(30):
                    body = bytes([number]) * 100_000
                    await client.tell("box", body)
                    message = await anext(feed)
                    assert message.body == body
                    await message.ack()
                    if number == 15:
                        await asyncio.sleep(2.5)  # The pause itself is what is tested.
    return set(re.findall("too large|timed out", (folder / "error.log").read_text()))


async def test_no_stream_is_cut_for_its_size_or_a_pause(tmp_path):
    assert await cuts(tmp_path) == set()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("client_max_body_size", "too large"), ("grpc_read_timeout", "timed out")],
)
async def test_streams_are_cut_without_the_settings(tmp_path, setting, cause):
    assert await cuts(tmp_path, without=setting) == {cause}
