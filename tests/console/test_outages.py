import asyncio

import pytest
from playwright.async_api import expect

from tests.console.agents import deploy, echo

pytestmark = pytest.mark.programs


@pytest.mark.parametrize("victim", ["server", "gateway"])
async def test_pages_catch_up_after_a_sigkill(stage, victim):
    await stage.agent("deployer", deploy, "p/first", "p/second")
    await stage.agent("echo", echo, "p/talker")
    first = await stage.client.request("p/first", "make first")
    await stage.client.ask("p/talker", "before")
    inbox = await stage.open()
    tree, session = await inbox.context.new_page(), await inbox.context.new_page()
    await tree.goto("/sessions")
    await session.goto("/sessions/p/talker")
    await expect(inbox.get_by_text("make first")).to_be_visible()
    await expect(tree.get_by_role("link", name="p/talker")).to_be_visible()
    await expect(session.locator(".said")).to_have_text(["before"])
    await session.get_by_label("Message", exact=True).fill("after")

    process = getattr(stage, victim)
    process.kill()
    for page in inbox, tree, session:
        await expect(page.get_by_text("What you see may be out of date")).to_be_visible()
    # The browser stays away until the changes are over, so it cannot hear of them as they happen.
    await inbox.context.set_offline(True)
    await asyncio.to_thread(process.start)
    await stage.client.cancel_request(first)
    second = await stage.client.request("p/second", "make second")
    await stage.client.create_session("q/new")
    await stage.client.ask("p/talker", "during")
    await inbox.context.set_offline(False)

    await expect(tree.get_by_role("link", name="q/new")).to_be_visible()
    await session.get_by_role("button", name="Send").click()
    await expect(session.locator(".said")).to_have_text(["before", "during", "after"])
    await expect(inbox.locator(".ask.open .code")).to_have_text(["make second"])
    await inbox.get_by_role("button", name="Approve").click()
    assert (await stage.client.wait(second)).text == "approved"
    for page in inbox, tree, session:
        await expect(page.get_by_text("What you see may be out of date")).to_have_count(0)


async def test_a_send_whose_response_is_lost_is_sent_once(stage):
    async def lose_the_response(route):
        await route.fetch()
        await route.abort()

    await stage.agent("echo", echo, "p/talker")
    page = await stage.open("/sessions/p/talker")
    await page.route("**/Send", lose_the_response, times=1)
    await page.get_by_label("Message", exact=True).fill("once")
    await page.keyboard.press("Control+Enter")
    await expect(page.locator(".composer")).to_contain_text("Sent")
    assert [request.text for request in await stage.client.requests()] == ["once"]


async def test_an_approval_works_with_ten_tabs_open_and_after_the_first_closes(stage):
    await stage.agent("deployer", deploy, "p/deployer")
    tabs = [await stage.open("/sessions/p/deployer")]
    for _ in range(9):
        tabs.append(await tabs[0].context.new_page())
        await tabs[-1].goto("/sessions/p/deployer")
        await expect(tabs[-1].get_by_text("Nothing has been said yet")).to_be_visible()

    for number in 1, 2:
        request = await stage.client.request("p/deployer", f"make {number}")
        for tab in tabs:
            await expect(tab.locator(".ask.open .code")).to_have_text(f"make {number}")
        await tabs[-1].get_by_role("button", name="Approve").click()
        assert (await stage.client.wait(request)).text == "approved"
        for tab in tabs:
            await expect(tab.locator(".verdict")).to_have_count(number)
        await tabs.pop(0).close()


async def test_a_tab_takes_the_events_over_from_a_frozen_one(stage):
    await stage.agent("deployer", deploy, "p/deployer")
    first = await stage.open()
    await expect(first.locator(".connection")).to_contain_text("Live")
    debugger = await first.context.new_cdp_session(first)
    await debugger.send("Debugger.enable")
    await debugger.send("Debugger.pause")

    second = await first.context.new_page()
    await second.goto("/inbox")
    await expect(second.get_by_text("Nothing needs you")).to_be_visible()
    await stage.client.request("p/deployer", "make it")
    await expect(second.get_by_text("make it")).to_be_visible()
    await debugger.send("Debugger.disable")
    await expect(first.get_by_text("make it")).to_be_visible()
