import asyncio

import pytest

from tests.gateway.hooks import SECRET, Hook
from tests.gateway.running import GatewayProcess

pytestmark = pytest.mark.programs


async def test_every_projects_events_arrive_though_the_mailboxs_node_is_killed(nodes, postgres_url):
    pair = await nodes.start(postgres_url, postgres_url)
    client = await nodes.client(*pair)
    boxes = [f"p{number}/box" for number in range(4)]
    for box in boxes:
        await client.create_session(box)
    flags = ["--address", ",".join(node.address for node in pair)]

    async def settle_in_each():
        return {(await client.withdraw(await client.request(box, "hello"))).id for box in boxes}

    async with Hook() as hook:
        env = {"HOOK_SECRET": SECRET}
        with GatewayProcess(pair[0], config=hook.table(), flags=flags, env=env):
            owned = await nodes.spread(client, pair)
            hook.status = 503
            unheard = await settle_in_each()
            [owner] = [n for n, own in zip(pair, owned, strict=True) if "turnwire-webhooks" in own]
            await asyncio.to_thread(owner.kill)
            hook.status = 200
            unheard |= await settle_in_each()
            while unheard:
                unheard.discard((await hook.next(200)).payload["data"]["id"])
