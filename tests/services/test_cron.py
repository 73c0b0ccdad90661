"""The stated rules for cron expressions. Paris skips 02:00-03:00 on 2026-03-29, and repeats that
hour on 2026-10-25."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from turnwire_actors import Refusal
from turnwire_services.engine.cron import next_tick

PARIS = "Europe/Paris"


@pytest.mark.parametrize(
    ("cron", "after", "ticks"),
    [
        ("30 2 * * *", "03-29T00:00+01", ["03-29T03:00:00+02", "03-30T02:30:00+02"]),
        ("30 2 * * *", "10-25T00:00+02", ["10-25T02:30:00+02", "10-26T02:30:00+01"]),
        ("30 2 * * *", "10-25T02:10+01", ["10-26T02:30:00+01"]),
        ("30 * * * *", "03-29T01:00+01", ["03-29T01:30:00+01", "03-29T03:30:00+02"]),
        ("30 * * * *", "10-25T02:00+02", ["10-25T02:30:00+02", "10-25T02:30:00+01"]),
        ("0 9 * * mon-fri", "01-02T09:00+01", ["01-05T09:00:00+01"]),
        ("0 0 L * *", "02-01T00:00+01", ["02-28T00:00:00+01"]),
        ("*/20 * * * * *", "01-01T00:00:19.9+01", ["01-01T00:00:20+01", "01-01T00:00:40+01"]),
        ("@weekly", "01-01T00:00+01", ["01-04T00:00:00+01"]),
    ],
)
def test_ticks(cron, after, ticks):
    at = datetime.fromisoformat(f"2026-{after}").timestamp()
    for tick in ticks:
        at = next_tick(cron, PARIS, at)
        assert datetime.fromtimestamp(at, ZoneInfo(PARIS)).isoformat() == f"2026-{tick}:00"


@pytest.mark.parametrize(
    "cron", [" ", "* * * *", "60 * * * *", "0 0 30 2 *", "0 0 */31 2 1#5", "@reboot", "* * * * ²L"]
)
def test_an_expression_that_is_wrong_or_never_ticks_is_refused(cron):
    with pytest.raises(Refusal) as refused:
        next_tick(cron, "", 0.0)
    assert refused.value.metadata["field"] == "cron"


@pytest.mark.parametrize("zone", ["Europe", "Paris", "localtime", "../UTC", "/UTC", "+02:00"])
def test_only_a_zone_s_name_is_a_zone(zone):
    with pytest.raises(Refusal) as refused:
        next_tick("@daily", zone, 0.0)
    assert refused.value.metadata["field"] == "timezone"
