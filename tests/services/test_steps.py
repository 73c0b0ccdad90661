"""What one step of the engine takes of a burst, and in which order."""

import sqlite3
import time
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace

import pytest

from tests.simulation.disk import Disk
from tests.simulation.world import finish
from turnwire_actors.context import Surroundings
from turnwire_actors.kernel.caller import SERVER
from turnwire_actors.kernel.limits import MIB, Limits
from turnwire_actors.kernel.steps import MORE, OnSnapshot
from turnwire_actors.mail.queues import HEAD
from turnwire_actors.session.state import Session
from turnwire_api import v1 as pb
from turnwire_services import fibers
from turnwire_services.engine.budget import LEAST_EFFORT, LONG_EFFORT
from turnwire_services.engine.call import Call, Command, Cost, Shape, Sink
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.intake import (
    LONG_AMONG_RESPONSES,
    LONG_WRITES_IN_FLIGHT,
    WORK_BESIDE_RESPONSES,
)
from turnwire_services.engine.reads import LONG_READS_IN_FLIGHT, SLICED_READS_PER_PROJECT
from turnwire_services.engine.snapshots import SLOTS
from turnwire_services.rpc.routes import ROUTES
from turnwire_services.store.sqlite_reader import SqliteReader

RESPONSE, WORK, AMBIENT = pb.LANE_RESPONSE, pb.LANE_WORK, pb.LANE_AMBIENT


class Bench(Sink):
    """A real engine, stepped by hand. Commands of the tests' own stand in for costly ones."""

    def __init__(self):
        super().__init__()
        self.now, self.answers = 1_000_000.0, {}
        self.disk = Disk(lambda: None)
        surroundings = Surroundings(Limits(), True, lambda address: None)
        self.engine = Engine(self.disk, surroundings, lambda *_: None, lambda: self.now)
        self.create("p/box")
        self.create("q/box")
        self.drain()

    def answer(self, call, answer):
        self.answers.setdefault(call, []).append(answer)

    def submit(self, command, lane, project, request=None):
        self.engine.submit(call := Call(command, lane, project, SERVER, request, self))
        return call

    def call(self, name, project, lane=RESPONSE, /, **fields):
        request = getattr(pb, f"{name}Request")(**fields)
        return self.submit(ROUTES[name].command, lane, project, request)

    def create(self, name, **fields):
        return self.call("CreateSession", name.partition("/")[0], WORK, name=name, **fields)

    def step(self):
        finish(self.engine.step())

    def drain(self):
        for _ in range(100_000):
            self.step()
            if self.engine.is_idle() and self.engine.seconds_until_due() > 0:
                return
        raise AssertionError("the engine never comes to rest")

    def answered(self, calls):
        return [call for call in self.answers if call in set(calls)]


@pytest.fixture
def bench():
    yield (bench := Bench())
    bench.disk.connection.close()
    assert bench.unapplied == 0


def costly(shape=Shape.WRITE, cost=Cost.ONE, slices=1, running=None):
    def run(context, caller, request):
        with counted(running):
            for _ in range(slices - 1):
                context.effort += 200
                yield MORE
            context.effort += 200
            return pb.GetServerResponse()

    return Command("costly", run, shape, cost)


@contextmanager
def counted(running):
    """Appends to `running` how many are under way, each time that changes."""
    running = running or [0]
    running.append(running[-1] + 1)
    try:
        yield
    finally:
        running.append(running[-1] - 1)


@pytest.mark.parametrize("lane", [RESPONSE, WORK, AMBIENT])
def test_a_burst_is_spread_over_steps_in_order_and_another_project_goes_at_once(bench, lane):
    burst = [bench.submit(costly(), lane, "p") for _ in range(200)]
    other = bench.submit(costly(), RESPONSE, "q")
    bench.step()
    assert other in bench.answers
    assert 0 < len(bench.answered(burst)) < 10
    bench.drain()
    assert bench.answered(burst) == burst


def test_large_bodies_count_by_their_bytes(bench):
    fields = {"to": "p/box", "kind": pb.KIND_INFORMATIONAL, "body": pb.Body(text="x" * MIB)}
    burst = [bench.call("Send", "p", AMBIENT, **fields) for _ in range(20)]
    bench.step()
    assert 0 < len(bench.answered(burst)) <= 5
    bench.drain()


