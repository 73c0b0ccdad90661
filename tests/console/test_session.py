import asyncio

import pytest
from playwright.async_api import expect

from tests.console.agents import deploy, lead
from turnwire import Diff, ToolCall, ToolResult

pytestmark = pytest.mark.programs


async def send(page, text, mode="Queue"):
    await page.get_by_label("Message", exact=True).fill(text)
    await page.get_by_role("radio", name=mode).check()
    await page.get_by_role("button", name="Send").click()


async def test_a_transcript_streams_with_markdown_and_folded_tools_and_pages_back(stage):
    go_on = asyncio.Event()

    async def work(turn):
        for number in range(700):
            await turn.say(f"w{number} ")
        await turn.record(ToolCall("1", "edit", {"path": "a.txt"}, title="Edit a.txt"))
        await go_on.wait()
        await turn.record(ToolResult("1", diffs=[Diff.between("a.txt", "helo\n", "hello\n")]))
        await turn.say("It is **fi")
        await turn.say("xed**.")
        return "all done"

    await stage.agent("coder", work, "p/coder")
    async for entry in stage.client.stream(await stage.client.request("p/coder", "Fix a.txt")):
        if entry.kind == "tool_call":
            break
    page = await stage.open("/sessions/p/coder")
    transcript = page.get_by_role("region", name="Transcript")
    tool = transcript.locator("summary")
    await expect(tool).to_contain_text("running")
    await expect(transcript).not_to_contain_text("w500 ")

    go_on.set()
    await expect(transcript.locator("strong")).to_have_text("fixed")
    await expect(transcript.get_by_text("all done")).to_be_in_viewport()
    await expect(transcript.locator(".added")).to_have_count(0)
    await tool.click()
    await expect(transcript.locator(".added")).to_have_text("+hello")

    await page.get_by_role("button", name="Load earlier").click()
    await expect(transcript).to_contain_text("w500 ")
    await page.get_by_role("button", name="Load earlier").click()
    await expect(transcript.locator(".said").first).to_have_text(
        " ".join(f"w{n}" for n in range(700))
    )
    await expect(page.get_by_role("button", name="Load earlier")).to_have_count(0)

    await stage.client.delete_session("p/coder")
    await expect(page.get_by_text("Not found", exact=True)).to_be_visible()


async def test_the_composer_queues_steers_and_interrupts_and_cancel_asks_first(stage):
    async def work(turn):
        await turn.say(f"Working on {turn.text}.")
        while turn.text != "short":
            await turn.wait_for_steering()
            for steer in (await turn.boundary()).steering:
                await turn.say(f"Steered to {steer.text}.")

    await stage.agent("coder", work, "p/coder")
    page = await stage.open("/sessions/p/coder")
    transcript = page.get_by_role("region", name="Transcript")
    await send(page, "one")
    await expect(transcript).to_contain_text("Working on one.")
    await send(page, "the left", "Steer")
    await expect(transcript).to_contain_text("Steered to the left.")
    await send(page, "short")
    await expect(page.locator(".composer")).to_contain_text("queued")
    await send(page, "two", "Interrupt")
    await expect(transcript).to_contain_text("Working on two.")

    await page.get_by_role("button", name="Cancel…").click()
    assert (await stage.client.session("p/coder")).status == "running"
    await page.get_by_role("button", name="Cancel the work").click()
    await expect(page.locator(".session > header")).to_contain_text("held")
    outcomes = {each.text: each.outcome for each in await stage.client.requests(session="p/coder")}
    assert outcomes == {
        "one": "cancelled",
        "the left": "cancelled",
        "short": None,
        "two": "cancelled",
    }


async def test_parent_and_child_link_to_each_other_and_share_a_timeline(stage):
    await stage.agent("deployer", deploy)
    await stage.agent("lead", lead, "shop/lead")
    page = await stage.open("/sessions/shop/lead")
    request = await stage.client.request("shop/lead", "make")
    await page.get_by_role("region", name="Children").get_by_role("link", name="helper").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("shop/helper")
    await page.get_by_role("button", name="Approve").click()
    await stage.client.wait(request)

    await page.locator(".crumbs").get_by_role("link", name="shop/lead").click()
    await page.get_by_label("With children").check()
    await expect(page.get_by_role("article")).to_contain_text("approved")
    await page.get_by_role("link", name="Timeline").click()
    spans = page.get_by_role("region", name="Newest first")
    for text in (
        "lead Turn 1 completed",
        "lead Waits for helper ok",
        "helper Turn 1 completed",
        "helper Waits for an approval approved",
    ):
        await expect(spans).to_contain_text(text)
    turn, wait = [
        await page.locator(f".track .{kind}").last.bounding_box() for kind in ("turn", "person")
    ]
    assert turn["x"] <= wait["x"] < wait["x"] + wait["width"] <= turn["x"] + turn["width"] + 1
