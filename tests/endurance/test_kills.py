import asyncio
import contextlib
import copy
import random
import sqlite3
from datetime import timedelta

import pytest

from tests.endurance import kills
from turnwire_services.store.sqlite_journal import Journal

pytestmark = pytest.mark.programs


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return asyncio.run(kills.run(tmp_path_factory.mktemp("kills"), kills.FAULTS, random.Random(1)))


def sorts_of(violations):
    return {violation.partition(":")[0] for violation in violations}


def test_every_fault_leaves_the_ledger_clean(run):
    ledger, errors = run
    assert ledger.violations(minimum=25) == []
    assert errors == []


def test_a_run_that_did_too_little_fails(run):
    assert sorts_of(run[0].violations(minimum=10**6)) == {"too little"}


def never_answer(ledger):
    ledger.results[max(ledger.results)] = None


def deliver_after_the_acknowledgement(ledger):
    id, at = max(ledger.acknowledged.items())
    ledger.delivered[id] = at + timedelta(seconds=1)


def repeat_a_keyed_request(ledger):
    ledger.received[max(ledger.received)].add("default:m0")


def answer_twice(ledger):
    ledger.stored_replies[max(ledger.results)] = "default:m0"


def count_a_request_twice(ledger):
    id, result = max(ledger.results.items())
    ledger.results[id] = result._replace(count=result.count + 1)


def let_a_fenced_turn_act(ledger):
    ledger.marks["default:m0"] = min(ledger.marks.values())._replace(sequence=10**9)


def run_a_turn_twice(ledger):
    ledger.marks["default:m0"] = min(ledger.marks.values())._replace(run="another")


def act_on_a_denial(ledger):
    ledger.answers = dict.fromkeys(ledger.answers, False)


def repeat_an_entry_to_a_reader(ledger):
    lines = ledger.followed["clerk-0"]
    lines.insert(1, lines[0])


def lose_a_piece(ledger):
    for lines in (*ledger.followed.values(), *ledger.transcripts.values()):
        lines[:] = [line for line in lines if line.text != "two"]


@pytest.mark.parametrize(
    ("break_a_promise", "sort"),
    [
        (never_answer, "lost"),
        (deliver_after_the_acknowledgement, "lost"),
        (repeat_a_keyed_request, "doubled"),
        (answer_twice, "doubled"),
        (count_a_request_twice, "doubled"),
        (let_a_fenced_turn_act, "two owners"),
        (run_a_turn_twice, "two owners"),
        (act_on_a_denial, "unapproved"),
        (repeat_an_entry_to_a_reader, "transcript"),
        (lose_a_piece, "transcript"),
    ],
)
def test_the_ledger_notices(run, break_a_promise, sort):
    ledger = copy.deepcopy(run[0])
    break_a_promise(ledger)
    assert sort in sorts_of(ledger.violations(minimum=0))


async def test_the_ledger_notices_a_server_that_really_loses_one_message(tmp_path):
    async def lose_a_message(fleet):
        fleet.server.kill()
        database = sqlite3.connect(fleet.server.data / "turnwire.db")
        with contextlib.closing(database), database:
            Journal(database).fold()
            oldest = "SELECT min(key) FROM messages WHERE recipient = 'default/vault'"
            database.execute(f"DELETE FROM messages WHERE key = ({oldest})")
        await asyncio.to_thread(fleet.server.start)

    ledger, _ = await kills.run(tmp_path, [lose_a_message], random.Random(1))
    [violation] = ledger.violations(minimum=0)
    assert violation.endswith("was accepted, and never arrived")
