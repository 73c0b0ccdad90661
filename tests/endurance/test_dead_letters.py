import asyncio

import pytest


@pytest.fixture
def limits():
    return {"attempts": 2, "backoff_seconds": 0.01}


async def test_dead_letters_survive_a_kill_and_are_sent_again_once(server, client):
    worker, mended = server.worker("agent"), False

    @worker.on_turn
    async def work(turn):
        if turn.text == "poison" and not mended:
            await turn.give_up("it crashed")
        await turn.tell("box", f"did {turn.text}")

    mail = await client.tell("box", "x" * 5000)
    receiving = client.receive("box")
    async for message in receiving:
        await message.nack()
        if message.attempts == 2:
            break
    await receiving.aclose()

    async with worker:
        request = await client.request("bot", "poison")
        assert (await client.ask("bot", "later work")).outcome == "ok"
        assert (await client.wait(request)).outcome == "failed"
        await asyncio.to_thread(server.restart)
        letters = await client.dead_letters()
        assert [(m.id, m.text, m.attempts) for m in letters] == [
            (mail.id, mail.text, 2),
            (request.id, "poison", 2),
        ]

        mended = True
        copies = [await client.resend(letter) for letter in letters * 2]
        assert [copy.id for copy in copies[:2]] == [copy.id for copy in copies[2:]]
        assert (await client.wait(copies[1])).outcome == "ok"
    assert [m.text for m in await client.peek("box")] == ["did later work", mail.text, "did poison"]
    assert (await client.wait(request)).outcome == "failed"
