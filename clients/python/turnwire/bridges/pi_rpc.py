"""Pi's RPC mode: commands with responses, events, and dialogs that wait for an answer."""

import asyncio
import itertools
import json
import logging
from collections.abc import Awaitable, Callable

from turnwire.bridges.agent import AgentRefused
from turnwire.bridges.process import Frame, Process

_log = logging.getLogger(__name__)
_DIALOGS = {"confirm", "select", "input", "editor"}
DISMISSED: Frame = {"cancelled": True}


class PiRpc:
    def __init__(
        self,
        process: Process,
        on_event: Callable[[Frame], None],
        on_dialog: Callable[[Frame], Awaitable[Frame]],
    ) -> None:
        self._process = process
        self._on_event = on_event
        self._on_dialog = on_dialog
        self._ids = itertools.count()
        self._responses: dict[str, asyncio.Future[Frame]] = {}
        self._dialogs: set[asyncio.Task[None]] = set()
        self._reading = asyncio.create_task(self._read())

    async def call(self, command: str, *expected: str, **arguments: object) -> Frame:
        """Return the response's data, which must have the `expected` fields."""
        key = str(next(self._ids))
        pending = self._responses[key] = asyncio.get_running_loop().create_future()
        try:
            await self._process.guard(self._process.send({"id": key, "type": command, **arguments}))
            response = await self._process.guard(pending)
        finally:
            del self._responses[key]
        if not response.get("success"):
            raise AgentRefused(f"{self._process.name} refused {command}: {response.get('error')}")
        data = response["data"] if isinstance(response.get("data"), dict) else {}
        if missing := [field for field in expected if field not in data]:
            raise AgentRefused(
                f"{self._process.name} answered {command} without `{missing[0]}`: "
                "it is not a version of Pi that Turnwire can drive"
            )
        return data

    async def _read(self) -> None:
        while (frame := await self._process.receive(marked="type")) is not None:
            try:
                self._dispatch(frame)
            except (LookupError, TypeError, ValueError, AttributeError):
                self._process.reject(json.dumps(frame))
        for dialog in self._dialogs:
            dialog.cancel()

    def _dispatch(self, frame: Frame) -> None:
        if frame["type"] == "response":
            pending = self._responses.get(frame.get("id", ""))
            if pending and not pending.done():
                pending.set_result(frame)
        elif frame["type"] == "extension_ui_request" and frame["method"] in _DIALOGS:
            # In a task of its own: the command that opened a dialog does not return until it ends.
            dialog = asyncio.create_task(self._answer(frame["id"], frame))
            self._dialogs.add(dialog)
            dialog.add_done_callback(self._dialogs.discard)
        else:
            self._on_event(frame)

    async def _answer(self, key: str, dialog: Frame) -> None:
        try:
            answer = await self._on_dialog(dialog)
        except Exception as error:
            _log.warning("%s: a dialog was dismissed: %s", self._process.name, error)
            answer = DISMISSED
        await self._process.send({"type": "extension_ui_response", "id": key, **answer})
