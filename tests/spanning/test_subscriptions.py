import pytest

from tests.processes import ServerProcess
from turnwire import Subscription, TurnwireError


async def test_subscriptions_are_checked_limited_stored_and_removed(tmp_path):
    with ServerProcess(tmp_path, subscriptions=1) as server:
        async with server.client(project="p") as client:
            await client.create_session("bot", agent="bot")
            for name in ("one", "two"):
                await client.create_session(name)
            await client.set_subscription("one", events=["question"])
            await client.set_subscription("one", events=["settled"], projects=["q"])
            for mailbox, fields, cause in [
                ("two", {}, "the limit subscriptions is 1"),
                ("none", {}, "SESSION_NOT_FOUND"),
                ("bot", {}, "plain mailbox"),
                ("p/one@lab", {}, "on this server"),
                ("one", {"projects": ["a b"]}, "projects"),
                ("one", {"events": ["setled"]}, "events must be one of"),
            ]:
                with pytest.raises(TurnwireError, match=cause):
                    await client.set_subscription(mailbox, **{"events": ["settled"], **fields})
            server.restart()
            assert await client.subscriptions() == [Subscription("p/one", ["settled"], ["q"])]
            await client.set_subscription("one", events=[])
            assert await client.subscriptions() == []
