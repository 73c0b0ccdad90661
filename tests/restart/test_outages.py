"""A link that is down, and servers that die while parcels are on their way."""

import asyncio

import pytest

from tests.cli.running import eventually
from tests.processes import ServerProcess
from tests.restart.network import linked
from tests.restart.puppet import AGENT, PATIENCE, Puppet

pytestmark = pytest.mark.programs


@pytest.fixture
def servers(tmp_path):
    with linked(tmp_path, "ab") as started:
        yield started


def backlog(cli):
    [link] = cli.json("link", "status")["links"]
    return link["outbox_depth"]


def test_a_link_that_is_down_shows_its_backlog_and_loses_nothing(servers, console):
    a, b = servers
    here, there = console(a), console(b)
    here.create("p/parent")
    there("session", "create", "r/box")
    b.stop()
    here("tell", "r/box@b", "news", "--from", "p/parent")
    asked = here.request("r/box@b", "--from", "p/parent", "--wake")
    a.restart(graceful=True)

    [link] = here.json("link", "status")["links"]
    assert (link["up"], link["outbox_depth"]) == (False, 2) and link["oldest_age"] and link["error"]
    assert "still in the outbox" in here("why", "p/parent")
    preview = here.json("recovery", "p/parent")
    assert [(c["message_id"], c["state"]) for c in preview["children"]] == [(asked, "queued")]
    assert not preview["complete"] and "has 1 for r@b" in preview["errors"][0]
    assert not here.json("pending", "p/parent")["complete"]

    b.start()
    eventually(lambda: backlog(here) == 0)
    a.stop()
    there("receive", "r/box", "--reply", "done")
    assert backlog(there) == 1
    a.start()
    assert here.json("message", asked, "--wait")["text"] == "done"
    assert [one["text"] for one in there.json("inbox", "r/box")["messages"]] == ["news"]


def test_a_tree_cancel_that_waited_spares_the_work_sent_after_it(servers, console):
    a, b = servers
    cli = console(a)
    cli.create("p/parent")
    cli.request("p/parent")
    b.stop()
    with Puppet(a) as worker:
        turn = worker.take()
        turn.delegate("r/child@b", "old")
        turn.yield_()
        cli("cancel", "p/parent", "--tree")
        cli.request("p/parent")
        delegation = worker.take().delegate("r/child@b", "new")
    b.start()
    with Puppet(b) as worker:
        child = worker.take()
        eventually(lambda: backlog(cli) == 0)
        child.complete(f"did the {child.text}")
    assert cli.json("message", delegation, "--wait")["text"] == "did the new"


def test_a_human_cancels_their_own_requests_over_a_link(servers, console):
    a, b = servers
    here = console(a)
    console(b).create("r/bot")
    started = here.request("r/bot@b")
    with Puppet(b) as worker:
        turn = worker.take()
        refusal = here.refusal("cancel", "r/bot@b", "--tree")
        assert "cancel r/bot on that server" in refusal["message"]
        assert here.json("cancel", "r/bot@b")["message_ids"] == [started]
        assert worker.next_cancel().turn_id == turn.id
    assert "your own open requests" in here.refusal("cancel", "r/bot@b")["message"]
    assert console(b).json("hold", "status")["holds"] == []
    b.stop()
    unsent = here.request("r/bot@b")
    assert here.json("cancel", "r/bot@b")["message_ids"] == [unsent]


async def test_mail_and_replies_keep_their_order_and_come_once_across_kills(tmp_path):
    texts = [str(number) for number in range(600)]
    with linked(tmp_path, "ab", ServerProcess) as (a, b):
        async with a.client() as here, b.client() as there:
            await here.create_session("p/source")
            await there.create_session("r/box")
            await there.create_session("r/bot", agent=AGENT)
            asked = []
            for start, victim in ((0, b), (200, a), (400, b)):
                asked.append(await here.request("r/bot@b", str(start), sender="p/source"))
                batch = texts[start : start + 200]
                await asyncio.gather(*(here.tell("r/box@b", n, sender="p/source") for n in batch))
                await asyncio.to_thread(victim.restart)
            worker = b.worker(AGENT)
            worker.on_turn(lambda turn: turn.text)
            async with worker:
                await here.wait_for(asked, timeout=PATIENCE)
            async with asyncio.timeout(PATIENCE):
                while (await here.links())[0].outbox_depth:
                    await asyncio.sleep(0.02)
            assert [message.text for message in await there.peek("r/box")] == texts
            assert [reply.text for reply in await here.peek("p/source")] == ["0", "200", "400"]
            assert (await there.session("r/bot")).turns_started == 3
