"""Every RPC passes through here: it is authenticated, can be cut off, and fails in one way."""

import asyncio
import contextlib
import logging
import math
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeAlias

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from turnwire_actors import Caller, Refusal, invalid
from turnwire_api import v1 as pb
from turnwire_services.access.authenticator import EXPIRED
from turnwire_services.engine.project_step import refusal_for
from turnwire_services.rpc.router import Router

log = logging.getLogger(__name__)

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

WRITE_SECONDS = 60.0
"""A client that takes no frame for this long is cut off, so that it cannot hold mail or memory."""
_EXPIRY_CHECK_SECONDS = 10.0
"""The loop's timers do not follow the clock when it is set, or while the machine sleeps."""
# Clients refuse trailers of more than 8 KiB. The message is in them twice: percent-encoded, which
# can triple its bytes, and in base64 beside the metadata.
_MESSAGE_BYTES = 1000
_METADATA_BYTES = 2000


class Gate:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._open: dict[asyncio.Task[Any], Caller] = {}
        self._cut: dict[asyncio.Task[Any], Refusal] = {}
        self._expiries: dict[asyncio.Task[Any], asyncio.Handle] = {}

    def cut_off(self, chosen: Callable[[Caller], bool], refusal: Refusal) -> None:
        for task, caller in self._open.items():
            if chosen(caller) and task is not asyncio.current_task():
                self._end(task, refusal)

    def _end(self, task: asyncio.Task[Any], refusal: Refusal) -> None:
        if task not in self._cut:
            self._cut[task] = refusal
            task.cancel()

    def _end_at_expiry(self, task: asyncio.Task[Any], token: str) -> None:
        """Ends the call if its token has expired, and otherwise looks again when it may have."""
        seconds = self._router.authenticator.tokens.seconds_left(token)
        if seconds <= 0:
            self._end(task, Refusal(pb.REASON_UNAUTHENTICATED, EXPIRED))
        elif seconds < math.inf:
            self._expiries[task] = asyncio.get_running_loop().call_later(
                min(seconds, _EXPIRY_CHECK_SECONDS), self._end_at_expiry, task, token
            )

    @contextlib.asynccontextmanager
    async def enter(self, context: Context) -> AsyncIterator[Caller]:
        task = asyncio.current_task()
        assert task
        self._router.engine.intake.accepted += 1
        try:
            metadata = dict(context.invocation_metadata() or ())
            caller = self._router.authenticator.caller(str(metadata.get("authorization", "")))
            self._open[task] = caller
            if caller.token in self._router.authenticator.tokens.expiries:
                # A task that cancels itself would not notice until it next waits.
                loop = asyncio.get_running_loop()
                self._expiries[task] = loop.call_soon(self._end_at_expiry, task, caller.token)
            yield caller
        except asyncio.CancelledError:
            if task not in self._cut:
                raise  # Swallowing a client's cancel leaks native memory.
            task.uncancel()
            await self._abort(context, self._cut[task])
        except DecodeError:
            await self._abort(context, invalid("request", "is not a valid protobuf message"))
        except grpc.aio.BaseError:
            raise
        except Exception as error:
            await self._abort(context, as_refusal(error))
        finally:
            self._open.pop(task, None)
            self._cut.pop(task, None)
            if expiry := self._expiries.pop(task, None):
                expiry.cancel()

    async def _abort(self, context: Context, refusal: Refusal) -> None:
        self._router.engine.stats.refusals[refusal.reason] += 1
        encoded = refusal.encode()
        share = _METADATA_BYTES // max(len(refusal.metadata), 1)
        metadata = {key: _shortened(value, share) for key, value in refusal.metadata.items()}
        message = _shortened(encoded.message, _MESSAGE_BYTES)
        status = status_pb2.Status(code=encoded.code, message=message)
        info = error_details_pb2.ErrorInfo(
            reason=encoded.reason, domain="turnwire", metadata=metadata
        )
        status.details.add().Pack(info)
        try:
            await context.abort_with_status(rpc_status.to_status(status))
        except grpc.aio.AbortError as error:
            asyncio.get_running_loop().call_soon(_detach, error)
            raise


def _detach(error: BaseException) -> None:
    """gRPC keeps it with its call, which makes a cycle with the frames that it passed through."""
    error.__traceback__ = error.__context__ = None


def _shortened(text: str, most: int) -> str:
    """At most this many bytes of UTF-8, cut between characters."""
    data = text.encode()
    return text if len(data) <= most else data[: most - 3].decode(errors="ignore") + "..."


def as_refusal(error: Exception) -> Refusal:
    """Even a bug must not leave a call unanswered. It is logged."""
    if isinstance(error, Refusal):
        return error
    log.error("a call failed", exc_info=error)
    return refusal_for(error)


def unread() -> Refusal:
    return Refusal(pb.REASON_UNAVAILABLE, f"the client read nothing for {WRITE_SECONDS:g} s")


async def write(context: Context, frame: bytes) -> None:
    try:
        async with asyncio.timeout(WRITE_SECONDS):
            await context.write(frame)
    except TimeoutError:
        raise unread() from None
    except grpc.aio.InternalError:
        # The client left in mid-write. gRPC would log an error, if its own cancel comes second.
        raise asyncio.CancelledError from None
