"""Steps, questions and drains where the worker and the projects are on different nodes."""

import asyncio

import pytest

from tests.cluster.nodes import eventually
from tests.cluster.test_any_node import one_project_each

pytestmark = pytest.mark.programs


async def test_a_drain_hands_turns_to_a_worker_at_another_node(nodes, postgres_url):
    first, second = await nodes.start(postgres_url, postgres_url, lease_seconds=20)
    client = await nodes.client(first)
    names, charged = await one_project_each(nodes, client, "agent"), []

    async def handle(turn):
        await turn.step("charge", charged.append, turn.session)
        response = await turn.question("Which?", key="which")
        return f"{response.text} at attempt {turn.attempt}"

    old = await nodes.worker("agent", handle, first, drain_seconds=0.2)
    requests = [await client.request(name, "go") for name in names]

    async def all_asked():
        return len(asked := await client.questions()) == len(names) and asked

    questions = await eventually(all_asked)
    await old.drain()
    await nodes.worker("agent", handle, second)
    for question in questions:
        await client.respond(question.id, text="that")
    replies = await asyncio.gather(*(client.wait(one, timeout=60) for one in requests))
    assert [reply.text for reply in replies] == ["that at attempt 1"] * len(names)
    assert sorted(charged) == sorted(names)
    assert [(await client.session(name)).turns_started for name in names] == [2, 2]
    assert (await client.turn(questions[0].turn_id)).handed_back
    assert nodes.errors() == []
