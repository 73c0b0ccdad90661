import pytest

from tests.access.bearer import operator_of
from tests.monitoring.scraping import metered


@pytest.fixture
def server(tmp_path):
    with metered(tmp_path) as server:
        yield server


@pytest.fixture
def operator(server):
    with operator_of(server) as operator:
        yield operator
