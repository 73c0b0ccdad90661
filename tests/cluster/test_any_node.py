"""Any node takes any call, and what is open follows a project when it moves."""

import asyncio
import urllib.request

import grpc
import pytest
import trustme

from tests.cluster.nodes import eventually
from turnwire import TurnwireError

pytestmark = pytest.mark.programs


async def one_project_each(nodes, client, agent=None):
    for number in range(len(nodes.all)):
        await client.create_session(f"p{number}/s", agent=agent)
    return [f"{project}/s" for (project,) in await nodes.spread(client, nodes.all)]


async def test_tokens_are_good_on_every_node_until_revoked_on_any(trio):
    a, b, c = [await trio.client(node, token=trio.all[2].token) for node in trio.all]
    names = await one_project_each(trio, a)
    tries = [client.create_token("reader", roles=["read"]) for client in (a, b, c)]
    results = await asyncio.gather(*tries, return_exceptions=True)
    assert [getattr(one, "reason", None) for one in results].count("ALREADY_EXISTS") == 2
    [secret] = [one.secret for one in results if not isinstance(one, Exception)]
    readers = [await trio.client(node, token=secret) for node in trio.all]
    for reader in readers:
        assert len(await reader.sessions()) == 3
    with pytest.raises(TurnwireError, match="role"):
        await readers[0].tell(names[1], "no")
    events = aiter(readers[1].watch(names[2]))
    await anext(events)
    await a.revoke_token("reader")
    for call in (*(reader.server_info() for reader in readers), anext(events)):
        with pytest.raises(TurnwireError, match="revoked"):
            await call
    assert [token.name for token in await b.tokens()] == ["operator"]

    async with grpc.aio.insecure_channel(trio.all[0].address) as channel:
        relay = channel.unary_stream("/turnwire.internal.NodeService/RelayWatch")
        call = relay(b"", metadata=[("authorization", f"Bearer {trio.all[0].token}")])
        assert await call.code() == grpc.StatusCode.PERMISSION_DENIED


async def test_a_global_hold_binds_every_project_and_a_dead_node_is_named(trio):
    a, b, c = [await trio.client(node) for node in trio.all]
    names = await one_project_each(trio, a, "echo")
    await trio.worker("echo", lambda turn: turn.text, trio.all[0])
    token = await a.create_token("service", roles=["send"])
    await b.hold(all=True)
    await c.create_session("new/s", agent="echo")
    service = await trio.client(trio.all[2], token=token.secret)
    requests = [await service.request(name, name) for name in (*names, "new/s")]
    assert [(await a.message(request.id)).state for request in requests] == ["held"] * 4
    preview = await c.recovery(all=True)
    assert (preview.complete, len(preview.held)) == (True, 4)
    await c.release(all=True)
    assert [(await b.wait(request)).text for request in requests] == [*names, "new/s"]

    trio.all[2].kill()
    listed = await a.sessions()
    assert not listed.complete and names[2].partition("/")[0] in str(listed.errors)
    assert not (await a.recovery(all=True)).complete
    assert not (await a.hold_status(all=True)).complete


async def test_a_worker_serves_every_node_within_its_capacity(trio):
    client = await trio.client(trio.all[1])
    projects = [name.partition("/")[0] for name in await one_project_each(trio, client)]
    names = [f"{project}/w{number}" for project in projects for number in range(8)]
    await asyncio.gather(*(client.create_session(name, agent="slow") for name in names))
    requests = [await client.request(name, "go") for name in names]
    running, peaks = set(), []

    async def work(turn):
        running.add(turn.id)
        peaks.append(len(running))
        await asyncio.sleep(0.1)
        running.remove(turn.id)

    await trio.worker("slow", work, trio.all[0], capacity=2)
    assert {(await client.wait(request)).outcome for request in requests} == {"ok"}
    assert (len(peaks), max(peaks)) == (len(names), 2)
    assert (await client.server_info()).workers == {"slow": 1}
    page = urllib.request.urlopen(f"http://{trio.all[1].metrics_address}/metrics").read().decode()
    assert 'turnwire_cluster_nodes{state="alive"} 3.0' in page
    assert "turnwire_cluster_forwarded_calls_total 0.0" not in page


