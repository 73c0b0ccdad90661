"""No step grows with its project, and no call costs more than its job."""

from dataclasses import replace

import pytest

from tests.costs.cases import CASES, Case
from tests.costs.verdicts import compare, faults, report
from turnwire_actors.project import HANDLERS
from turnwire_services.engine.call import Cost
from turnwire_services.rpc.routes import ROUTES

pytestmark = [pytest.mark.programs, pytest.mark.timeout(1200)]

JOBS = {
    "stall reports",
    "retention",
    "metrics",
    "relay",
    "prober",
    "auditor",
    "hang-up",
    "reattach",
    "grants",
}
TIMERS = {signal.__name__ for signal in HANDLERS if signal.__name__.endswith("Due")}


def walk_in_memory(context):
    for _ in context.ready["unserved"]:
        pass


def scan_in_the_store(context):
    context.reader._connection.execute("SELECT max(data) FROM records").fetchall()


def planted(walk):
    """GetRoom, with a walk of the project added to it."""

    async def act(world):
        route = ROUTES["GetRoom"]

        def run(context, *arguments):
            walk(context)
            return route.command.run(context, *arguments)

        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(
                ROUTES, "GetRoom", replace(route, command=replace(route.command, run=run))
            )
            await world.call("GetRoom", name="room")

    return Case(f"GetRoom: {walk.__name__}", lambda world: lambda: act(world))


HARMLESS, IN_MEMORY, IN_STORE = map(planted, (id, walk_in_memory, scan_in_the_store))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("costs")
    results = compare([HARMLESS, IN_MEMORY, IN_STORE, *CASES], folder)
    (folder / "counts.txt").write_text(report(CASES, results))
    return results


def test_every_route_timer_and_job_has_a_case():
    covered = {name for case in CASES for name in (case.subject, *case.reaches)}
    assert TIMERS
    missing = sorted({*ROUTES, *TIMERS, *JOBS} - covered)
    assert not missing, f"add a case to tests/costs/cases.py for: {' '.join(missing)}"
    names = [case.name for case in CASES]
    assert len(set(names)) == len(names)


def test_a_call_about_one_thing_is_held_to_a_constant_cost():
    constant = {case.subject for case in CASES if not case.grows}
    constant |= {name for case in CASES for name in case.reaches}
    assert {name for name, route in ROUTES.items() if route.cost is Cost.ONE} <= constant


def test_each_case_reaches_what_it_names(results):
    for case in CASES:
        for work in results[case.name]:
            assert {*case.reaches, *{case.subject} & ROUTES.keys()} <= work.reached, case.name
            assert work.total["lines"], case.name
    for name in "retention", "auditor", "relay":  # They have no timer or route to show for it.
        small, large = results[name]
        assert large.total["rows"] > 2 * small.total["rows"] > 0, name


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_work_is_bounded(results, case):
    found = faults(case, *results[case.name])
    assert not found, found


def test_a_planted_walk_is_caught_and_named(results):
    assert not faults(HARMLESS, *results[HARMLESS.name])
    assert "walk_in_memory" in faults(IN_MEMORY, *results[IN_MEMORY.name])
    assert "instructions" in faults(IN_STORE, *results[IN_STORE.name])
