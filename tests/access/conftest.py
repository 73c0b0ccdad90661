import pytest

from tests.access.bearer import operator_of
from turnwire.testing import LocalServer


@pytest.fixture(scope="module")
def server():
    with LocalServer(lease_seconds=3600) as server:
        yield server


@pytest.fixture(scope="module")
def operator(server):
    with operator_of(server) as operator:
        yield operator
