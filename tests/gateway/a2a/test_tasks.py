"""Each method, through the SDK's own client, over each transport."""

import pytest
from a2a.types import a2a_pb2 as a2a
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict

from tests.gateway.a2a.calling import (
    CANCELED,
    COMPLETED,
    FAILED,
    INPUT_REQUIRED,
    SUBMITTED,
    WORKING,
    message,
    reply,
    text,
)


async def test_a_send_waits_and_get_gives_the_same_task(ada):
    task = await ada.send("hello", message_id="first/1")
    assert reply(task) == "did hello"
    assert [(m.role, text(m)) for m in task.history] == [
        (a2a.ROLE_USER, "hello"),
        (a2a.ROLE_AGENT, "did hello"),
    ]
    assert task.history[0].message_id == "first/1"
    assert await ada.get(task) == task
    assert list((await ada.get(task, history_length=1)).history) == task.history[1:]
    assert not (await ada.get(task, history_length=0)).history
    assert not (await ada.send("again", configuration={"history_length": 0})).history

    failed = await ada.send("fail")
    assert failed.status.state == FAILED and "out of stock" in text(failed.status.message)


async def test_a_context_is_one_session_and_a_repeated_message_is_one_task(ada, client, project):
    first, other = await ada.send("a", message_id="same"), await ada.send("a", message_id="same")
    assert first.context_id and first.context_id != other.context_id and first.id != other.id
    second = await ada.send("b", context_id=first.context_id, message_id="same")
    assert second.context_id == first.context_id and second.id != first.id
    assert len(await client.sessions(project=project, agent="shop")) == 2

    chosen = message("ask x", context_id="urn:my_chat/é %41")
    task = await ada.send(chosen)
    assert task.context_id == chosen.context_id
    done = await ada.send("y", to=task)
    assert await ada.send(chosen) == done
    with pytest.raises(errors.InvalidParamsError, match="contextId is over"):
        await ada.send("a", context_id="c" * 89)


async def test_parts_reach_the_worker(ada, guest):
    assert reply(await ada.send("a", "b")) == "did a\nb"
    assert reply(await ada.send({"data": {"order": 7}})) == {"got": {"order": 7}}
    files = [
        {"text": "See these."},
        {"raw": "AAE=", "filename": "a.png", "mediaType": "image/png"},
        {"url": "https://example.com/b.pdf"},
    ]
    task = await ada.send(*files)
    assert reply(task)["got"]["parts"] == MessageToDict(task.history[0])["parts"] == files

    whole = await guest("whole")
    sent = message("hello", metadata={"k": "v"})
    assert reply(await whole.send(sent)) == MessageToDict(sent)
    answer = message("more", to=await whole.send("hello", message_id="asks"))
    task = await whole.send(answer)
    assert reply(task) == MessageToDict(answer)
    assert task.history[2].message_id == answer.message_id


async def test_a_stream_has_the_task_then_its_output_in_order_and_nothing_private(ada):
    first, *events, last = [event async for event in ada.stream("make")]
    assert (first.task.status.state, last.status_update.status.state) == (SUBMITTED, COMPLETED)
    statuses = [event.status_update.status for event in events[:3]]
    assert [(s.state, text(s.message)) for s in statuses] == [
        (WORKING, said) for said in ("", "one ", "two")
    ]
    artifacts = [event.artifact_update.artifact for event in events[3:]]
    assert [MessageToDict(artifact.parts[0]) for artifact in artifacts] == [
        {"text": "some text"},
        {"raw": "iVBORw==", "filename": "a.png", "mediaType": "image/png"},
        {"url": "https://example.com/b.txt", "filename": "b.txt"},
        {"data": {"count": 42}},
        {"text": '{"id":1152921504606846977}', "mediaType": "application/json"},
        {"text": "did make"},
    ]
    assert len({artifact.artifact_id for artifact in artifacts}) == 6
    task = await ada.get(first.task)
    assert list(task.artifacts) == artifacts
    assert "private" not in str([task, events])


async def test_the_artifacts_of_a_lost_turn_do_not_count(ada):
    task = await ada.send("flaky")
    assert [text(artifact) for artifact in task.artifacts] == ["attempt 2", "did flaky"]


async def test_subscribers_get_the_same_events_and_one_may_leave(ada):
    task = await ada.send("ask a b")
    streams = [ada.subscribe(task) for _ in range(3)]
    assert [(await anext(stream)).task for stream in streams] == [task] * 3
    await streams.pop().aclose()
    await ada.send("1", to=task)
    await ada.send("2", to=task)
    one, other = [[event async for event in stream] for stream in streams]
    assert one == other
    states = [e.status_update.status.state for e in one if e.HasField("status_update")]
    assert states == [WORKING, INPUT_REQUIRED, WORKING, COMPLETED]


async def test_a_cancel_ends_one_task_and_its_context_goes_on(ada):
    running = await ada.start("hang")
    assert running.status.state in (SUBMITTED, WORKING)
    await ada.until_said(running, "hanging")
    waiting = await ada.start("b", context_id=running.context_id)
    assert (await ada.cancel(waiting)).status.state == CANCELED
    assert (await ada.get(running)).status.state == WORKING
    await ada.start("a follow-up", to=running)
    assert (await ada.cancel(running)).status.state == CANCELED
    with pytest.raises(errors.TaskNotCancelableError):
        await ada.cancel(running)
    with pytest.raises(errors.UnsupportedOperationError):
        await anext(ada.subscribe(running))
    assert reply(await ada.send("c", context_id=running.context_id)) == "did c"
    assert (await ada.cancel(await ada.send("ask x"))).status.state == CANCELED


