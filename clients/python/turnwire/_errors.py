"""The one exception that Turnwire raises, and how it is read from the wire."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2

from turnwire_api import v1 as pb

# What gRPC itself reports when a connection breaks under a call.
_BROKEN = frozenset({"UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN"})


class TurnwireError(Exception):
    """A refusal. `reason` is a stable word such as `SESSION_NOT_FOUND`."""

    reason: str
    message: str
    metadata: dict[str, str]

    def __init__(
        self, reason: str, message: str, metadata: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.metadata = dict(metadata or {})

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


def invalid(field: str, message: str) -> TurnwireError:
    return TurnwireError("INVALID_ARGUMENT", message, {"field": field})


def closed() -> TurnwireError:
    return TurnwireError("CLOSED", "the client has been closed")


def too_old(what: str) -> TurnwireError:
    return TurnwireError("UNIMPLEMENTED", f"this server is too old for {what}: upgrade it")


def from_refusal(refusal: pb.Refusal) -> TurnwireError:
    return TurnwireError(refusal.reason, refusal.message, refusal.metadata)


def from_rpc(error: grpc.RpcError) -> TurnwireError:
    call = cast(Any, error)
    # The details need not match the call's own code and message. gRPC replaces those when the
    # trailers are too large, and a proxy may shorten them, but the details still hold the cause.
    for key, value in call.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            with suppress(DecodeError):
                status, info = status_pb2.Status.FromString(value), error_details_pb2.ErrorInfo()
                if any(detail.Unpack(info) for detail in status.details):
                    return TurnwireError(info.reason, status.message, info.metadata)
    code = call.code().name
    if code == "RESOURCE_EXHAUSTED":
        code = "LIMIT_EXCEEDED"
    return TurnwireError("UNAVAILABLE" if code in _BROKEN else code, call.details() or code)


def describe(error: BaseException) -> str:
    """An exception as a turn's error: bounded, and fit for the wire whatever it holds."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return text[:4000].encode(errors="backslashreplace").decode()
