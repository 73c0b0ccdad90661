"""A refusal over HTTP. Every route gives one in the Connect protocol's shape."""

import base64

from google.rpc import error_details_pb2
from starlette.responses import JSONResponse

from turnwire._errors import TurnwireError

REASON_HEADER = "turnwire-reason"

_STATUSES = {
    "canceled": 499,
    "invalid_argument": 400,
    "deadline_exceeded": 504,
    "not_found": 404,
    "already_exists": 409,
    "permission_denied": 403,
    "resource_exhausted": 429,
    "failed_precondition": 400,
    "aborted": 409,
    "out_of_range": 400,
    "unimplemented": 501,
    "unavailable": 503,
    "unauthenticated": 401,
}


class Refused(TurnwireError):
    """A refusal with its status code, in Connect's spelling."""

    def __init__(
        self,
        code: str,
        message: str,
        *,
        reason: str = "",
        metadata: dict[str, str] | None = None,
        status: int = 0,
    ) -> None:
        super().__init__(reason or code.upper(), message, metadata)
        self.code = code
        self.status = status or _STATUSES.get(code, 500)

    def info(self) -> bytes:
        """As a serialised `google.rpc.ErrorInfo`."""
        info = error_details_pb2.ErrorInfo(
            reason=self.reason, domain="turnwire", metadata=self.metadata
        )
        return bytes(info.SerializeToString())

    def as_json(self) -> dict[str, object]:
        value = base64.b64encode(self.info()).decode().rstrip("=")
        details = [{"type": "google.rpc.ErrorInfo", "value": value}]
        return {"code": self.code, "message": self.message, "details": details}

    def response(self) -> JSONResponse:
        return JSONResponse(self.as_json(), self.status, {REASON_HEADER: self.reason})


def over_limit(message: str, status: int = 0) -> Refused:
    return Refused("resource_exhausted", message, reason="LIMIT_EXCEEDED", status=status)
