import pytest
from a2a.types import a2a_pb2 as a2a
from a2a.utils import errors

from tests.gateway.a2a.calling import reply


async def refusals(caller, task):
    found = []
    for call in (
        lambda: caller.get(task),
        lambda: caller.cancel(task),
        lambda: caller.send("mine now", to=task),
        lambda: caller.send("mine now", to=task, context_id="wrong"),
        lambda: caller.send({"data": {"approve": True}}, to=task),
        lambda: anext(caller.stream("mine now", to=task)),
        lambda: anext(caller.subscribe(task)),
    ):
        with pytest.raises(errors.TaskNotFoundError) as refusal:
            await call()
        found.append(repr(refusal.value))
    return found


async def test_a_second_caller_learns_nothing_of_the_first(guest, client, project):
    ada = await guest(name=f"ada-{project}")
    open_, ended = await ada.send("ask secret", context_id="chat"), await ada.send("secret")
    strangers = [
        await guest(roles=["read", "send", "approve"]),
        await guest(own=False),
        await guest("whole", token=ada.token),
    ]
    for stranger in strangers:
        unknown = await refusals(stranger, a2a.Task(id="nothing"))
        assert await refusals(stranger, open_) == await refusals(stranger, ended) == unknown
        assert await stranger.list() == await stranger.list(context_id="chat")
        assert (await stranger.list()).total_size == 0
    # In Ada's session, this would wait behind her question.
    assert reply(await strangers[0].send("hello", context_id="chat")) == "did hello"
    assert await ada.get(open_) == open_
    assert (await ada.list(context_id="chat")).total_size == 1

    await client.revoke_token(f"ada-{project}")
    heir = await guest(name=f"ada-{project}")
    assert await refusals(heir, open_) == unknown
    assert (await heir.list()).total_size == 0


async def test_the_gateways_other_routes_hide_a_task_too(guest, exposing, client):
    ada, bob = await guest(), await guest()
    task = await ada.send("secret")
    session = (await client.message(task.id)).to
    for caller, status in ((ada, 200), (bob, 404)):
        async with exposing.http(caller.token) as http:
            responses = [
                await http.get(f"/v1/messages/{task.id}/stream"),
                await http.post("/turnwire.v1.MailService/GetMessage", json={"messageId": task.id}),
                await http.post(
                    "/turnwire.v1.HistoryService/GetTranscript", json={"session": session}
                ),
            ]
        assert [response.status_code for response in responses] == [status] * 3


async def test_a_call_needs_a_token_with_the_roles(guest, client, project):
    for token in ("", "made-up"):
        with pytest.raises(errors.A2AError, match=r"401|UNAUTHENTICATED"):
            await (await guest(token=token)).send("hello")
    for role in ("read", "send"):
        with pytest.raises(errors.A2AError, match=r"403|PERMISSION_DENIED"):
            await (await guest(roles=[role])).send("hello")
    assert await client.requests(project=project) == []
