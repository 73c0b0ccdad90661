"""Timers that tick by the calendar. A story begins at 13:46:40 UTC."""

import pytest

from tests.simulation.story import refusal

HOUR = 3600
TO_THE_HOUR = 800


def set_cron(story, cron="@hourly", **fields):
    return story.call("SetTimer", session="p/a", name="report", cron=cron, **fields)


def ticks_within(story, seconds):
    before = len(story.grants)
    story.advance(seconds)
    for grant in story.grants[before:]:
        assert [report.name for report in grant.reports] == ["report"]
        story.end(grant)
    return len(story.grants) - before


def test_it_ticks_by_the_calendar_of_its_zone(story):
    due_at = set_cron(story, "0 20 * * *", timezone="Asia/Kolkata").due_at
    assert due_at.ToJsonString() == "1970-01-12T14:30:00Z"
    first = due_at.seconds - story.world.now
    assert [ticks_within(story, s) for s in (first - 1, 1, 24 * HOUR - 1, 1)] == [0, 1, 0, 1]


def test_ticks_that_a_stopped_server_missed_merge_and_the_next_is_on_time(story):
    set_cron(story)
    story.world.restart()
    story.attach()
    assert [ticks_within(story, s) for s in (5 * HOUR, 0, TO_THE_HOUR - 1, 1)] == [1, 0, 0, 1]


def test_a_small_step_back_repeats_no_tick(story):
    set_cron(story)
    assert ticks_within(story, TO_THE_HOUR) == 1
    story.world.jump(-60)
    assert [ticks_within(story, s) for s in (0, HOUR + 59, 1)] == [0, 0, 1]


def test_it_follows_a_clock_that_is_corrected_by_days(story):
    set_cron(story)
    story.world.jump(-48 * HOUR)
    assert [ticks_within(story, s) for s in (0, TO_THE_HOUR)] == [0, 1]


def test_it_is_removed_as_any_timer_is(story):
    set_cron(story)
    assert not set_cron(story, "").HasField("due_at")
    assert ticks_within(story, 2 * HOUR) == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"cron": "often"},
        {"timezone": "Mars/Olympus"},
        {"cron": "", "timezone": "UTC"},
        {"delay": {"seconds": 1}},
        {"interval": {"seconds": 1}},
    ],
)
def test_a_refused_timer_leaves_the_one_before(story, fields):
    set_cron(story)
    assert refusal(set_cron(story, **fields)) == "invalid_argument"
    assert ticks_within(story, TO_THE_HOUR) == 1
