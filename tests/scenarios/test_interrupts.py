"""An interrupt cancels only the running turn, and says so."""

from tests.scenarios.raw import Raw
from tests.scenarios.world import soon
from turnwire_api import v1 as pb


def interrupt(to):
    body = pb.Body(text="stop")
    return {"to": to, "kind": pb.KIND_REPLY_REQUIRED, "mode": pb.MODE_INTERRUPT, "body": body}


async def test_the_receipt_names_the_cancelled_turn_and_what_goes_on(world, client):
    await world.sessions("bot")
    turn = await world.begin("bot")
    await world.delegate(turn, "busy")
    unstarted = await turn.delegate("unserved", "later", name="unstarted")
    job = await turn.job("build")
    async with Raw(world.server) as raw:
        sent = (await raw.call("Send", **interrupt("bot"), request_id="once")).message
        again = (await raw.call("Send", **interrupt("bot"), request_id="once")).message
    done = sent.interruption
    assert (done.turn_id, done.message_id, done.open_ids) == (turn.id, turn.message.id, [])
    assert (done.children, done.job_ids) == (["default/busy"], [job.id])
    assert again.interruption == done
    assert await world.outcome(unstarted) == "cancelled"
    assert not await world.outcome(job)


async def test_ask_says_that_a_yielded_session_goes_on_and_how_to_stop_it(world, client):
    await world.sessions("bot")
    turn = await world.begin("bot")
    delegation, _ = await world.delegate(turn, "child")
    await world.yield_(turn)
    async with Raw(world.server) as raw:
        asking = world.background(raw.call("Ask", request=interrupt("bot")))
        await world.complete(await world.turn("bot"))
        done = (await soon(asking)).reply.interruption
    assert (done.turn_id, done.open_ids) == ("", [turn.message.id])
    assert done.children == ["default/child"]
    assert done.text.startswith("Nothing was interrupted")
    assert done.text.endswith("turnwire cancel default/bot --tree")
    await client.cancel("bot", tree=True)
    assert {await world.outcome(one) for one in (turn.message, delegation)} == {"cancelled"}


async def test_an_idle_session_or_a_plain_mailbox_has_nothing_to_interrupt(world):
    await world.sessions("bot")
    await world.mailboxes("box")
    async with Raw(world.server) as raw:
        for to, why in (("bot", "no running turn"), ("box", "plain mailbox")):
            done = (await raw.call("Send", **interrupt(to))).message.interruption
            assert done.text.startswith("Nothing was interrupted")
            assert why in done.text
            assert "cancel" not in done.text