async def test_a_message_to_a_working_task_steers_it_or_runs_next(ada):
    task = await ada.start("steerable")
    await ada.until_said(task, "listening")
    steered = await ada.send("left", to=task)
    assert (steered.id, [text(a) for a in steered.artifacts]) == (task.id, ["steered by left"])
    assert [text(m) for m in steered.history] == ["steerable", "left", "steered by left"]

    deaf = await ada.start("deaf")
    await ada.until_said(deaf, "not listening")
    missed = await ada.send("this too", to=deaf)
    assert [text(artifact) for artifact in missed.artifacts] == ["did deaf", "did this too"]
    assert [each.id for each in (await ada.list()).tasks] == [deaf.id, task.id]


async def test_list_filters_and_pages_by_the_latest_change(ada):
    early = await ada.send("ask x")
    open_ = await ada.send("ask y")
    done = [await ada.send("n", context_id="c") for _ in range(3)]
    early = await ada.send("now", to=early)
    newest_first = [early.id, *(task.id for task in reversed(done)), open_.id]

    async def ids(**filters):
        return [task.id for task in (await ada.list(**filters)).tasks]

    pages = [await ada.list(page_size=2)]
    await ada.send("one that comes between pages")
    for _ in range(2):
        pages.append(await ada.list(page_size=2, page_token=pages[-1].next_page_token))
    assert [task.id for page in pages for task in page.tasks] == newest_first
    assert (pages[0].total_size, pages[0].page_size, pages[2].next_page_token) == (5, 2, "")
    assert await ids(context_id="c") == newest_first[1:4]
    assert await ids(context_id="unused") == []
    assert await ids(status=INPUT_REQUIRED) == [open_.id]
    assert (await ids(status_timestamp_after=done[2].status.timestamp))[1:] == newest_first[:2]
    assert not pages[0].tasks[0].artifacts
    full = await ada.list(context_id="c", include_artifacts=True, history_length=1)
    assert (reply(full.tasks[0]), len(full.tasks[0].history)) == ("did n", 1)


async def test_each_mistake_has_the_error_that_the_specification_names(ada):
    ended, open_, unknown = await ada.send("a"), await ada.send("ask x"), a2a.Task(id="nothing")
    plain, context = ada.plain, {"context": ada.context}
    push = {"task_id": open_.id, "url": "https://example.com/hook"}
    config = {"task_id": open_.id, "id": "1"}
    mistakes = {
        errors.TaskNotFoundError: [
            lambda: ada.get(unknown),
            lambda: ada.cancel(unknown),
            lambda: ada.send("a", to=unknown),
            lambda: anext(ada.stream("a", to=unknown)),
            lambda: anext(ada.subscribe(unknown)),
        ],
        errors.TaskNotCancelableError: [lambda: ada.cancel(ended)],
        errors.UnsupportedOperationError: [
            lambda: ada.send("a", to=ended),
            lambda: anext(ada.stream("a", to=ended)),
            lambda: anext(ada.subscribe(ended)),
        ],
        errors.ContentTypeNotSupportedError: [
            lambda: ada.send({"raw": "AAE=", "mediaType": "application/x-unheard-of"})
        ],
        errors.InvalidParamsError: [
            lambda: ada.send("a", to=open_, context_id="another"),
            lambda: ada.send(),
            lambda: ada.send(""),
            lambda: ada.send({"filename": "empty"}),
            lambda: ada.send("a", message_id=""),
            lambda: ada.send("a" * (1 << 20) + "a"),
            lambda: ada.send("a", configuration={"history_length": -1}),
            lambda: ada.get(ended, history_length=-1),
            lambda: ada.list(page_size=0),
            lambda: ada.list(page_size=101),
            lambda: ada.list(page_token="made up"),
        ],
        errors.PushNotificationNotSupportedError: [
            lambda: ada.send("a", configuration={"task_push_notification_config": push}),
            lambda: plain.create_task_push_notification_config(
                a2a.TaskPushNotificationConfig(**push), **context
            ),
            lambda: plain.get_task_push_notification_config(
                a2a.GetTaskPushNotificationConfigRequest(**config), **context
            ),
            lambda: plain.list_task_push_notification_configs(
                a2a.ListTaskPushNotificationConfigsRequest(task_id=open_.id), **context
            ),
            lambda: plain.delete_task_push_notification_config(
                a2a.DeleteTaskPushNotificationConfigRequest(**config), **context
            ),
        ],
    }
    for error, calls in mistakes.items():
        for call in calls:
            with pytest.raises(error):
                await call()
    assert [task.id for task in (await ada.list()).tasks] == [open_.id, ended.id]
    assert await ada.get(open_) == open_


async def test_a_task_goes_with_its_session_even_if_the_context_is_used_again(ada, client):
    old = await ada.send("a", context_id="chat")
    await client.delete_session((await client.message(old.id)).to)
    new = await ada.send("b", context_id="chat")
    with pytest.raises(errors.TaskNotFoundError):
        await ada.get(old)
    assert [task.id for task in (await ada.list()).tasks] == [new.id]
