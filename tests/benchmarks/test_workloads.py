"""The benchmarks' Turnwire halves, at a tiny size. Each checks its own counts as it runs."""

import importlib

import pytest

from tests.benchmarks.run import Run
from tests.benchmarks.targets import ROWS, Row

pytestmark = pytest.mark.programs

WORKLOADS = [
    pytest.param(name, marks=[pytest.mark.programs] if name == "console" else []) for name in ROWS
]


@pytest.mark.parametrize("name", WORKLOADS)
async def test_a_workload_accounts_for_all_its_mail(tmp_path, name):
    run = Run(tmp_path, rounds=1, divisor=500, peers=False, cases=["Peek", "Discard: the project"])
    await importlib.import_module(f"tests.benchmarks.{name}").measure(run)
    assert {len(samples) for samples in run.samples.values()} == {1}


def test_a_target_is_missed_on_its_wrong_side():
    assert [Row("", "", value, "", 10, least=2).met for value in (19, 20)] == [False, True]
    assert [Row("", "", value, "", 10, most=0.5).met for value in (5, 6)] == [True, False]