async def test_a_forwarded_response_overtakes_a_flood_of_work(trio):
    flooder, client = await trio.client(trio.all[0]), await trio.client(trio.all[0])
    _, far, _ = await one_project_each(trio, client)
    first = await client.request(far, "first")
    flood = [asyncio.ensure_future(flooder.request(far, b"x" * 2000)) for _ in range(8000)]
    await flood[0]
    await client.withdraw(first.id)
    assert not flood[-1].done()
    numbers = [int(request.id.rpartition("m")[2]) for request in await asyncio.gather(*flood)]
    assert numbers == sorted(numbers)


async def test_a_turn_a_wait_a_watch_and_a_receiver_follow_a_move(trio):
    home, leaver, other = trio.all
    client = await trio.client(home)
    _, name, far = await one_project_each(trio, client, "patient")
    box = name.replace("/s", "/box")
    await client.create_session(box)
    started, go, attempts = asyncio.Event(), asyncio.Event(), []

    async def work(turn):
        if turn.session == far:
            return "far"
        attempts.append(turn.attempt)
        started.set()
        await go.wait()
        await turn.tell(box, "mail")
        return (await turn.ask(far, "and you?")).text

    await trio.worker("patient", work, home)
    events = aiter(client.watch(name))
    assert (await anext(events)).snapshot
    receiving = asyncio.ensure_future(anext(aiter(client.receive(box))))
    asking = asyncio.create_task(client.ask(name, "go"))
    await started.wait()
    assert await asyncio.to_thread(leaver.stop) == 0
    await trio.spread(client, [home, other])
    go.set()
    assert ((await asking).text, (await receiving).text, attempts) == ("far", "mail", [1])
    async for event in events:
        if event.snapshot or (event.turn and event.turn.state == "completed"):
            break
    assert trio.errors() == []


@pytest.mark.parametrize("ending", ["stop", "kill"])
async def test_every_one_of_many_waits_outlives_its_node(nodes, postgres_url, ending):
    home, leaver = await nodes.start(postgres_url, postgres_url, lease_seconds=4)
    client = await nodes.client(home)
    _, name = await one_project_each(nodes, client, "echo")
    requests = await asyncio.gather(*(client.request(name, str(n)) for n in range(500)))
    replies = asyncio.gather(*map(client.wait, requests))
    await asyncio.sleep(1)
    await asyncio.to_thread(getattr(leaver, ending))
    await nodes.worker("echo", lambda turn: turn.text, home)
    assert [reply.text for reply in await replies] == [str(n) for n in range(500)]
    assert nodes.errors() == []


async def test_nodes_call_each_other_over_mutual_tls(nodes, postgres_url, tmp_path):
    authority = trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    pems = {"ca": authority.cert_pem, "cert": issued.cert_chain_pems[0]}
    for name, pem in {**pems, "key": issued.private_key_pem}.items():
        pem.write_to_path(tmp_path / name)
    files = {f"tls_{name}": tmp_path / name for name in ("ca", "cert", "key")}
    config = "[server]\n" + "".join(f'{key} = "{path}"\n' for key, path in files.items())
    config += f'tls_client_ca = "{files["tls_ca"]}"\n'
    await nodes.start(postgres_url, postgres_url, config=config)
    client = await nodes.client(nodes.all[0], **files)
    for name in await one_project_each(nodes, client):
        await client.tell(name, b"x" * 500_000)
        assert (await client.session(name)).unread == 1


async def test_a_misspelt_project_leaves_nothing_behind(nodes, postgres, postgres_url):
    [node] = await nodes.start(postgres_url, lease_seconds=2)
    client = await nodes.client(node)
    with pytest.raises(TurnwireError, match="typo"):
        await client.tell("typo/s", "hello")
    assert (await client.server_info()).projects == []

    async def is_gone():
        return not postgres.sql("SELECT id FROM turnwire.projects WHERE name != ''", postgres_url)

    await eventually(is_gone)
