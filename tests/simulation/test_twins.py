"""The three ways in which a client may see the short cut."""

import pytest

from tests.simulation.calls import FLEET, SERVICE, op
from tests.simulation.promises.check import Violation
from tests.simulation.story import story
from tests.simulation.twins import compare, without_the_short_cut
from turnwire_api import v1 as pb


def both_ways(tell, **limits):
    def run():
        with story(**limits) as s:
            s.call("Receive", FLEET, sessions=["p/box"], receiver_id="r")
            tell(s)
            return s.world

    short = run()
    with without_the_short_cut():
        return short, run()


def batch(size, **fields):
    return op("BatchSend", SERVICE, to=["p/box"] * size, texts=["hello"] * size, **fields)


def fill_the_lane(s):
    s.world.submit(batch(2))
    s.run(batch(2))


def acknowledge_one_and_sweep(s):
    first = s.run(batch(2)).answer.runs[0].ids[0]
    s.call("Acknowledge", FLEET, receiver_id="r", message_ids=[first])
    s.advance(5)
    s.world.sweep()


@pytest.mark.parametrize(
    ("tell", "reason"),
    [
        (fill_the_lane, "a lane had room sooner"),
        (acknowledge_one_and_sweep, "retention kept mail for longer"),
    ],
)
def test_the_short_cut_may_be_more_generous_and_never_less(tell, reason):
    short, long = both_ways(tell, lane_messages=3, retention_seconds=4.0)
    compare(short, long)
    assert short.reached[f"the two runs part: {reason}"]
    with pytest.raises(Violation):
        compare(long, short)


def test_a_repeat_within_one_commit_may_show_that_its_mail_has_been_delivered():
    states = []

    def repeat(s):
        s.world.submit(batch(1, request_id="once"))
        states.append(s.run(batch(1, request_id="once")).answer.runs[0].shared.state)

    short, long = both_ways(repeat)
    compare(short, long)
    assert states == [pb.DELIVERY_STATE_DELIVERED, pb.DELIVERY_STATE_QUEUED]
    assert short.reached["the two runs agree"]
