import pytest
from playwright.async_api import expect

from tests.console.agents import crash, echo

pytestmark = pytest.mark.programs


async def confirm(page, verb):
    await page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()


async def test_an_operator_holds_previews_discards_and_releases(stage):
    await stage.client.create_session("p/late", agent="echo")
    service = await stage.service()
    requests = [await service.request("p/late", f"job {number}") for number in range(3)]
    page = await stage.open("/maintenance")
    await expect(page.get_by_text("A restart would start 1 turn.")).to_be_visible()

    await page.get_by_role("button", name="Place a hold").click()
    await page.get_by_label("Reason").fill("upgrade")
    await confirm(page, "Hold")
    await expect(page.get_by_text("A restart would start no turn.")).to_be_visible()
    await expect(page.get_by_role("region", name="Holds")).to_contain_text("All projects · upgrade")

    held = page.get_by_role("region", name="Held work")
    await expect(held).to_contain_text("job 2")
    await held.get_by_label("Select all 3").check()
    await held.get_by_role("checkbox").last.uncheck()
    await held.get_by_role("button", name="Discard…").click()
    await confirm(page, "Back")
    assert len((await stage.client.hold_status(all=True)).items) == 3
    await held.get_by_role("button", name="Discard…").click()
    await confirm(page, "Discard")
    await expect(page.get_by_role("dialog")).to_contain_text("Done: 2 of 2")
    await confirm(page, "Done")

    await stage.agent("echo", echo)
    await page.get_by_role("button", name="Release all projects").click()
    await confirm(page, "Release")
    outcomes = [(await stage.client.wait(request)).outcome for request in requests]
    assert outcomes == ["cancelled", "cancelled", "ok"]
    await expect(page.get_by_text("No hold is in force.")).to_be_visible()


async def test_deferred_work_is_released_and_dead_letters_are_resent(stage):
    mended, done = False, []

    async def work(turn):
        if not mended:
            await crash(turn)
        done.append(turn.text or str(turn.trigger))

    worker = await stage.agent("flaky", work, "p/a", "p/b", "p/gone", "p/self")
    page = await stage.open("/maintenance")
    for name in "a", "b", "gone":
        await stage.client.wait(await stage.client.request(f"p/{name}", f"for {name}"))
    await stage.client.archive("p/gone")
    assert (await worker.request_turn("p/self", model="another", permissions=["edit"])).deferred
    mended = True

    letters = page.get_by_role("region", name="Dead letters")
    await letters.get_by_label("Select all 3").check()
    await letters.get_by_role("button", name="Resend").click()
    await confirm(page, "Resend")
    await expect(page.get_by_role("dialog")).to_contain_text("Done: 2 of 3")
    await expect(page.get_by_role("alert")).to_contain_text("archived")
    await confirm(page, "Done")
    await expect(letters.get_by_text("Resent as")).to_have_count(2)

    deferred = page.get_by_role("region", name="Deferred work")
    await deferred.get_by_label("Select all 1").check()
    await deferred.get_by_role("button", name="Release").click()
    await confirm(page, "Release")
    await expect(deferred).to_contain_text("Nothing is deferred")
    async for entry in stage.client.follow("p/self"):
        if entry.kind == "turn" and entry.turn.ended_at:
            break
    assert sorted(done) == ["for a", "for b", "self"]
