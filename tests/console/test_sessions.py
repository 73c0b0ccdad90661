import pytest
from playwright.async_api import expect

from tests.console.agents import deploy, echo, lead
from turnwire import Usage

pytestmark = pytest.mark.programs


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))


async def test_the_tree_is_live_and_searchable_and_why_offers_the_remedy(stage):
    async def spend(turn):
        await turn.record(Usage(cost=1.25))
        return await lead(turn)

    page = await stage.open("/sessions")
    await expect(page.get_by_text("No sessions yet")).to_be_visible()
    await stage.agent("deployer", deploy)
    await stage.agent("lead", spend, "shop/lead")
    await stage.agent("echo", echo, "ops/night", labels={"shift": "late"})
    await stage.client.hold("ops/night", reason="upgrade")
    held = await (await stage.service()).request("ops/night", "hello")
    await stage.client.request("shop/lead", "make")

    await expect(row(page, "helper")).to_contain_text("Needs an approval")
    for text in "waiting", "Waits for 1 result", "$1.25":
        await expect(row(page, "shop/lead")).to_contain_text(text)
    await expect(row(page, "ops/night")).to_contain_text("1 queued")
    await page.get_by_role("button", name="Children of shop/lead").click()
    await expect(row(page, "helper")).to_have_count(0)

    names = page.get_by_role("rowheader").get_by_role("link")
    await page.get_by_role("searchbox").fill("HELP")
    await expect(names).to_have_text(["shop/lead", "helper"])
    await page.get_by_role("searchbox").fill("shift=late")
    await page.reload()
    await expect(names).to_have_text(["ops/night"])

    await page.get_by_role("link", name="Why ops/night").click()
    await expect(page.get_by_role("dialog")).to_contain_text("is held by @operator (upgrade)")
    await page.get_by_role("button", name="Release").click()
    asking = page.get_by_role("dialog", name="Release ops/night?")
    await asking.get_by_role("button", name="Release").click()
    assert (await stage.client.wait(held)).text == "said"
    await expect(page.get_by_role("dialog", name="Why")).to_contain_text("is idle")
    await expect(asking).to_have_count(0)
    await page.keyboard.press("Escape")
    await expect(row(page, "ops/night")).to_contain_text("idle")
    await stage.client.delete_session("ops/night")
    await expect(page.get_by_text("No session matches")).to_be_visible()


async def test_the_drawing_leads_from_a_waiting_session_to_the_approval(stage):
    await stage.agent("deployer", deploy)
    await stage.agent("lead", lead, "shop/lead")
    page = await stage.open("/waits")
    await expect(page.get_by_text("No session is waiting")).to_be_visible()
    request = await stage.client.request("shop/lead", "make")

    drawing = page.get_by_role("group", name="Who waits for whom")
    await expect(drawing.locator(".title")).to_have_text(
        ["shop/lead", "shop/helper", "an approval"]
    )
    await expect(drawing.locator(".arrow")).to_have_count(2)
    await expect(page.get_by_text("shop/lead waits for shop/helper")).to_be_visible()
    await drawing.get_by_role("link", name="an approval").click()
    await page.get_by_role("button", name="Approve").click()
    assert (await stage.client.wait(request)).text == "approved"
    await page.go_back()
    await expect(page.get_by_text("No session is waiting")).to_be_visible()
