"""How soon the console shows its first view of many sessions, and of a long transcript."""

import asyncio

from tests.benchmarks.traffic import TIMEOUT_SECONDS
from tests.console.browser import DESKTOP, chromium, sign_in_link
from tests.gateway.running import GatewayProcess
from turnwire import ToolCall, ToolResult

SESSIONS, FAMILY, ENTRIES, TURNS = 5_000, 10, 50_000, 500

# Notes the page's own clock, which starts with the navigation, once the view has been painted.
STOPWATCH = """
window.painted = new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (document.querySelectorAll(%r).length < %d) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  });
  observer.observe(document, { childList: true, subtree: true });
});
"""


async def measure(run):
    sessions, turns = run.size(SESSIONS), run.size(TURNS)
    with run.turnwire() as server, GatewayProcess(server) as gateway:
        async with server.client() as client:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                await _create_sessions(client, sessions)
                await _write_transcript(server, client, turns)
            views = {
                "sessions": ("/sessions", ".tree tbody tr", min(sessions, 60)),
                "transcript": ("/sessions/talker", ".letter.reply", 1),
            }
            async with chromium() as browser:
                for _ in run.rounds:
                    for figure, view in views.items():
                        link = await sign_in_link(gateway, client)
                        run.record(figure, await _first_view(browser, link, *view), "ms")


async def _create_sessions(client, count):
    async def family(root):
        await client.create_session(f"lead-{root}", agent="idle")
        for child in range(root + 1, min(root + FAMILY, count)):
            await client.create_session(f"helper-{child}", agent="idle", parent=f"lead-{root}")

    await asyncio.gather(*map(family, range(0, count, FAMILY)))
    assert len(await client.sessions()) == count


async def _write_transcript(server, client, turns):
    worker = server.worker("talker")

    @worker.on_turn
    async def talk(turn):
        # The request, the reply and the turn's beginning and end are four entries more.
        for number in map(str, range((ENTRIES // TURNS - 4) // 3)):
            await turn.say(f"Step {number} reads **one** more `file`:\n\n- first\n- second\n")
            await turn.record(ToolCall(number, "read", {"path": f"{number}.txt"}))
            await turn.record(ToolResult(number, "a line of the file\n" * 20))
        return "done"

    await client.create_session("talker", agent="talker")
    async with worker:
        for _ in range(turns):
            await client.ask("talker", "Go on.")
    assert len(await client.transcript("talker", last=ENTRIES // TURNS)) == ENTRIES // TURNS


async def _first_view(browser, link, path, selector, count):
    """In a new profile, so with nothing cached, and signing in on the way."""
    async with await browser.new_context(**DESKTOP) as context:
        page = await context.new_page()
        await page.add_init_script(STOPWATCH % (selector, count))
        await asyncio.sleep(1)  # The new window finishes opening.
        await page.goto(link.replace("/#", f"{path}#"), wait_until="commit")
        async with asyncio.timeout(TIMEOUT_SECONDS):
            return await page.evaluate("painted")