def test_a_response_passes_a_burst_of_long_commands_in_its_own_project(bench):
    burst = [bench.submit(costly(cost=Cost.TREE), RESPONSE, "p") for _ in range(200)]
    response = bench.submit(costly(), RESPONSE, "p")
    bench.step()
    assert response in bench.answers
    bench.drain()
    assert bench.answered(burst) == burst


def test_a_lone_response_goes_before_the_long_commands_of_other_projects(bench):
    bench.submit(costly(cost=Cost.TREE), RESPONSE, "p")
    response = bench.submit(costly(), RESPONSE, "q")
    bench.answers.clear()
    bench.drain()
    assert next(iter(bench.answers)) is response


def test_no_kind_of_work_starves_behind_responses(bench):
    for _ in range(200):
        bench.submit(costly(), RESPONSE, "p")
    others = [bench.submit(costly(), lane, "q") for lane in (WORK, AMBIENT)]
    others.append(bench.submit(costly(Shape.READ), WORK, "q"))
    bench.step()
    assert set(bench.answered(others)) == set(others)
    bench.drain()


@pytest.mark.parametrize(
    ("shape", "most"),
    [
        (Shape.WRITE, LONG_WRITES_IN_FLIGHT + LONG_AMONG_RESPONSES),
        (Shape.READ, LONG_READS_IN_FLIGHT),
    ],
)
def test_long_calls_in_flight_are_limited(bench, shape, most):
    command = costly(shape, Cost.PROJECT, slices=8, running=(running := [0]))
    burst = [bench.submit(command, RESPONSE, "p") for _ in range(150)]
    bench.drain()
    assert len(bench.answered(burst)) == 150
    assert 1 < max(running) <= most


def test_pages_that_take_many_slices_wait_their_turn_in_their_own_project(bench):
    command = costly(Shape.READ, Cost.PAGE, slices=200)
    burst = [bench.submit(command, WORK, "p") for _ in range(150)]
    while bench.engine.intake.reads.size:
        bench.step()
    others = [bench.submit(costly(Shape.READ, Cost.PAGE, slices=2), WORK, "q")]
    others.append(bench.submit(costly(Shape.READ, Cost.PAGE), WORK, "p"))
    for _ in range(10):
        bench.step()
    assert len(bench.answered(others)) == 2 and not bench.answered(burst)
    most = 0
    while not bench.engine.is_idle():
        most = max(most, sum(bool(call.rest) and not call.gone for call in burst))
        bench.step()
    assert most == SLICED_READS_PER_PROJECT
    assert bench.answered(burst) == burst


def test_sliced_mail_is_not_overtaken_in_its_lane(bench):
    calls = [bench.submit(costly(slices=n), AMBIENT, "p") for n in (5, 1, 3, 1)]
    bench.drain()
    assert bench.answered(calls) == calls


def test_a_sliced_write_is_not_begun_again_after_a_reload(bench):
    call = bench.submit(costly(slices=5, running=(running := [0])), RESPONSE, "p")
    bench.step()
    bench.engine._drop("p")
    bench.drain()
    assert bench.answers[call][0].reason == pb.REASON_UNAVAILABLE
    assert running.count(1) == 1


def test_a_read_whose_caller_has_left_is_dropped(bench):
    call = bench.submit(costly(Shape.READ, slices=1_000_000), WORK, "p")
    bench.step()
    bench.engine.abandon(call)
    bench.drain()
    assert call not in bench.answers


def test_many_projects_recover_over_many_steps(bench):
    for number in range(300):
        bench.create(f"n{number}/box")
    bench.drain()
    engine = bench.engine = Engine(bench.disk, bench.engine._surroundings, None, lambda: bench.now)
    for name in bench.disk.names():
        engine.host(name)
    bench.step()
    assert 0 < len(engine.projects) < 100
    bench.drain()
    assert len(engine.projects) == 302


def a_turn(bench):
    bench.create("p/bot", agent="bot")
    stream = bench.call("Attach", "", agent="bot", worker_id="w")
    bench.call("Send", "p", WORK, to="p/bot", kind=pb.KIND_REPLY_REQUIRED, body=pb.Body(text="x"))
    bench.drain()
    return bench.answers[stream][1].grant.turn.id


def state_of(bench, turn):
    call = bench.call("GetTurn", "p", turn_id=turn)
    bench.drain()
    return bench.answers[call][0].turn.state


