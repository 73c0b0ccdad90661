"""JSON-RPC with an ACP agent, whose errors become AgentRefused."""

import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import acp
from acp.connection import Connection
from pydantic import BaseModel, ValidationError

from turnwire.bridges.agent import AgentRefused, Launch
from turnwire.bridges.process import Frame, Process
from turnwire.cli.text import excerpt

M = TypeVar("M", bound=BaseModel)
_AUTHENTICATION_REQUIRED = -32000


class SignedOut(AgentRefused):
    """The agent has no credentials that work."""


class _Frames:
    """The SDK's own transport skips what it cannot parse, and would leave a turn hanging."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.send, self.close = process.send, process.close

    async def receive(self) -> Frame | None:
        return await self._process.receive(marked="jsonrpc")


class AcpConnection:
    """It deals in plain frames, since the SDK's types drop what agents add to the protocol."""

    def __init__(
        self,
        process: Process,
        launch: Launch,
        on_request: Callable[[str, Frame], Awaitable[Frame]],
        on_notification: Callable[[str, Frame], None],
    ) -> None:
        async def handle(method: str, params: Any, is_notification: bool) -> Frame | None:
            params = params if isinstance(params, dict) else {}
            if not is_notification:
                return await on_request(method, params)
            on_notification(method, params)
            return None

        self._process, self._launch = process, launch
        self._connection = Connection(handle, _Frames(process))

    async def call(self, method: str, **params: object) -> Frame:
        try:
            result = await self._process.guard(self._connection.send_request(method, params))
        except acp.RequestError as error:
            said = str(error)
            if error.data:
                said += f" ({excerpt(json.dumps(error.data), 500)})"
            if isinstance(error.code, int) and error.code > 0 and str(error.code) not in said:
                said = f"{error.code} {said}"  # Gemini CLI puts the HTTP status there.
            # Some agents use this code for any error of their own.
            if error.code == _AUTHENTICATION_REQUIRED and "limit" not in said.lower():
                raise self.signed_out(said) from None
            message = f"{self._process.name} answered: {said}"
            if said == "Internal error":  # Then only its logs can say more.
                message = self._process.explain(f"answered: {said}")
            raise AgentRefused(message, cause=said) from None
        return result if isinstance(result, dict) else {}

    async def promptly(self, method: str, **params: object) -> Frame:
        """Make a call that has to be answered within `start_seconds`."""
        return await self._process.within(self._launch.start_seconds, self.call(method, **params))

    async def notify(self, method: str, **params: object) -> None:
        await self._process.guard(self._connection.send_notification(method, params))

    def signed_out(self, said: str) -> SignedOut:
        return SignedOut(
            f"{self._process.name} needs you to {self._launch.sign_in}. It says: {said}"
        )

    def read(self, model: type[M], frame: Frame) -> M:
        try:
            return model.model_validate(frame)
        except ValidationError as error:
            problem = error.errors()[0]
            raise AgentRefused(
                f"{self._process.name} sent a malformed {error.title}: "
                f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
            ) from None
