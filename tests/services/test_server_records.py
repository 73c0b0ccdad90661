"""A change to the server's own records takes effect even if its caller leaves in mid-commit."""

import asyncio

import pytest

from tests.restart.history import Run
from tests.scenarios.world import until
from turnwire_api import v1 as pb


@pytest.fixture
async def run(tmp_path):
    run = await Run(tmp_path / "turnwire.db").start()
    yield run
    await run.stop()


async def leave_during_the_commit(run, monkeypatch, name, /, **fields):
    commit = run.store.commit

    async def commit_and_lose_the_caller(batches):
        await commit(batches)
        call.cancel()
        await asyncio.sleep(0)

    monkeypatch.setattr(run.store, "commit", commit_and_lose_the_caller)
    call = asyncio.create_task(run.call(name, **fields))
    await asyncio.wait([call])
    assert call.cancelled()


async def test_a_revoked_token_stops_working(run, monkeypatch):
    await run.call("CreateToken", token=pb.Token(name="ci", roles=[pb.ROLE_SEND]))
    await leave_during_the_commit(run, monkeypatch, "RevokeToken", name="ci")
    assert [token.name for token in (await run.call("ListTokens")).tokens] == ["operator"]


async def test_a_hold_on_everything_is_in_force_and_on_record(run, monkeypatch):
    await leave_during_the_commit(run, monkeypatch, "PlaceHold", scope={"all": True})
    status = await until(
        lambda: run.call("GetHoldStatus", scope={"all": True}), lambda s: s.history
    )
    assert len(status.holds) == 1 and status.history == status.holds
