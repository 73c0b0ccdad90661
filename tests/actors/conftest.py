import pytest

from tests.simulation.story import story as new_story


@pytest.fixture
def story(request):
    """One worker is attached. A test sets limits with `@pytest.mark.limits(attempts=1)`."""
    marker = request.node.get_closest_marker("limits")
    with new_story(**(marker.kwargs if marker else {})) as told:
        told.stream = told.attach(steers=True)
        yield told


def pytest_configure(config):
    config.addinivalue_line("markers", "limits: the limits of a story's server")
