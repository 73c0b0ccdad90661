import pytest

from tests.client.rollout import expect_a_clean_rollout

pytestmark = pytest.mark.programs


async def test_drains_repeat_no_turn_of_any_node(trio):
    client, projects = await trio.client(*trio.all), ["a", "b", "c"]
    for project in projects:
        await client.create_session(f"{project}/box")
    await trio.spread(client, trio.all)
    await expect_a_clean_rollout(client, lambda: trio.all[0].worker("agent"), projects)
