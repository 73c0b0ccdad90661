"""Cleaning up after thousands of calls is spread over passes of the loop."""

import asyncio

import pytest

from turnwire_services.engine.pacer import in_passes


@pytest.mark.parametrize("count", [0, 1, 128, 129, 1000])
async def test_every_item_is_reached_in_order_and_few_in_a_pass(count):
    reached = []
    in_passes(reached.append, range(count))
    for passes in range(1, 10):
        assert reached == list(range(min(count, 128 * passes)))
        await asyncio.sleep(0)
