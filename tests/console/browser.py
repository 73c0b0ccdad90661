"""Real Chromium, and the console in it."""

import shutil
from contextlib import asynccontextmanager
from pathlib import Path

from playwright.async_api import async_playwright

from turnwire.gateway.links import console_token, request_link
from turnwire.gateway.registry import Location

CONSOLE = Path(__file__).parents[2] / "clients/console"
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True}


@asynccontextmanager
async def chromium():
    path = shutil.which("chromium")
    assert path, "chromium is not on PATH: run `make programs`"
    # Playwright switches off updates, metrics and sync. This keeps all else on loopback.
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=path, args=flags)
        try:
            yield browser
        finally:
            await browser.close()


async def sign_in_link(gateway, client, **token):
    """What `turnwire console` does, without the time that a new process takes to start."""
    async with console_token(client, **token) as issued:
        return await request_link(Location(gateway.address, gateway.url, None), issued.secret)


async def accessibility_faults(page):
    """What axe finds serious or critical."""
    await page.evaluate((CONSOLE / "node_modules/axe-core/axe.min.js").read_text() + ";0")
    found = await page.evaluate("axe.run({resultTypes: ['violations']}).then(r => r.violations)")
    return [
        (fault["id"], node["html"][:200], node["failureSummary"])
        for fault in found
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]
