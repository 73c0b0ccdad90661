"""Every screen of `turnwire demo --console`, as axe sees it."""

import json
import signal
import subprocess

import pytest
from playwright.async_api import expect

from tests.console.browser import DESKTOP, PHONE, accessibility_faults, chromium
from tests.gateway.running import TURNWIRE

pytestmark = [pytest.mark.programs, pytest.mark.timeout(600)]

# Each view, and something that shows once the demo has filled it.
VIEWS = {
    "/inbox": ".added",
    "/sessions": ".needs",
    "/sessions?why=shop/lead": "dialog .primary",
    "/waits": ".node.person",
    "/sessions/shop/coder": ".ask.open",
    "/sessions/docs/editor?tree=1": ".fold.tool",
    "/sessions/shop/lead/timeline": ".track .person",
    "/sessions/shop/lead/details": ".findings",
    "/maintenance": "text=banner.tiff",
    "/messages": ".summary",
    "/messages/ops:m1": ".trail li",
    "/settings": "kbd",
}


@pytest.fixture
def demo():
    with subprocess.Popen(
        [*TURNWIRE, "demo", "--console", "--json"], stdout=subprocess.PIPE
    ) as ran:
        try:
            yield json.loads(ran.stdout.readline())
        finally:
            ran.send_signal(signal.SIGINT)


async def test_no_screen_has_a_serious_fault_or_is_wider_than_a_phone(demo):
    faults, signed_in = {}, None
    async with chromium() as browser:
        for size, scheme in (DESKTOP, "light"), (PHONE, "dark"):
            context = await browser.new_context(
                **size,
                base_url=f"http://{demo['address']}",
                color_scheme=scheme,
                reduced_motion="reduce",
                storage_state=signed_in,
            )
            page = await context.new_page()
            if not signed_in:
                await page.goto("/")
                await expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
                faults["sign-in"] = await accessibility_faults(page)
                await page.goto(demo["url"])
                await expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
                signed_in = await context.storage_state()
            for path, sign in VIEWS.items():
                await page.goto(path)
                await expect(page.locator(sign).first).to_be_visible(timeout=60_000)
                faults[scheme, path] = await accessibility_faults(page)
                overflow = "e => e.scrollWidth - e.clientWidth"
                for box in await page.locator("html, main, .scroller").all():
                    assert await box.evaluate(overflow) == 0, path
            await context.close()
    assert {view: found for view, found in faults.items() if found} == {}
