import pytest

from turnwire.testing import LocalServer
from turnwire_services.errors import StartupError


async def test_a_server_that_cannot_start_leaves_no_folder():
    server = LocalServer(lease_secnods=1)
    with pytest.raises(StartupError, match="lease_secnods"):
        await server.__aenter__()
    assert not server.data.exists()


def test_a_folder_that_is_given_is_kept_for_the_next_server(tmp_path):
    with LocalServer(data=tmp_path) as server, server.sync_client() as client:
        client.create_session("box")
    with LocalServer(data=tmp_path) as server, server.sync_client() as client:
        assert [session.name for session in client.sessions()] == ["default/box"]
