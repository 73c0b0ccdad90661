"""ListTasks. The server lists requests by arrival, and A2A wants them by their last change."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from a2a.types import a2a_pb2 as a2a
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.errors import InvalidParamsError, TaskNotFoundError
from a2a.utils.task import (
    ListTasksCursor,
    decode_list_tasks_cursor,
    encode_list_tasks_cursor,
    validate_page_size,
)

from turnwire.gateway.a2a.caller import Caller, Thread
from turnwire.gateway.a2a.reader import TaskReader
from turnwire.gateway.a2a.task_log import TaskLog, ended_state
from turnwire.gateway.refusals import Refused
from turnwire_api import v1 as pb

LISTED_REQUESTS = 10_000
PAGE_BYTES = 2 << 20
_READS_AT_ONCE = 8
_REPLIES_AT_ONCE = 200


class _Row(NamedTuple):
    changed_at: int
    id: str
    state: a2a.TaskState


async def list_tasks(caller: Caller, params: a2a.ListTasksRequest) -> a2a.ListTasksResponse:
    size = params.page_size if params.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
    validate_page_size(size)
    cursor = decode_list_tasks_cursor(params.page_token) if params.page_token else None
    if params.page_token and cursor is None:
        raise InvalidParamsError("pageToken is not one that ListTasks gave")
    session = params.context_id and caller.session_of(params.context_id)
    after = params.status_timestamp_after
    since = after.seconds * 10**9 + after.nanos  # ToNanoseconds raises beyond the year 9999.
    rows = [
        row
        for row in await _rows(caller, await _requests(caller, session))
        if params.status in (a2a.TASK_STATE_UNSPECIFIED, row.state) and row.changed_at >= since
    ]
    response = a2a.ListTasksResponse(page_size=size, total_size=len(rows))
    if cursor:
        rows = [row for row in rows if row[:2] < (cursor.timestamp_ns or 0, cursor.task_id)]
    rows.sort(reverse=True)

    history = params.history_length if params.HasField("history_length") else None
    taken = 0
    while taken < min(size, len(rows)) and response.ByteSize() < PAGE_BYTES:
        some = rows[taken : min(size, taken + _READS_AT_ONCE)]
        for log in await _logs(caller, [row.id for row in some]):
            if response.ByteSize() < PAGE_BYTES:
                taken += 1
                if log and params.status in (a2a.TASK_STATE_UNSPECIFIED, log.status.state):
                    response.tasks.append(log.task(history, artifacts=params.include_artifacts))
    response.tasks.sort(key=lambda task: task.status.timestamp.ToNanoseconds(), reverse=True)
    if taken < len(rows):
        last = rows[taken - 1]
        response.next_page_token = encode_list_tasks_cursor(
            ListTasksCursor(last.changed_at, last.id)
        )
    return response


async def _requests(caller: Caller, session: str) -> list[pb.Message]:
    request = pb.ListRequestsRequest(
        project=caller.project,
        session=session,
        sender=caller.sender,
        newest_first=True,
        page_size=1000,
    )
    found: list[pb.Message] = []
    left = LISTED_REQUESTS
    while left > 0:
        try:
            page = await caller.call(request, pb.ListRequestsResponse)
        except Refused as refusal:
            if refusal.reason == "SESSION_NOT_FOUND":
                return []
            raise
        for message in page.requests[:left]:
            if caller.sent(message) and not message.erased:
                message.ClearField("body")
                found.append(pb.Message.FromString(message.SerializeToString()))  # Frees the page.
        if not page.next_page_token:
            break
        request.page_token = page.next_page_token
        left -= len(page.requests)
    return found


async def _rows(caller: Caller, requests: Sequence[pb.Message]) -> list[_Row]:
    """Only a task that is under way, or was followed up, needs its transcript read."""
    follows = {each.id: thread.follows for each in requests if (thread := Thread.of(each))}
    followed_up = set(follows.values())
    rows, ended, unclear = [], [], []
    for request in (request for request in requests if not follows[request.id]):
        if request.id in followed_up or (request.attempts and not request.outcome):
            unclear.append(request.id)
        elif request.outcome:
            ended.append(request.id)
        else:
            at = request.enqueued_at.ToNanoseconds()
            rows.append(_Row(at, request.id, a2a.TASK_STATE_SUBMITTED))
    for start in range(0, len(ended), _REPLIES_AT_ONCE):
        wait = pb.WaitRequest(message_ids=ended[start : start + _REPLIES_AT_ONCE])
        for reply in (await caller.call(wait, pb.WaitResponse)).replies:
            at = reply.enqueued_at.ToNanoseconds()
            rows.append(_Row(at, reply.in_reply_to, ended_state(reply.outcome)))
    unclear += set(ended) - {row.id for row in rows}  # Their replies did not fit.
    for start in range(0, len(unclear), _READS_AT_ONCE):
        for log in filter(None, await _logs(caller, unclear[start : start + _READS_AT_ONCE])):
            rows.append(_Row(log.status.timestamp.ToNanoseconds(), log.id, log.status.state))
    return rows


async def _logs(caller: Caller, ids: Sequence[str]) -> list[TaskLog | None]:
    async def read(id: str) -> TaskLog | None:
        try:
            return (await TaskReader.read(caller, id)).log
        except TaskNotFoundError:
            return None  # It has been deleted since it was listed.

    return await asyncio.gather(*map(read, ids))