@pytest.mark.parametrize("trouble", ["none", "a reload", "a second step"])
def test_a_step_of_the_clock_moves_each_deadline_once_in_short_commits(bench, trouble):
    def ask():
        fields = {"to": "p/box", "kind": pb.KIND_REPLY_REQUIRED, "deadline": {"seconds": 60}}
        return bench.call("Send", "p", WORK, body=pb.Body(text="go"), **fields)

    async def commit(batches, commit=bench.disk.commit):
        sizes.extend(changes.size for changes in batches.values())
        await commit(batches)

    for _ in range(1000):
        ask()
    bench.drain()
    sizes, bench.disk.commit = [], commit
    bench.now -= 3600
    late, elsewhere = ask(), bench.submit(costly(), RESPONSE, "q")
    for _ in range(2):
        bench.step()
    assert elsewhere in bench.answers and late not in bench.answers
    if trouble == "a reload":
        bench.engine._unload("p")
    elif trouble == "a second step":
        bench.now -= 100
    bench.drain()
    assert max(sizes) < 400
    due_times = [due for _, due in bench.disk.reader("p").due_times()]
    assert due_times == [bench.now + 60] * 1001


@pytest.mark.parametrize("cause", ["a load", "a step of the clock"])
def test_no_step_reads_all_of_a_backlog_or_of_its_times(bench, cause):
    def most_instructions(messages):
        """Of SQLite's, in any one step, with this many more messages, all due at one moment."""
        for _ in range(messages):
            fields = {
                "to": "p/box",
                "kind": pb.KIND_REPLY_REQUIRED,
                "deadline": {"seconds": 100_000},
            }
            bench.call("Send", "p", WORK, body=pb.Body(text="go"), **fields)
        bench.drain()
        finish(bench.disk._fold())
        if cause == "a load":
            bench.engine._drop("p")
        else:
            bench.now -= 3600
        counts, call = [], bench.submit(costly(), RESPONSE, "p")
        bench.disk.connection.set_progress_handler(lambda: counts.append(counts.pop() + 1), 100)
        while call not in bench.answers:
            counts.append(0)
            bench.step()
        bench.disk.connection.set_progress_handler(None, 0)
        return max(counts)

    few = most_instructions(5000)
    assert most_instructions(15_000) < 1.5 * few


def test_a_waiting_renewal_goes_before_the_end_of_its_lease(bench):
    turn = a_turn(bench)
    bench.now += 9.9
    bench.drain()
    for _ in range(200):
        bench.submit(costly(), RESPONSE, "p")
    bench.call("RenewLeases", "p", worker_id="w", ids=[turn])
    bench.now += 0.2
    assert state_of(bench, turn) == pb.TURN_STATE_RUNNING


def test_a_server_that_is_behind_gives_one_fresh_lease(bench):
    turn = a_turn(bench)
    bench.submit(costly(), RESPONSE, "q")
    bench.now += 11
    assert state_of(bench, turn) == pb.TURN_STATE_RUNNING
    bench.now += 10.1
    assert state_of(bench, turn) == pb.TURN_STATE_LOST


def counting_sessions(running):
    def count(reader_of):
        with counted(running):
            reader = reader_of("p")
            for _ in range(1000):
                reader.pause()
            return pb.GetServerResponse(projects=reader.keys(Session, "", 100))

    def query(context, caller, request):
        return OnSnapshot(count)

    return Command("count", query, Shape.READ, Cost.PROJECT, on_snapshot=True)


def test_like_reads_share_a_snapshot_that_later_commits_do_not_change(bench):
    command = counting_sessions(running := [0])
    early = [bench.submit(command, WORK, "p", "same") for _ in range(100)]
    bench.step()
    created, late = bench.create("p/later"), bench.submit(command, WORK, "p", "same")
    bench.step()
    assert created in bench.answers and not bench.answered(early)
    bench.drain()
    assert {tuple(bench.answers[call][0].projects) for call in early} == {("p/box",)}
    assert bench.answers[late][0].projects == ["p/box", "p/later"]
    assert len(running) == 5


def test_snapshots_are_few_and_end_when_their_callers_leave(bench):
    command = counting_sessions(running := [0])
    calls = [bench.submit(command, WORK, "p", number) for number in range(10)]
    for _ in range(3):
        bench.step()
    assert running[-1] == SLOTS
    for call in calls[:5]:
        bench.engine.abandon(call)
    bench.drain()
    assert bench.answered(calls) == calls[5:]
    assert (max(running), running[-1]) == (SLOTS, 0)


