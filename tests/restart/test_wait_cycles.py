"""A wait cycle through several projects or servers fails its youngest wait, and no other."""

from contextlib import AsyncExitStack

import pytest

from tests.restart.network import linked
from tests.restart.puppet import PATIENCE
from turnwire import TurnwireError

RINGS = {
    "two projects": ["p/x@a", "q/y@a"],
    "two servers": ["p/x@a", "p/y@b"],
    "three servers": ["p/x@a", "q/y@b", "r/z@c"],
}


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with linked(tmp_path_factory.mktemp("cycles"), "abc") as started:
        yield dict(zip("abc", started, strict=True))


@pytest.mark.parametrize("ring", RINGS.values(), ids=RINGS)
@pytest.mark.parametrize("last_yields", [False, True], ids=["wait", "yield"])
async def test_the_youngest_wait_fails_and_names_the_cycle(servers, ring, last_yields, request):
    tag = "".join(filter(str.isalnum, request.node.callspec.id))
    members = [(f"{member[:-2]}-{tag}", member[-1]) for member in ring]

    def handler(index):
        (following, place), is_last = members[(index + 1) % len(ring)], index == len(ring) - 1
        to = following if place == members[index][1] else f"{following}@{place}"

        async def on_turn(turn):
            if turn.text == "again":
                return "too late"
            if is_last and last_yields:
                await turn.request(to, "again")
                await turn.yield_()
            try:
                reply = await turn.ask(to, "again" if is_last else "go")
            except TurnwireError as error:
                return f"{turn.session} got {error}"
            return reply.text or f"{to.partition('@')[0]} got {reply.error}"

        return on_turn

    async with AsyncExitStack() as stack:
        clients = {k: await stack.enter_async_context(s.client()) for k, s in servers.items()}
        for index, (name, place) in enumerate(members):
            agent = name.replace("/", "-")
            await clients[place].create_session(name, agent=agent)
            worker = servers[place].worker(agent)
            worker.on_turn(handler(index))
            await stack.enter_async_context(worker)
        reply = await clients["a"].ask(members[0][0], "go", timeout=PATIENCE)
    victim, _, error = reply.text.partition(" got ")
    assert victim == members[-1][0] and "WAIT_CYCLE" in error
    assert all(name in error for name, _ in members), error
