"""Waits for replies. The server takes the ids of one project in a call, so this joins several."""

import asyncio
from collections.abc import Iterable

from turnwire._errors import TurnwireError, invalid
from turnwire._message import Message, by_project
from turnwire._requests import build
from turnwire._wire.wire import Wire
from turnwire_api import v1 as pb


async def whole(wire: Wire, messages: Iterable[pb.Message], cut: Iterable[str]) -> list[Message]:
    """The messages, with the bodies that did not fit in their response."""
    fetched = {id: await _read(wire, id) for id in cut}
    return [Message(fetched.get(message.id, message)) for message in messages]


async def wait_for_replies(
    wire: Wire, turn_token: str, message_ids: list[str], count: int | None
) -> list[Message]:
    """The replies so far, in the order of `message_ids`, once `count` (or all) have come."""

    async def wait(ids: list[str], count: int | None) -> list[Message]:
        request = build(pb.WaitRequest, message_ids=ids, count=count, turn_token=turn_token)
        response = (await wire.response.wait(wait=request)).wait
        return await whole(wire, response.replies, response.truncated_ids)

    ids = list(dict.fromkeys(message_ids))
    projects = by_project(ids)
    if len(projects) <= 1:
        return await wait(message_ids, count)
    needed = count or len(ids)
    if needed > len(ids):
        raise invalid("count", f"count is more than the {len(ids)} requests that were given")

    replies: dict[str | None, Message] = {}
    waits: dict[str, asyncio.Task[list[Message]]] = {}
    try:
        while len(replies) < needed:
            for project, own in projects.items():
                if project not in waits and (left := [id for id in own if id not in replies]):
                    # The project must give this many, even if every other request ends.
                    share = max(1, len(left) - (len(ids) - needed))
                    waits[project] = asyncio.create_task(wait(left, share))
            await asyncio.wait(waits.values(), return_when=asyncio.FIRST_COMPLETED)
            for project in [project for project, task in waits.items() if task.done()]:
                replies.update((each.in_reply_to, each) for each in waits.pop(project).result())
    finally:
        for task in waits.values():
            task.cancel()
        await asyncio.gather(*waits.values(), return_exceptions=True)

    # A project that has not answered yet may only have been slower, and have replies too.
    for own in projects.values():
        if replies.keys().isdisjoint(own) and await _has_any_ended(wire, own):
            replies.update((each.in_reply_to, each) for each in await wait(own, 1))
    return [replies[id] for id in ids if id in replies]


async def _has_any_ended(wire: Wire, ids: list[str]) -> bool:
    try:
        requests = await asyncio.gather(*(_read(wire, id) for id in ids))
    except TurnwireError as error:
        if error.reason != "PERMISSION_DENIED":  # A token may wait without reading.
            raise
        return False
    return any(request.outcome for request in requests)


async def _read(wire: Wire, id: str) -> pb.Message:
    request = build(pb.GetMessageRequest, message_id=id)
    return (await wire.unary(request, pb.GetMessageResponse, patient=True)).message