def test_a_response_that_came_during_a_long_step_has_the_next_to_itself(bench):
    slices = [0]
    bench.submit(costly(cost=Cost.TREE, slices=5), RESPONSE, "p")
    bench.step()
    read = bench.submit(costly(Shape.READ, running=slices), WORK, "p")
    bench.engine.intake.was_long = True
    response = bench.submit(costly(), RESPONSE, "q")
    bench.step()
    assert response in bench.answers and slices == [0]
    assert not bench.engine.intake.long_work.effort
    for _ in range(2):  # The long command has its turn first.
        bench.submit(costly(), RESPONSE, "q")
        bench.step()
    assert read in bench.answers
    bench.drain()


def test_a_lone_response_waits_for_few_grants_however_many_are_due(bench):
    def grants_in_a_step(*responses):
        before = len(bench.answers.get(stream, ()))
        bench.step()
        assert all(response in bench.answers for response in responses)
        return len(bench.answers[stream]) - before

    for number in range(400):
        bench.create(to := f"p/bot-{number}", agent="bot")
        bench.call("Send", "p", WORK, to=to, kind=pb.KIND_REPLY_REQUIRED, body=pb.Body(text="x"))
    bench.drain()
    stream = bench.call("Attach", "", agent="bot", worker_id="w", capacity=400)
    grants_in_a_step()
    bench.now += 1  # No response has come for a while.
    full = grants_in_a_step()
    after_a_full_step = grants_in_a_step(bench.submit(costly(), RESPONSE, "q"))
    after_a_short_step = grants_in_a_step(bench.submit(costly(), RESPONSE, "q"))
    assert 0 < after_a_full_step < full / 5 < after_a_short_step < full * 0.6
    assert 0 < grants_in_a_step() < full * 0.6  # Another may be on its way.
    bench.drain()
    assert len(bench.answers[stream]) == 1 + 400


@pytest.mark.parametrize(
    ("name", "fields", "shortens"),
    [
        ("Receive", {"sessions": ["q/box"], "receiver_id": "r"}, False),
        ("UpdateDeliveries", {"receiver_id": "r", "renew_ids": ["q:m1"]}, False),
        ("Acknowledge", {"receiver_id": "r", "message_ids": ["q:m1"]}, False),
        ("RenewLeases", {"worker_id": "w"}, False),
        ("Reply", {"receiver_id": "r", "message_id": "q:m1"}, True),
    ],
)
def test_a_flood_yields_for_a_reply_but_not_for_routine_calls(bench, name, fields, shortens):
    bench.now += 1
    bench.call(name, "q", **fields)
    bench.step()
    batch = {"to": ["p/box"] * WORK_BESIDE_RESPONSES, "texts": ["hi"] * WORK_BESIDE_RESPONSES}
    flood = [bench.call("BatchSend", "p", AMBIENT, **batch) for _ in range(3)]
    bench.step()
    assert len(bench.answered(flood)) == (1 if shortens else 3)
    bench.drain()


def test_a_response_is_lone_beside_the_bursts_of_any_number_of_projects(bench):
    for project in ("p", "r", "s", "t", "u", "v"):
        for _ in range(40):
            bench.submit(costly(), RESPONSE, project)
    assert not bench.engine.intake.has_lone_response()
    bench.submit(costly(), RESPONSE, "q")
    assert bench.engine.intake.has_lone_response()
    for _ in range(4):
        bench.submit(costly(), RESPONSE, "q")
    assert not bench.engine.intake.has_lone_response()
    bench.drain()


def test_a_response_beside_another_projects_burst_shortens_steps_for_a_while(bench):
    def served_in_a_step():
        before = len(bench.answered(burst))
        bench.step()
        return len(bench.answered(burst)) - before

    burst = [bench.submit(costly(), RESPONSE, "p") for _ in range(100)]
    full = served_in_a_step()
    assert not bench.engine.intake.expects_lone_responses()
    bystander = bench.submit(costly(), RESPONSE, "q")
    assert 0 < served_in_a_step() < full / 2
    assert bystander in bench.answers and bench.engine.intake.is_making_way
    bench.submit(costly(), RESPONSE, "p")
    assert 0 < served_in_a_step() < full / 2 and bench.engine.intake.expects_lone_responses()
    bench.now += 1
    assert served_in_a_step() == full
    bench.drain()


