import asyncio
import json
import os
import signal
import subprocess

import httpx2
import pytest

from tests.gateway.running import TURNWIRE
from turnwire import Client


async def eventually(read):
    async with asyncio.timeout(60):
        while not (found := await read()):
            await asyncio.sleep(0.2)
    return found


@pytest.mark.programs
async def test_the_demo_fills_every_screen_and_acts_on_what_is_done_there(tmp_path):
    command = [*TURNWIRE, "demo", "--console", "--json"]
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as demo:
        try:
            ready = json.loads(demo.stdout.readline())
            base, _, code = ready["url"].partition("/#sign-in=")
            signed_in = httpx2.post(f"{base}/v1/sign-in", json={"code": code}, trust_env=False)
            async with Client(ready["server"], token=signed_in.json()["token"]) as page:
                await asyncio.gather(approve_an_edit(page), answer(page), maintain(page))
        finally:
            demo.send_signal(signal.SIGINT)
        assert demo.communicate(timeout=60) == (b"", b"")
    assert demo.returncode == 0 and list(tmp_path.iterdir()) == []


async def approve_an_edit(page):
    [command] = await eventually(lambda: page.confirmations("shop/deployer"))
    assert command.action.startswith("./deploy.sh")
    [edit] = await eventually(lambda: page.confirmations("shop/lead"))
    assert edit.path == ["shop/lead", "shop/coder"] and "\n+++ b/" in edit.action
    await page.answer(edit, approve=True)
    async for entry in page.follow("shop/coder"):
        if entry.kind == "tool_result" and entry.tool_result.diffs:
            break
    assert (await page.usage("shop/lead", tree=True)).cost > 0


async def answer(page):
    [choice] = await eventually(lambda: page.questions("shop/support"))
    await page.respond(choice, option="Decline")
    assert (await page.wait(choice.message_id)).text == "Decline"
    assert await eventually(lambda: page.questions("shop/writer"))


async def maintain(page):
    async def held(session):
        return (await page.hold_status(session)).items

    assert await eventually(lambda: held("ops/migrator"))
    [deferred] = await eventually(lambda: held("ops/indexer"))
    assert deferred.deferred
    await page.release("ops/indexer")
    assert (await page.wait(deferred.message_id)).outcome == "ok"
    dead, *_ = await eventually(lambda: page.dead_letters("ops"))
    assert (await page.wait(await page.resend(dead))).text == "Resized."
