import os
import sqlite3
import stat
import threading
from contextlib import closing
from itertools import pairwise
from types import SimpleNamespace

import pytest

import turnwire
from turnwire import Client, TurnwireError


async def test_held_work_is_listed_discarded_and_released(client):
    assert (await client.hold(all=True, reason="upgrade")).scope.all
    request = await client.request("bot", "x", sender="box")
    [item] = (await client.hold_status("bot")).items
    assert (item.kind, item.message_id) == ("request", request.id)
    assert not (await client.recovery(project="default")).would_start_turn_on_restart
    assert (await client.explain("bot")).findings
    assert (await client.discard("bot", items=[item.id])).count == 1
    assert (await client.release(all=True)).remaining == []


@pytest.mark.parametrize("scope", [{}, {"session": "bot", "all": True}, {"all": True, "items": []}])
async def test_a_discard_never_guesses_what_is_meant(client, scope):
    with pytest.raises(TurnwireError, match="INVALID_ARGUMENT"):
        await client.discard(**scope)


async def test_continuation_is_set_and_removed(client):
    await client.set_continuation(False, project="default")
    [setting] = (await client.continuation()).settings
    assert (setting.project, setting.agent, setting.enabled) == ("default", None, False)
    await client.set_continuation(None, project="default")
    assert (await client.continuation()).settings == []


async def test_a_token_has_its_roles_until_it_is_revoked(server, client):
    issued = await client.create_token("reader", roles=["read"], projects=["default"])
    assert issued.token in await client.tokens()
    assert issued.secret not in repr(issued)
    async with Client(server.address, token=issued.secret) as reader:
        assert (await reader.sessions()).complete
        with pytest.raises(TurnwireError, match="PERMISSION_DENIED"):
            await reader.tell("box", "x")
        await client.revoke_token("reader")
        with pytest.raises(TurnwireError, match="UNAUTHENTICATED"):
            await reader.sessions()


@pytest.mark.parametrize("settings", [{"attempts": 1}])
async def test_a_dead_letter_is_sent_again(client):
    sent = await client.tell("box", "x")
    async with client.receive("box") as feed:
        await (await anext(feed)).nack()
    assert [message.id for message in await client.dead_letters()] == [sent.id]
    assert (await client.resend(sent)).state == "queued"


async def test_a_room_copies_mail_to_its_members(client):
    assert await client.update_room("all", add=["box", "bot"]) == await client.room("all")
    assert len((await client.tell("all", "hi")).copies) == 2


async def test_supervision_is_handed_over(client):
    await client.create_session("boss", agent="agent")
    await client.set_timer("boss", "nap", delay=3600)
    assert (await client.supervise("bot", supervisor="boss")).supervisor == "default/boss"
    assert (await client.wait_until_settled("bot")).status == "idle"
    assert [item.kind for item in (await client.recovery("boss")).timers] == ["timer"]


async def test_the_server_describes_and_copies_itself(client, tmp_path):
    assert (await client.server_info()).version == turnwire.__version__
    assert await client.links() == []
    assert (await client.cluster()).unowned == []
    copy = tmp_path / "copy.db"
    assert await client.backup(copy) == copy.stat().st_size
    assert (list(tmp_path.iterdir()), copy.stat().st_mode & 0o777) == ([copy], 0o600)
    with closing(sqlite3.connect(copy)) as database:
        assert database.execute("pragma integrity_check").fetchone() == ("ok",)


async def test_a_backup_reaches_the_disk_in_parts_and_off_the_event_loop(
    client, tmp_path, monkeypatch
):
    def sync(descriptor):
        if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
            assert threading.current_thread() is not threading.main_thread()
            sizes.append(status.st_size)

    for _ in range(4):
        await client.tell("box", b"x" * (1 << 20))
    sizes = [0]
    monkeypatch.setattr(
        "turnwire._client.operations.os", SimpleNamespace(**vars(os) | {"fsync": sync})
    )
    assert await client.backup(tmp_path / "copy.db") == sizes[-1] > 4 << 20
    assert all(after - before <= 1 << 20 for before, after in pairwise(sizes))
