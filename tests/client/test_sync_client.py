import inspect
import queue
from concurrent.futures import ThreadPoolExecutor

import pytest

from turnwire import Client, Delivery, SyncClient, SyncDelivery, TurnwireError


def methods(cls):
    return {
        name: inspect.signature(method).parameters
        for name, method in inspect.getmembers(cls, inspect.isfunction)
        if name[0] != "_" or (name == "__init__" and cls in (Client, SyncClient))
    }


@pytest.mark.parametrize(("blocking", "original"), [(SyncClient, Client), (SyncDelivery, Delivery)])
def test_it_mirrors_the_async_api(blocking, original):
    assert methods(blocking) == methods(original)
    assert not any(inspect.iscoroutinefunction(getattr(blocking, m)) for m in methods(blocking))


@pytest.fixture
def client(turnwire_server):
    with SyncClient() as client:
        client.create_session("box")
        yield client


def test_threads_share_one_client(client):
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda n: client.ask("box", str(n)).text, range(8))
        with client.receive("box") as feed:
            for _ in range(8):
                message = next(feed)
                message.reply(message.text * 2)
        assert list(replies) == [str(n) * 2 for n in range(8)]


def test_a_message_can_be_settled_after_a_break(client):
    for body in "ab":
        client.tell("box", body)
    for body in "ab":
        for message in client.receive("box"):  # noqa: B007
            break
        message.ack()
        assert (message.text, message.attempts) == (body, 1)


def test_refusals_and_timeouts_are_raised(client):
    with pytest.raises(TurnwireError, match="SESSION_NOT_FOUND") as refusal:
        client.session("bxo")
    assert "box" in refusal.value.metadata["suggestions"]
    with pytest.raises(TimeoutError):
        client.ask("box", "x", timeout=0.05)


def test_a_callback_may_use_the_client(client):
    names = queue.SimpleQueue()
    client.tail("box", lambda event: names.put(client.session("box").name))
    assert names.get(timeout=60) == "default/box"


def test_closing_ends_a_feed_on_another_thread(client):
    events = client.watch()
    assert next(events).snapshot
    with ThreadPoolExecutor(1) as pool:
        rest = pool.submit(list, events)
        client.close()
        assert rest.result() == []
    with pytest.raises(TurnwireError, match="CLOSED"):
        client.sessions()


async def test_it_works_beside_a_running_loop(client):
    async with Client() as other:
        await other.tell("box", "async")
    assert [message.text for message in client.peek("box")] == ["async"]
