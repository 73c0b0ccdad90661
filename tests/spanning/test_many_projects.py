"""Calls over all projects give every project's share once."""

import asyncio

from turnwire_api import v1 as pb
from turnwire_services.links import prober
from turnwire_services.rpc.spanning import recovery

PROJECTS = [f"p{number:03}" for number in range(100)]


async def held_everywhere(serve):
    node, client = await serve()
    await asyncio.gather(*(client.create_session(f"{p}/bot", agent="bot") for p in PROJECTS))
    asked = await asyncio.gather(*(client.request(f"{p}/bot", "go") for p in PROJECTS))
    await client.hold(all=True)
    return node, client, asked


async def test_a_preview_looks_at_each_entry_once(serve, monkeypatch):
    _, client, _ = await held_everywhere(serve)
    looks, identity = [], recovery._identity
    monkeypatch.setattr(recovery, "_identity", lambda one: looks.append(one) or identity(one))
    preview = await client.recovery(all=True)
    assert preview.complete and len(preview.holds) == 1
    assert [item.session for item in preview.held] == [f"{p}/bot" for p in PROJECTS]
    assert sum(isinstance(one, pb.Item) for one in looks) <= 2 * len(PROJECTS)


async def test_a_discard_reaches_the_projects_of_its_items_or_all(serve):
    _, client, asked = await held_everywhere(serve)
    assert (await client.discard(all=True, items=[one.id for one in asked[:40]])).count == 40
    assert len((await client.hold_status(all=True)).items) == 60
    assert (await client.discard(all=True)).count == 60


async def test_a_release_names_each_remaining_hold_once(serve):
    _, client, _ = await held_everywhere(serve)
    await asyncio.gather(*(client.hold(project=project) for project in PROJECTS))
    assert [hold.scope.project for hold in (await client.release(all=True)).remaining] == PROJECTS


async def test_the_history_of_holds_is_in_order_across_projects(serve):
    _, client, _ = await held_everywhere(serve)
    for project in reversed(PROJECTS[:5]):
        await client.hold(project=project)
    history = (await client.hold_status(all=True)).history
    assert [record.scope.project for record in history] == [None, *reversed(PROJECTS[:5])]
    assert await client.progress() == await client.progress("p000") == []


async def test_a_burst_of_global_changes_shares_its_rounds_of_the_projects(serve):
    node, client, _ = await held_everywhere(serve)
    submitted = serve.record_calls(node)
    await asyncio.gather(*(client.hold(all=True, reason=str(n)) for n in range(50)))
    assert len(PROJECTS) <= submitted.count("Touch") <= 25 * len(PROJECTS)
    taken_on = {p.apply(lambda c: c.supervisor.globals.version) for p in projects_of(node)}
    assert taken_on == {node.router.engine.globals.version}


async def test_a_change_that_other_nodes_may_lack_is_not_covered_by_a_round(serve, monkeypatch):
    node, client, _ = await held_everywhere(serve)
    update, stored, spreading = node.update_globals, asyncio.Event(), asyncio.Event()

    async def spreading_slowly(change):
        changed = await update(change)
        if changed.hold.reason == "first":
            await stored.wait()
        else:
            stored.set()
            await spreading.wait()
        return changed

    monkeypatch.setattr(node, "update_globals", spreading_slowly)
    first = asyncio.create_task(client.hold(all=True, reason="first"))
    while node.router.engine.globals.hold.reason != "first":
        await asyncio.sleep(0.01)
    second = asyncio.create_task(client.hold(all=True, reason="second"))
    await first
    submitted = serve.record_calls(node)
    spreading.set()
    await second
    assert submitted.count("Touch") == len(PROJECTS)


async def test_a_burst_over_all_projects_queues_few_shares_at_a_time(serve, monkeypatch):
    monkeypatch.setattr(prober, "INTERVAL_SECONDS", 3600)  # It queues a call for each new project.
    node, client, _ = await held_everywhere(serve)
    intake, depths = node.router.engine.intake, []
    add = intake.add
    monkeypatch.setattr(intake, "add", lambda call: add(call) or depths.append(len(intake)))
    await asyncio.gather(*(client.progress() for _ in range(50)))
    assert len(depths) >= 50 * len(PROJECTS) and max(depths) <= 32


async def test_a_new_token_reads_none_of_the_others(serve, monkeypatch):
    node, client = await serve()
    monkeypatch.setattr(node.records, "read_all", None)
    await client.create_token("first", roles=["read"])
    await client.create_token("second", roles=["read"])
    await client.revoke_token("first")
    assert {token.name for token in await client.tokens()} == {"operator", "second"}


async def test_those_who_wait_for_a_scrub_do_not_queue_ahead_of_a_batch(serve, monkeypatch):
    node, _client = await serve()
    engine, steps = node.router.engine, []

    async def scrub():
        steps.append(None)
        await asyncio.sleep(0)

    monkeypatch.setattr(engine.store, "scrub", scrub)
    monkeypatch.setattr(engine.store, "scrubbed", lambda: lambda: len(steps) >= 5)
    await asyncio.gather(*(engine.scrubbing.finish(lambda: False) for _ in range(100)))
    assert len(steps) == 5


async def test_a_child_does_not_overtake_a_parent_that_waits_for_the_list(serve, monkeypatch):
    async def slowly():
        await listings.put(listed := asyncio.Event())
        await listed.wait()
        return []

    (node, client), listings = await serve(), asyncio.Queue()
    await client.server_info()
    await client.create_session("bot")
    monkeypatch.setattr(node.router.engine.store, "name", "postgresql")
    monkeypatch.setattr(node.router, "all_projects", slowly)
    first, parent = (asyncio.create_task(client.create_session(f"new/{n}")) for n in "ab")
    (await listings.get()).set()
    await first
    child = asyncio.create_task(client.create_session("new/c", parent="new/b"))
    await asyncio.sleep(0.2)
    while not listings.empty():
        listings.get_nowait().set()
    assert (await child).parent == (await parent).name and not node.counting


def projects_of(node):
    return node.router.engine.projects.values()
