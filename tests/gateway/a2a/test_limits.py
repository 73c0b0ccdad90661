"""The limits of docs/a2a.md. Those that take long to reach are lowered."""

import re

import pytest
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict

from tests.gateway.a2a import shop
from tests.gateway.a2a.calling import INPUT_REQUIRED, TRANSPORTS, calling, reply, text
from tests.gateway.a2a.conftest import gateway_with
from tests.gateway.a2a.test_manual import PAGE
from tests.processes import ServerProcess
from turnwire.bridges.a2a import exchange, remote
from turnwire.bridges.a2a.cancels import RESUMED_REQUESTS
from turnwire.gateway.a2a import caller, listing, parts, reader, task_log

CONFIG = '[a2a.shop]\nagent = "shop"\n'


@pytest.fixture
async def ada(server, client, project, workers, tmp_path):
    token = (await client.create_token(project, projects=[project], own=True)).secret
    async with (
        gateway_with(server, tmp_path, CONFIG + 'input_modes = ["image/*"]') as gateway,
        calling(f"http://{gateway.address}/a2a/shop", token) as ada,
    ):
        yield ada


def test_the_page_states_the_limits_that_the_code_has():
    page = re.sub(r"\s+", " ", PAGE)
    for phrase in (
        f"{caller.CONTEXT_CHARS} characters",
        f"latest {task_log.HISTORY_MESSAGES} messages, within {task_log.HISTORY_BYTES >> 20} MiB",
        f"recorded artifacts | {task_log.ARTIFACT_BYTES >> 20} MiB",
        f"{parts.JSON_DEPTH} levels",
        f"latest {listing.LISTED_REQUESTS:,} requests",
        f"about {listing.PAGE_BYTES >> 20} MiB",
        f"outlasts the server | {reader.OUTAGE_SECONDS:g} seconds",
        f"latest {RESUMED_REQUESTS} requests",
        f"latest {remote.SEARCHED_TASKS:,} tasks, for {exchange.SEARCH_SECONDS:g} seconds",
        f"may have {remote.RESPONSE_BYTES >> 20} MiB",
        f"silent for {remote.SEND_SECONDS / 60:g} minutes",
    ):
        assert phrase in page


async def test_ids_answers_and_media_types_at_their_limits(ada):
    for longest in ("c" * 88, "_" * 29 + "c"):
        assert (await ada.send("a", context_id=longest)).context_id == longest
        with pytest.raises(errors.InvalidParamsError, match="contextId"):
            await ada.send("a", context_id=longest + "c")

    task = await ada.send("ask x", message_id="m" * 1000)
    assert task.history[0].message_id == task.id
    with pytest.raises(errors.InvalidParamsError, match="text_chars"):
        await ada.send("a" * 16385, to=task)
    assert reply(await ada.send("a" * 16384, to=task)) == "a" * 16384

    assert reply(await ada.send({"raw": "AAE=", "mediaType": "IMAGE/png; q=1"}))["got"]
    with pytest.raises(errors.ContentTypeNotSupportedError, match="takes image"):
        await ada.send({"raw": "AAE=", "mediaType": "application/pdf"})


async def test_deep_json_goes_out_as_text(ada):
    value = "core"
    for _ in range(parts.JSON_DEPTH - 1):
        value = [value]
    assert reply(await ada.send({"data": value})) == {"got": value}
    assert reply(await ada.send({"data": [value]})).startswith('{"got":[[[')


async def test_history_keeps_the_latest_messages(ada, monkeypatch):
    task = await ada.send("x" * 5000, to=await ada.send("ask a b"))
    task = await ada.send("last", to=await ada.get(task))
    monkeypatch.setattr(task_log, "HISTORY_MESSAGES", 3)
    history = (await ada.get(task, history_length=100)).history
    assert [text(each)[-8:] for each in history] == ["b?", "last", "and last"]
    monkeypatch.setattr(task_log, "HISTORY_BYTES", 1000)
    assert list((await ada.get(task)).history) == history[-1:]


async def test_artifacts_beyond_the_limit_are_named_and_say_so(ada, monkeypatch):
    monkeypatch.setattr(task_log, "ARTIFACT_BYTES", 40)
    note, *rest, last = (await ada.send("make")).artifacts
    assert (text(note), text(last)) == ("some text", "did make")
    assert [each.name for each in rest] == ["a.png", "b.txt", "facts", "exact"]
    assert all("too large" in text(each) for each in rest)


async def test_a_list_is_bounded_in_bytes_and_in_what_it_scans(ada, server, project, monkeypatch):
    ids = [(await ada.send("a")).id for _ in range(3)][::-1]
    monkeypatch.setattr(listing, "PAGE_BYTES", 50)
    pages = [await ada.list()]
    for _ in range(2):
        pages.append(await ada.list(page_token=pages[-1].next_page_token))
    assert [[task.id for task in page.tasks] for page in pages] == [[id] for id in ids]
    assert pages[-1].next_page_token == ""

    async with server.client(token=ada.token, project=project) as same_token:
        await same_token.create_session("mine")
        await same_token.request("mine", "no task")
    monkeypatch.setattr(listing, "LISTED_REQUESTS", 3)
    assert (await ada.list()).total_size == 2


@pytest.mark.programs
async def test_with_no_auth_no_token_is_needed_and_a_stream_ends_after_an_outage(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(reader, "OUTAGE_SECONDS", 0)
    with ServerProcess(tmp_path / "server", flags=["--no-auth"]) as server:
        worker = server.worker("shop")
        worker.on_turn(shop.serve)
        async with gateway_with(server, tmp_path, CONFIG) as gateway:
            url = f"http://{gateway.address}/a2a/shop"
            async with worker:
                for transport in TRANSPORTS:
                    async with calling(url, "", transport) as anyone:
                        task = await anyone.send("choose")
                        assert task.status.state == INPUT_REQUIRED
                        assert reply(await anyone.send("L", to=task)) == "L"
            async with calling(url, "") as anyone:
                events = anyone.subscribe(await anyone.start("with no worker"))
                assert MessageToDict(await anext(events))["task"]
                server.kill()
                with pytest.raises(errors.InternalError, match="out of reach: read the task"):
                    await anext(events)
