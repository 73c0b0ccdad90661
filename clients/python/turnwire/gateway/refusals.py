"""A refusal over HTTP: in A2A's shapes on its paths, and in the Connect protocol's on any other."""

import base64

from google.protobuf.json_format import MessageToDict
from google.rpc import error_details_pb2, status_pb2
from starlette.responses import JSONResponse

from turnwire._errors import TurnwireError

REASON_HEADER = "turnwire-reason"
A2A_PREFIX = "/a2a/"

_SERVER_ERROR = -32000
"""JSON-RPC's code for an error that the server defines."""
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

    def as_status(self) -> status_pb2.Status:
        """With no code. Its one detail is a `google.rpc.ErrorInfo`."""
        status = status_pb2.Status(message=self.message)
        status.details.add().Pack(
            error_details_pb2.ErrorInfo(
                reason=self.reason, domain="turnwire", metadata=self.metadata
            )
        )
        return status

    def info(self) -> bytes:
        """As a serialised `google.rpc.ErrorInfo`."""
        return bytes(self.as_status().details[0].value)

    def as_json(self) -> dict[str, object]:
        value = base64.b64encode(self.info()).decode().rstrip("=")
        details = [{"type": "google.rpc.ErrorInfo", "value": value}]
        return {"code": self.code, "message": self.message, "details": details}

    def response(self, path: str, rpc_id: str | int | None = None) -> JSONResponse:
        headers = {REASON_HEADER: self.reason}
        if self.code == "unauthenticated":
            headers["www-authenticate"] = "Bearer"
        if not path.startswith(A2A_PREFIX):
            return JSONResponse(self.as_json(), self.status, headers)
        details = MessageToDict(self.as_status())["details"]
        if is_json_rpc(path):
            error = {"code": _SERVER_ERROR, "message": self.message, "data": details}
            content = {"jsonrpc": "2.0", "id": rpc_id, "error": error}
            return JSONResponse(content, self.status, headers)
        error = {"code": self.status, "status": self.code.upper(), "message": self.message}
        return JSONResponse({"error": error | {"details": details}}, self.status, headers)


def is_json_rpc(a2a_path: str) -> bool:
    """JSON-RPC is at the agent's own path, and REST below it."""
    return "/" not in a2a_path.removeprefix(A2A_PREFIX).rstrip("/")


def over_limit(message: str, status: int = 0) -> Refused:
    return Refused("resource_exhausted", message, reason="LIMIT_EXCEEDED", status=status)
