"""What a client and a turn can both do: send, wait and cancel."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from turnwire._bodies import Body, as_received, encode_body
from turnwire._composer import Composer, add_create, add_timing
from turnwire._enums import ModeWord
from turnwire._errors import invalid
from turnwire._message import Message, id_of
from turnwire._paging import next_page_size
from turnwire._records import Confirmation, Question
from turnwire._requests import build
from turnwire._times import Instant, Seconds, to_duration, to_seconds
from turnwire._tracing import current_trace
from turnwire._waiting import wait_for_replies
from turnwire_api import v1 as pb


def names(field: str, values: Iterable[str]) -> list[str]:
    """A bare string would pass for a list of its letters."""
    if isinstance(values, str):
        raise TypeError(f"{field} is a list of strings, not a string")
    return list(values)


def permission_set(permissions: Iterable[str] | None) -> pb.Permissions | None:
    return (
        None
        if permissions is None
        else build(pb.Permissions, names=names("permissions", permissions))
    )


class Sender(Composer):
    async def tell(
        self,
        to: str,
        body: Body,
        *,
        sender: str | None = None,
        task: str | None = None,
        supersede: str | None = None,
        deliver_at: Instant | None = None,
        ttl: Seconds | None = None,
        request_id: str | None = None,
        key: str | None = None,
        create: str | None = None,
    ) -> Message:
        """Sends informational mail, which starts no turn. Returns once it is durable."""
        is_plain = (
            not (task or supersede or request_id or key) and deliver_at is None and ttl is None
        )
        if is_plain and create is None and (receipt := self._gather(to, body, sender or "")):
            return await receipt
        frame, call = self._wire.work.blank()
        self._compose(
            call.send, pb.KIND_INFORMATIONAL, to, body, sender, task, request_id, key, supersede
        )
        add_timing(call.send, deliver_at, ttl)
        if create is not None:
            add_create(call.send, create)
        kept = as_received(body, call.send.body)
        return Message((await self._wire.work.start(frame)).send.message, kept)

    async def finish(
        self,
        to: str,
        body: Body,
        *,
        task: str,
        sender: str | None = None,
        deliver_at: Instant | None = None,
        ttl: Seconds | None = None,
        request_id: str | None = None,
        key: str | None = None,
    ) -> Message:
        """Sends a terminal that closes `task`. It starts no turn, and ends none."""
        frame, call = self._wire.work.blank()
        self._compose(call.send, pb.KIND_TERMINAL, to, body, sender, task, request_id, key)
        add_timing(call.send, deliver_at, ttl)
        kept = as_received(body, call.send.body)
        return Message((await self._wire.work.start(frame)).send.message, kept)

    async def request(
        self,
        to: str,
        body: Body,
        *,
        sender: str | None = None,
        task: str | None = None,
        mode: ModeWord = "queue",
        deadline: Seconds | None = None,
        deliver_at: Instant | None = None,
        ttl: Seconds | None = None,
        wake: bool | None = None,
        request_id: str | None = None,
        key: str | None = None,
        create: str | None = None,
    ) -> Message:
        """Sends a request and returns at once.

        With `wake`, a turn's default, the reply starts a turn of its sender unless a wait takes it.
        `create` names an agent: if there is no session `to`, it is created with the request.
        """
        frame, call = self._wire.work.blank()
        self._compose(call.send, pb.KIND_REPLY_REQUIRED, to, body, sender, task, request_id, key)
        add_timing(call.send, deliver_at, ttl, deadline, mode)
        if create is not None:
            add_create(call.send, create)
        call.send.wake = bool(self._turn_token) if wake is None else wake
        kept = as_received(body, call.send.body)
        return Message((await self._wire.work.start(frame)).send.message, kept)

    async def ask(
        self,
        to: str,
        body: Body,
        *,
        sender: str | None = None,
        task: str | None = None,
        mode: ModeWord = "queue",
        deadline: Seconds | None = None,
        deliver_at: Instant | None = None,
        ttl: Seconds | None = None,
        timeout: Seconds | None = None,
        request_id: str | None = None,
        key: str | None = None,
        create: str | None = None,
    ) -> Message:
        """Sends a request and returns its reply, whatever the outcome.

        `timeout` raises `TimeoutError` and leaves the request open; `deadline` ends the request.
        """
        frame, call = self._wire.work.blank()
        request = call.ask.request
        self._compose(request, pb.KIND_REPLY_REQUIRED, to, body, sender, task, request_id, key)
        add_timing(request, deliver_at, ttl, deadline, mode)
        if create is not None:
            add_create(request, create)
        async with time_limit(timeout):
            return Message((await self._wire.work.wait_for(frame)).ask.reply)

    async def wait(
        self, message_id: str | Message | Confirmation | Question, *, timeout: Seconds | None = None
    ) -> Message:
        """A request's reply, whatever the outcome. A timeout changes nothing."""
        return (await self.wait_for([message_id], timeout=timeout))[0]

    async def wait_for(
        self,
        ids: Iterable[str | Message | Confirmation | Question],
        *,
        count: int | None = None,
        timeout: Seconds | None = None,
    ) -> list[Message]:
        """The replies so far, in the order of `ids`, once `count` (or all) have come.

        A client may give requests and confirmations of any projects.
        """
        wanted = some_of(ids, count)
        async with time_limit(timeout):
            return await wait_for_replies(self._wire, self._turn_token, **wanted)

    async def withdraw(self, id: str | Message) -> Message:
        """Takes back mail that is still waiting. A request ends `cancelled`."""
        request = build(pb.WithdrawRequest, message_id=id_of(id), turn_token=self._turn_token)
        return Message((await self._wire.response.call(withdraw=request)).withdraw.message)

    async def cancel_request(
        self, id: str | Message, *, tree: bool = False, reason: str | None = None
    ) -> Message:
        """Ends one request, waiting or started, and with `tree` what was delegated for it.

        It returns the request, whose `outcome` is `cancelled` unless it had already ended.
        """
        request = build(
            pb.CancelRequestRequest,
            message_id=id_of(id),
            tree=tree,
            reason=reason,
            turn_token=self._turn_token,
        )
        result = await self._wire.response.call(cancel_request=request)
        return Message(result.cancel_request.message)

    async def cancel(
        self,
        session: str,
        *,
        turn: str | None = None,
        tree: bool = False,
        reason: str | None = None,
    ) -> list[str]:
        """Stops a session's work, one turn's, or a tree's. Returns the ids of ended requests."""
        request = build(
            pb.CancelRequest,
            session=self._qualify(session),
            turn_id=turn,
            tree=tree,
            reason=reason,
            turn_token=self._turn_token,
            request_id=self._wire.new_id(),
        )
        return list((await self._wire.response.call(cancel=request)).cancel.message_ids)

    async def delegate(
        self,
        agent: str,
        body: Body,
        *,
        name: str | None = None,
        model: str | None = None,
        permissions: Iterable[str] | None = None,
        worktree: str | None = None,
        deadline: Seconds | None = None,
        key: str | None = None,
    ) -> Message:
        """Sends a request to a child, new unless `name` exists. For a turn, or a turn's token."""
        trace_parent, trace_state = current_trace()
        request = build(
            pb.DelegateRequest,
            turn_token=self._turn_token,
            agent=agent,
            body=encode_body(body),
            name=name,
            model=model,
            permissions=permission_set(permissions),
            worktree=worktree,
            deadline=to_duration("deadline", deadline),
            key=key,
            request_id=None if key else self._wire.new_id(),
            trace_parent=trace_parent,
            trace_state=trace_state,
        )
        kept = as_received(body, request.body)
        return Message((await self._wire.work.call(delegate=request)).delegate.message, kept)

    async def inbox(self, *, limit: int | None = None) -> list[Message]:
        """Takes unread mail, which is consumed when the turn commits. For a turn, or its token."""
        messages: list[Message] = []
        while size := next_page_size(limit, len(messages)):
            request = build(
                pb.OpenInboxRequest,
                turn_token=self._turn_token,
                request_id=self._wire.new_id(),
                page_size=size,
            )
            page = (await self._wire.response.call(open_inbox=request)).open_inbox
            messages.extend(map(Message, page.messages))
            if not (page.unread and page.messages):
                break
        return messages


def time_limit(timeout: Seconds | None) -> AbstractAsyncContextManager[object]:
    return nullcontext() if timeout is None else asyncio.timeout(to_seconds("timeout", timeout))


def some_of(
    ids: Iterable[str | Message | Confirmation | Question], count: int | None
) -> dict[str, Any]:
    if isinstance(ids, str):
        raise TypeError("ids is a list of ids or messages, not a string")
    if count is not None and count < 1:
        raise invalid("count", "count must be at least 1")
    return {"message_ids": [id_of(id) for id in ids], "count": count}