def test_a_step_delivers_less_of_a_backlog_while_responses_come(bench):
    def deliveries_in_a_step():
        before = len(bench.answers.get(stream, ()))
        bench.step()
        return sum(len(page.messages) for page in bench.answers[stream][before:])

    for _ in range(3):
        bench.call("BatchSend", "p", AMBIENT, to=["p/box"] * 1000, texts=["x"] * 1000)
    bench.drain()
    stream = bench.call("Receive", "p", sessions=["p/box"], receiver_id="r", window=3000)
    deliveries_in_a_step()
    bench.now += 1  # No response has come for a while.
    full = deliveries_in_a_step()
    bench.submit(costly(), RESPONSE, "q")
    assert deliveries_in_a_step() == 0
    assert 0 < deliveries_in_a_step() < full / 2
    bench.drain()
    assert sum(len(page.messages) for page in bench.answers[stream]) == 3000


@pytest.mark.parametrize("makes_way", [False, True])
def test_timers_that_fire_before_a_call_are_long_work_and_make_way(bench, makes_way):
    for _ in range(400):
        fields = {"to": "p/box", "kind": pb.KIND_REPLY_REQUIRED, "deadline": {"seconds": 60}}
        bench.call("Send", "p", WORK, body=pb.Body(text="go"), **fields)
    bench.drain()
    bench.now += 61
    bench.engine.intake.was_long = makes_way
    bench.submit(costly(), RESPONSE, "p")
    bench.step()
    share = LEAST_EFFORT if makes_way else LONG_EFFORT
    assert share <= bench.engine.intake.long_work.effort < 2 * share
    bench.drain()


@pytest.mark.parametrize("shape", [Shape.READ, Shape.WRITE])
def test_a_call_that_goes_on_reading_is_set_aside_for_other_projects(bench, shape):
    def run(context, caller, request):
        for _ in range(4):
            fibers.spend(fibers.SLICE_EFFORT)
        return pb.GetServerResponse()

    read = bench.submit(Command("greedy", run, shape, Cost.ONE), WORK, "p")
    bench.step()
    response = bench.submit(costly(), RESPONSE, "q")
    bench.step()
    assert response in bench.answers and read not in bench.answers
    bench.drain()
    assert bench.answers[read] == [pb.GetServerResponse()]


def test_a_receiver_of_many_cold_backlogs_reads_few_of_them_in_a_step(bench, monkeypatch):
    def counting(*arguments, backlog=SqliteReader.backlog):
        rows[-1] += len(page := backlog(*arguments))
        return page

    boxes, rows = [f"p/box-{number}" for number in range(40)], [0]
    for box in boxes:
        bench.create(box)
        bench.call("BatchSend", "p", AMBIENT, to=[box] * HEAD, texts=["x"] * HEAD)
        bench.drain()
    bench.engine.surrender("p", None)
    bench.engine.host("p")
    bench.drain()
    monkeypatch.setattr(SqliteReader, "backlog", counting)
    bench.call("Receive", "p", sessions=boxes, receiver_id="r", window=1000)
    bench.now += 1  # No response has come for a while.
    for _ in range(10):
        bench.step()
        rows.append(0)
    assert sum(rows) == len(boxes) * HEAD > 3 * max(rows)
    bench.drain()


def test_kinds_of_long_work_take_turns_and_a_step_has_one(bench):
    def slices(kind):
        def run(context, *_):
            for _ in range(20):
                context.effort += 400
                done.append(kind)
                yield MORE
            return pb.GetServerResponse()

        return run

    done = []
    bench.engine.enqueue("p", lambda context: context.start("upkeep", slices("upkeep")(context)))
    for kind, shape in ("command", Shape.WRITE), ("read", Shape.READ):
        bench.submit(Command(kind, slices(kind), shape, Cost.TREE), RESPONSE, "q")
    for _ in range(3):
        bench.step()
    done.clear()
    for _ in range(24):  # After each slice, a response has a step to itself.
        response, before = bench.submit(costly(), RESPONSE, "p"), len(done)
        bench.step()
        assert response in bench.answers and len(done) - before <= 1
    assert sorted(done) == sorted(["upkeep", "command", "read"] * 4)
    bench.drain()


def test_a_batch_is_short_while_rpcs_pour_in_beside_responses(bench):
    def served_in_a_step():
        calls = [bench.submit(costly(), RESPONSE, "p") for _ in range(20)]
        bench.step()
        served = len(bench.answered(calls))
        bench.drain()
        return served

    usual = served_in_a_step()
    bench.engine.intake.accepted += 100
    assert 0 < served_in_a_step() <= usual / 2
    assert served_in_a_step() == usual


