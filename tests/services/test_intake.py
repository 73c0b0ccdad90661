"""Which waiting calls a batch takes."""

from collections import Counter

from turnwire_actors.kernel.caller import SERVER
from turnwire_actors.kernel.limits import Limits
from turnwire_api import v1 as pb
from turnwire_services.engine.call import Call, Sink
from turnwire_services.engine.intake import Intake
from turnwire_services.rpc.routes import ROUTES

LANES = {"Ask": pb.LANE_WORK, "Send": pb.LANE_AMBIENT}


def intake_with(**counts):
    intake = Intake(Limits(), lambda: 1000.0)
    add(intake, **counts)
    return intake


def add(intake, **counts):
    for name, count in counts.items():
        lane = LANES.get(name, pb.LANE_RESPONSE)
        for _ in range(count):
            intake.add(Call(ROUTES[name].command, lane, "p", SERVER, None, Sink()))


def batch(intake):
    """What a batch takes if every call is cheap."""
    taken = []
    for quota in filter(None, intake.quotas()):
        if quota.queue.rota and not intake.is_used_up(quota):
            taken += (calls := intake.take(quota, "p", 2000))
            quota.calls -= len(calls)
            quota.weight -= len(calls)
    return Counter(call.command.name for call in taken)


def test_a_few_requests_share_one_batch_and_many_are_halved():
    assert batch(intake_with(Ask=40)) == {"Ask": 40}
    assert batch(intake_with(Ask=600)) == {"Ask": 300}


def test_endings_that_fill_a_batch_leave_some_room_for_requests_and_mail():
    taken = batch(intake_with(EndTurn=1000, Ask=20, Send=20))
    assert taken["EndTurn"] == 510
    assert 0 < taken["Ask"] == taken["Send"] < 20


def test_an_answer_behind_many_endings_is_not_left_for_a_later_batch():
    intake = intake_with(EndTurn=900, Answer=1, Ask=20)
    add(intake, EndTurn=100)
    taken = batch(intake)
    assert (taken["EndTurn"], taken["Answer"]) == (900, 1)


def test_a_flood_and_its_responses_take_turns_and_neither_starves():
    intake, batches = intake_with(Send=10_000), []
    for _ in range(4):
        add(intake, Answer=1)
        batches.append(batch(intake))
    assert batches == [{"Answer": 1, "Send": 128}, {"Answer": 1}] * 2


def test_acknowledgements_do_not_slow_the_flood_that_they_belong_to():
    intake = intake_with(Send=10_000)
    for _ in range(2):
        add(intake, Acknowledge=1)
        assert batch(intake) == {"Acknowledge": 1, "Send": 1024}
