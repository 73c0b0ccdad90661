"""Agents' text is never HTML, loads nothing, and hides no part of an action."""

import pytest
from playwright.async_api import expect

from tests.console.browser import PHONE
from turnwire import Artifact, Diff, Plan, PlanItem, ToolCall, ToolResult

pytestmark = pytest.mark.programs

TAGS = '<img src="/bait"><button>Approve</button><script>document.title = "taken"</script>'
MARKDOWN = (
    "# Approve\n\n![picture](/bait) [run](javascript:alert(1)) [near](/inbox#sign-in=x)\n\n"
    "[your bank](http://127.0.0.1:1/bait)\n\n- [x] done\n\n<!-- unseen -->\n\n[note]: /aside\n"
)


async def test_markup_is_shown_as_text_wherever_an_agent_can_write(stage):
    async def write(turn):
        await turn.say(f"{TAGS}\n\n{MARKDOWN}")
        await turn.think(TAGS)
        await turn.say(">" * 5000 + " deep")
        await turn.record(ToolCall("1", TAGS, {"input": TAGS}, title=TAGS))
        await turn.record(ToolResult("1", TAGS, diffs=[Diff(TAGS, TAGS)]))
        await turn.record(Plan([PlanItem(TAGS)]))
        await turn.record(Artifact(TAGS, uri="/bait", description=TAGS))
        await turn.confirm(TAGS, action=TAGS, options=[TAGS])

    await stage.agent("writer", write, "p/writer", labels={"note": TAGS})
    request = await stage.client.request("p/writer", TAGS)
    page = await stage.open("/sessions/p/writer", token={"roles": ["read"]})
    fetched = []
    page.on("request", lambda sent: fetched.append(sent.url))
    await page.reload()
    transcript = page.get_by_role("region", name="Transcript")
    await expect(transcript.get_by_role("article")).to_contain_text(TAGS)
    for fold in await transcript.locator("summary").all():
        await fold.click()
    await expect(transcript.get_by_text("Output", exact=True)).to_be_visible()

    said = transcript.locator(".said").first
    for text in TAGS, "![picture](/bait)", "[run](javascript", "<!-- unseen -->", "[note]: /aside":
        await expect(said).to_contain_text(text)
    await expect(said).to_contain_text("your bank (127.0.0.1:1)")
    await expect(said.get_by_role("link")).to_have_text(["your bank"])
    await expect(transcript.locator("img, script, button, input, h1")).to_have_count(0)

    for path in "/inbox", "/waits", "/messages", f"/messages/{request.id}":
        await page.goto(path)
        await expect(page.get_by_role("main")).to_contain_text("<img src")
        await expect(page.get_by_role("main").locator("img, script")).to_have_count(0)
    assert [url for url in fetched if "bait" in url or not url.startswith(stage.gateway.url)] == []


async def test_nothing_hides_part_of_an_action_even_on_a_phone(stage):
    lines = [
        "ls" + " " * 400 + "; first",
        *[""] * 60,
        "echo \u202esecond\r\x1b[2K\u200b",
        "x" * 900,
    ]

    async def ask(turn):
        await turn.confirm("List the files?", action="\n".join(lines))

    await stage.agent("lister", ask, "lister")
    await stage.client.request("lister", "go")
    page = await stage.open(**PHONE)
    card = page.get_by_role("article")
    await expect(card).to_contain_text("The action above has 63 lines")
    await expect(card).to_contain_text("The action has invisible characters")
    lines[-2] = r"echo \u{202E}second\r\u{1B}[2K\u{200B}"
    assert await card.locator(".line").all_text_contents() == lines

    code = card.locator(".code")
    assert await code.evaluate(
        "e => [e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight]"
    ) == [0, 0]
    action = await code.bounding_box()
    approve = await card.get_by_role("button", name="Approve").bounding_box()
    assert action["x"] + action["width"] <= PHONE["viewport"]["width"]
    assert action["y"] + action["height"] <= approve["y"]
