import pytest

from tests.cluster.nodes import Nodes
from tests.postgres import postgres, postgres_url  # noqa: F401


@pytest.fixture
async def nodes(tmp_path):
    async with Nodes(tmp_path) as started:
        yield started


@pytest.fixture
async def trio(nodes, postgres_url):  # noqa: F811
    """Three nodes that were started at the same moment."""
    await nodes.start(*[postgres_url] * 3, lease_seconds=20)
    return nodes
