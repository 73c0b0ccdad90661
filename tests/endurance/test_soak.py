import pytest

from tests.endurance import soak
from tests.endurance.readings import logged_errors


@pytest.mark.programs
@pytest.mark.parametrize("limits", [soak.LIMITS])
async def test_cancelled_streams_detach_and_log_no_error(server):
    samples, cancelled = await soak.soak(server, seconds=1, report=print)
    assert len(samples) == soak.SAMPLES
    assert cancelled >= 10 * soak.SAMPLES
    assert logged_errors(server) == []


def test_a_slow_leak_is_growth_but_warming_up_and_a_spike_are_not():
    assert soak.growth_mib([80 + n / 5 for n in range(30)]) > soak.MAX_GROWTH_MIB
    assert soak.growth_mib([60, 70, *[80] * 27, 95]) == 0
