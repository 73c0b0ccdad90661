"""A2A's methods, for one exposed agent. The SDK's three transports all call these."""

import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import NoReturn

from a2a.server.context import ServerCallContext
from a2a.server.events.event_queue import Event
from a2a.server.request_handlers.request_handler import RequestHandler
from a2a.types import a2a_pb2 as a2a
from a2a.utils import errors
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import validate_history_length
from google.protobuf.message import Message as Proto

from turnwire.gateway.a2a.caller import Caller, Exposed
from turnwire.gateway.a2a.listing import list_tasks
from turnwire.gateway.a2a.reader import TaskReader
from turnwire.gateway.a2a.sending import AwaitsApproval, send
from turnwire.gateway.refusals import Refused
from turnwire_api import v1 as pb

_log = logging.getLogger(__name__)

VERSION = "1.0"


@dataclass(slots=True, repr=False)
class Call:
    """What a transport and the handler tell each other, as the context's `state["call"]`."""

    authorization: str
    version: str
    caller: Caller | None = None
    has_unknown_status: bool = False
    """The SDK drops a name that it does not know, and a misspelt filter would then list all."""
    refusal: Refused | None = None
    """One for which A2A has no error. The transport gives it its own status."""


class Handler(RequestHandler):
    def __init__(self, exposed: Exposed) -> None:
        self._exposed = exposed

    async def on_message_send(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> a2a.Task:
        async with self._serving(params, context) as caller:
            history, at_once = _history(params), params.configuration.return_immediately
            try:
                reader = await send(caller, params.message)
            except AwaitsApproval as waiting:
                if not (at_once or waiting.log.is_at_rest):
                    raise
                return _with_note(waiting, history)
            if not at_once:
                async for _ in _until_at_rest(reader):
                    pass
            return reader.log.task(history)

    async def on_message_send_stream(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async with self._serving(params, context) as caller:
            history = _history(params)
            try:
                reader = await send(caller, params.message)
            except AwaitsApproval as waiting:
                if not waiting.log.is_at_rest:
                    raise
                yield _with_note(waiting, history)
                return
            yield reader.log.task(history)
            async with aclosing(_until_at_rest(reader)) as events:
                async for event in events:
                    yield event

    async def on_subscribe_to_task(
        self, params: a2a.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        async with self._serving(params, context) as caller:
            reader = await TaskReader.read(caller, params.id)
            if reader.log.has_ended:
                raise errors.UnsupportedOperationError("the task has ended: read it with GetTask")
            yield reader.log.task()
            async with aclosing(reader.changes()) as changes:
                async for updates in changes:
                    for update in updates:
                        yield update

    async def on_get_task(self, params: a2a.GetTaskRequest, context: ServerCallContext) -> a2a.Task:
        async with self._serving(params, context) as caller:
            validate_history_length(params)
            history = params.history_length if params.HasField("history_length") else None
            return (await TaskReader.read(caller, params.id)).log.task(history)

    async def on_list_tasks(
        self, params: a2a.ListTasksRequest, context: ServerCallContext
    ) -> a2a.ListTasksResponse:
        async with self._serving(params, context) as caller:
            validate_history_length(params)
            is_known = params.status in a2a.TaskState.values()
            if context.state["call"].has_unknown_status or not is_known:
                raise errors.InvalidParamsError("status is not a state, such as TASK_STATE_WORKING")
            return await list_tasks(caller, params)

    async def on_cancel_task(
        self, params: a2a.CancelTaskRequest, context: ServerCallContext
    ) -> a2a.Task:
        async with self._serving(params, context) as caller:
            reader = await TaskReader.read(caller, params.id)
            had_ended = reader.log.has_ended
            while not reader.log.has_ended:
                # The latest first, so that no follow-up starts when the turn before it stops.
                for id in reversed(reader.log.open_requests):
                    cancel = pb.CancelRequestRequest(
                        message_id=id, reason="its caller cancelled it", tree=True
                    )
                    await caller.call(cancel, pb.CancelRequestResponse)
                cancelled = set(reader.log.open_requests)
                async with aclosing(reader.changes()) as changes:
                    async for _ in changes:
                        if cancelled.isdisjoint(reader.log.open_requests):
                            break
            if had_ended or reader.log.status.state != a2a.TASK_STATE_CANCELED:
                raise errors.TaskNotCancelableError("the task has ended")
            return reader.log.task()

    async def _refuse_push(self, params: Proto, context: ServerCallContext) -> NoReturn:
        async with self._serving(None, context):
            raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = _refuse_push
    on_get_task_push_notification_config = _refuse_push
    on_list_task_push_notification_configs = _refuse_push
    on_delete_task_push_notification_config = _refuse_push

    async def on_get_extended_agent_card(
        self, params: a2a.GetExtendedAgentCardRequest, context: ServerCallContext
    ) -> NoReturn:
        async with self._serving(None, context):
            raise errors.UnsupportedOperationError("this agent has no extended card")

    @asynccontextmanager
    async def _serving(
        self, params: Proto | None, context: ServerCallContext
    ) -> AsyncIterator[Caller]:
        """Checks the caller and the request, and turns whatever goes wrong into A2A's errors."""
        call: Call = context.state["call"]
        try:
            caller = call.caller or await Caller.identify(self._exposed, call.authorization)
            if not re.fullmatch(rf"{re.escape(VERSION)}(\.\d+)?", call.version):
                raise errors.VersionNotSupportedError(f"this agent speaks A2A {VERSION} alone")
            if params is not None:
                validate_proto_required_fields(params)
            yield caller
        except AwaitsApproval as waiting:
            raise errors.UnsupportedOperationError(waiting.message) from None
        except errors.A2AError:
            raise
        except Refused as refusal:
            if refusal.code == "invalid_argument" or refusal.metadata.get("limit") in _SIZES:
                raise errors.InvalidParamsError(refusal.message) from None
            if refusal.code in ("failed_precondition", "already_exists", "not_found"):
                raise errors.UnsupportedOperationError(refusal.message) from None
            call.refusal = refusal
            raise errors.InternalError(refusal.message) from refusal
        except Exception:
            _log.exception("an A2A call to %s failed", self._exposed.name)
            raise errors.InternalError from None


_SIZES = ("body_bytes", "text_chars", "name_chars")


def _history(params: a2a.SendMessageRequest) -> int | None:
    """Checks a send's configuration, and gives its `historyLength`."""
    settings = params.configuration
    if settings.HasField("task_push_notification_config"):
        raise errors.PushNotificationNotSupportedError
    validate_history_length(settings)
    return settings.history_length if settings.HasField("history_length") else None


def _with_note(waiting: AwaitsApproval, history: int | None) -> a2a.Task:
    task = waiting.log.task(history)
    task.status.message.parts.add(text=waiting.message)
    return task


async def _until_at_rest(reader: TaskReader) -> AsyncGenerator[Event]:
    if reader.log.is_at_rest:
        return
    async with aclosing(reader.changes()) as changes:
        async for updates in changes:
            for update in updates:
                yield update
            if reader.log.is_at_rest:
                return
