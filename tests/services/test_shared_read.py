"""Calls share a read of the database, and none gets one that began before it came."""

import asyncio

import pytest

from turnwire_services.cluster.shared_read import SharedRead
from turnwire_services.errors import StoreError


class Table:
    """A read sees the value as it was when the read began, and ends when `answers` allows."""

    def __init__(self):
        self.value, self.reads = "old", 0
        self.began, self.answers = asyncio.Event(), asyncio.Event()
        self.shared = SharedRead(self._read)

    def call(self):
        return asyncio.create_task(self.shared.result())

    async def _read(self):
        seen, self.reads = self.value, self.reads + 1
        self.began.set()
        await self.answers.wait()
        if seen == "broken":
            raise StoreError(seen)
        return seen


async def test_those_who_come_during_a_read_share_the_next():
    table = Table()
    first = table.call()
    await table.began.wait()
    table.value, later = "new", []
    for _ in range(100):
        later.append(table.call())
        await asyncio.sleep(0)
    table.answers.set()
    assert await asyncio.gather(first, *later) == ["old"] + ["new"] * 100
    assert table.reads == 2


async def test_a_caller_that_leaves_does_not_end_the_read_of_the_others():
    table = Table()
    leaving, staying = table.call(), table.call()
    await table.began.wait()
    leaving.cancel()
    table.answers.set()
    assert (await staying, table.reads) == ("old", 1)


async def test_callers_go_on_in_the_order_in_which_they_came():
    async def call(number):
        await table.shared.result()
        order.append(number)

    table, order, calls = Table(), [], []
    table.answers.set()
    for number in range(1000):
        calls.append(asyncio.create_task(call(number)))
        if number % 100 == 0:
            await asyncio.sleep(0)
    await asyncio.gather(*calls)
    assert order == list(range(1000)) and table.reads > 1


async def test_no_read_is_made_for_callers_who_have_left():
    table = Table()
    first = table.call()
    await table.began.wait()
    leaving = table.call()
    await asyncio.sleep(0)
    leaving.cancel()
    table.answers.set()
    await first
    assert table.reads == 1


async def test_a_failure_reaches_all_who_shared_it_and_no_later_caller():
    table = Table()
    table.value = "broken"
    table.answers.set()
    for call in [table.call(), table.call()]:
        with pytest.raises(StoreError):
            await call
    table.value = "mended"
    assert (await table.call(), table.reads) == ("mended", 2)
