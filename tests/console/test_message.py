import re

import pytest
from playwright.async_api import expect

from tests.console.agents import crash

pytestmark = pytest.mark.programs


async def test_a_message_shows_its_trail_as_it_grows(stage):
    async def work(turn):
        return await crash(turn) if turn.attempt == 1 else "second time lucky"

    await stage.client.create_session("p/late", agent="flaky")
    request = await stage.client.request("p/late", "Try it")
    page = await stage.open("/messages")
    await page.get_by_role("link", name="Try it").click()
    trail = page.get_by_role("region", name="Trail")
    await expect(trail.locator(".badge")).to_have_text(["queued"])

    await stage.agent("flaky", work)
    await expect(page.get_by_role("region", name="Reply")).to_contain_text("second time lucky")
    states = ["queued", "delivered", "queued", "delivered", "consumed"]
    await expect(trail.locator(".badge")).to_have_text(states)
    await expect(trail.locator("time")).to_have_text([re.compile(r"\d\d:\d\d:\d\d\.\d{3}")] * 5)

    await page.goto("/messages")
    await page.get_by_label("Message id").fill(f"{request.id}99")
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("Not found", exact=True)).to_be_visible()
