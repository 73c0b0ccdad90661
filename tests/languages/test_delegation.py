import pytest

from tests.languages.programs import running
from tests.languages.watching import question
from turnwire import Client, Worker

pytestmark = [pytest.mark.programs, pytest.mark.timeout(300)]


def python_signoff(agent, next_agent):
    worker = Worker(agent)

    @worker.on_turn
    async def signoff(turn):
        if not await turn.confirm(f"Sign off {turn.text} in Python?"):
            return "Python declined"
        if not next_agent:
            return "Python signed"
        result = await turn.wait(await turn.delegate(next_agent, turn.text))
        return f"Python signed, {result.text}"

    return worker


@pytest.fixture
async def client(turnwire_server, typescript, go_signoff):
    """A chain in which each language delegates to, and is delegated to by, both the others."""
    node = ("node", typescript / "examples/signoff.ts")
    with (
        running(*node, "ts1", "go1"),
        running(go_signoff, "-agent", "go1", "-next", "py2"),
        running(go_signoff, "-agent", "go2", "-next", "ts2"),
        running(*node, "ts2", "py3"),
    ):
        async with (
            python_signoff("py1", "ts1"),
            python_signoff("py2", "go2"),
            python_signoff("py3", None),
            Client() as client,
        ):
            await client.create_session("release", agent="py1")
            yield client


CHAIN = ["Python", "TypeScript", "Go", "Python", "Go", "TypeScript", "Python"]


async def test_three_languages_delegate_to_each_other_and_each_raises_a_confirmation(client):
    request = await client.request("release", "naïve 🧵")
    for depth, language in enumerate(CHAIN, start=1):
        asked = await question(client, "release")
        assert asked.prompt == f"Sign off naïve 🧵 in {language}?"
        assert (asked.path[0], len(asked.path)) == ("default/release", depth)
        await client.answer(asked.id, approve=True)
    assert (await client.wait(request)).text == ", ".join(f"{each} signed" for each in CHAIN)


@pytest.mark.parametrize("denied", [1, 2], ids=CHAIN[1:3])
async def test_a_denial_ends_the_chain_there(client, denied):
    request = await client.request("release", "v2")
    for depth in range(denied + 1):
        await client.answer((await question(client, "release")).id, approve=depth < denied)
    assert (await client.wait(request)).text.endswith(f"signed, {CHAIN[denied]} declined")
    assert len(await client.sessions()) == denied + 1