@pytest.mark.parametrize(
    ("lane", "count", "is_pressing"), [(RESPONSE, 1, True), (RESPONSE, 20, False), (WORK, 1, False)]
)
def test_only_a_lone_response_blocks_longer_for_a_read(bench, lane, count, is_pressing):
    class Read(Future):
        def exception(self, timeout):
            waits.append(timeout)
            self.set_result(None)

    def run(context, caller, request):
        fibers.current().running_since = time.perf_counter() + 1  # However slow this machine is.
        fibers.wait(Read())
        return pb.GetServerResponse()

    waits = []
    for _ in range(count):
        bench.submit(Command("reading", run, Shape.WRITE, Cost.ONE), lane, "p")
    bench.drain()
    assert (waits[0] > fibers.BLOCK_SECONDS) == is_pressing


def slowly(context):
    """Parks its project, as a read of a slow store does."""
    with fibers.in_slices():
        fibers.spend(fibers.SLICE_EFFORT)


@pytest.mark.parametrize("busy", ["background", "reads", "work", "ambient"])
def test_on_a_slow_store_no_kind_of_work_starves_the_others_in_its_project(bench, busy):
    def run(context, caller, request):
        slowly(context)
        return pb.GetServerResponse()

    def endless(context):
        while True:
            yield MORE
            slowly(context)

    write, read = (Command("slow", run, shape, Cost.ONE) for shape in (Shape.WRITE, Shape.READ))
    kinds = {"reads": (read, WORK), "work": (write, WORK), "ambient": (write, AMBIENT)}
    if busy == "background":
        bench.engine.enqueue("p", lambda context: context.start("endless", endless(context)))
    else:
        for _ in range(1000):
            bench.submit(*kinds[busy], "p")
    for _ in range(5):
        bench.step()
    others = [bench.submit(*kind, "p") for name, kind in kinds.items() if name != busy]
    others.append(bench.submit(write, RESPONSE, "p"))
    for _ in range(30):
        bench.step()
    answered = set(bench.answered(others))
    bench.engine.enqueue("p", lambda context: context.background.clear())
    bench.drain()
    assert answered == set(others)


def test_grants_that_park_a_project_do_not_starve_its_work(bench, monkeypatch):
    for number in range(100):
        bench.create(f"p/bot-{number}", agent="bot")
        fields = {"kind": pb.KIND_REPLY_REQUIRED, "body": pb.Body(text="x" * 20_000)}
        bench.call("Send", "p", WORK, to=f"p/bot-{number}", **fields)
    bench.drain()
    body = SqliteReader.body
    monkeypatch.setattr(SqliteReader, "body", lambda *given: slowly(None) or body(*given))
    grants = bench.call("Attach", "", agent="bot", worker_id="w", capacity=100)
    slow = Command("slow", lambda *_: slowly(None) or pb.GetServerResponse(), Shape.WRITE, Cost.ONE)
    work = [bench.submit(slow, WORK, "p") for _ in range(3)]
    for _ in range(100):
        bench.step()
        if bench.answered(work) == work:
            break
    granted = len(bench.answers[grants])
    bench.drain()
    assert granted < 101 == len(bench.answers[grants])


def test_a_stopped_read_keeps_its_slot_while_it_tidies_up_in_slices(bench):
    tidied = []

    def run(reader_of):
        reader = reader_of("p")
        try:
            while True:
                reader.pause()
        finally:
            for number in range(1000):
                reader.pause()
                tidied.append(number)

    command = Command("endless", lambda *_: OnSnapshot(run), Shape.READ, Cost.PROJECT)
    call = bench.submit(replace(command, on_snapshot=True), WORK, "p")
    bench.step()
    bench.engine.abandon(call)
    bench.step()
    assert 0 < len(tidied) < 500 and not bench.engine.is_idle()
    bench.drain()
    assert len(tidied) == 1000


def test_a_snapshot_that_cannot_be_taken_refuses_its_call(bench, monkeypatch):
    async def fail():
        raise sqlite3.OperationalError("too many open files")

    monkeypatch.setattr(bench.disk, "_open_snapshot", fail)
    call = bench.submit(counting_sessions([0]), WORK, "p")
    bench.drain()
    assert bench.answers[call][0].reason == pb.REASON_STORAGE_FAILED
