"""Work goes on after its caller has left, and only a bug in it is logged."""

import asyncio
import gc

import pytest

from turnwire_actors import invalid
from turnwire_services.shielding import shielded


@pytest.mark.parametrize(
    ("make_error", "logged"),
    [
        (lambda: invalid("name", "is wrong"), []),
        (KeyError, ["a call failed after its caller had left"]),
    ],
)
async def test_work_ends_without_its_caller(caplog, make_error, logged):
    began, go, ended = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def work():
        began.set()
        await go.wait()
        ended.set()
        raise make_error()

    caller = asyncio.create_task(shielded(work()))
    await began.wait()
    caller.cancel()
    await asyncio.wait([caller])
    go.set()
    await asyncio.wait_for(ended.wait(), 10)
    del caller
    await asyncio.sleep(0)
    gc.collect()
    assert [record.getMessage() for record in caplog.records] == logged
