import uuid

import pytest

from tests.gateway.running import GatewayProcess
from tests.postgres import postgres, postgres_url  # noqa: F401
from tests.processes import ServerProcess


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with ServerProcess(tmp_path_factory.mktemp("gateway")) as server:
        yield server


@pytest.fixture(scope="package")
def gateway(server):
    with GatewayProcess(server) as gateway:
        yield gateway
    assert gateway.log.read_text() == "", "a request made the gateway log an error"


@pytest.fixture
def project():
    return f"p{uuid.uuid4().hex[:8]}"


@pytest.fixture
async def client(server, project):
    """In a new project that has the mailbox `box`."""
    async with server.client(project=project) as client:
        await client.create_session("box")
        yield client


@pytest.fixture
async def http(gateway):
    async with gateway.http() as http:
        yield http
