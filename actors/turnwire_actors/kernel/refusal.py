"""A command's typed "no". It is raised before anything has changed."""

from turnwire_api import v1 as pb

# Values of gRPC's status codes. Every other reason is a failed precondition.
_FAILED_PRECONDITION = 9
_CODES = {
    pb.REASON_INVALID_ARGUMENT: 3,
    pb.REASON_SESSION_NOT_FOUND: 5,
    pb.REASON_MESSAGE_NOT_FOUND: 5,
    pb.REASON_NOT_FOUND: 5,
    pb.REASON_SESSION_EXISTS: 6,
    pb.REASON_REQUEST_ID_REUSED: 6,
    pb.REASON_ALREADY_EXISTS: 6,
    pb.REASON_PERMISSION_DENIED: 7,
    pb.REASON_CEILING_EXCEEDED: 7,
    pb.REASON_LIMIT_EXCEEDED: 8,
    pb.REASON_INTERNAL: 13,
    pb.REASON_UNAVAILABLE: 14,
    pb.REASON_STORAGE_FAILED: 14,
    pb.REASON_UNAUTHENTICATED: 16,
}


class Refusal(Exception):
    def __init__(self, reason: pb.Reason, message: str, /, **metadata: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.metadata = metadata

    def encode(self) -> pb.Refusal:
        return pb.Refusal(
            code=_CODES.get(self.reason, _FAILED_PRECONDITION),
            reason=pb.Reason.Name(self.reason).removeprefix("REASON_"),
            message=self.message,
            metadata=self.metadata,
        )


def invalid(field: str, problem: str) -> Refusal:
    return Refusal(pb.REASON_INVALID_ARGUMENT, f"{field} {problem}", field=field)


def denied(message: str) -> Refusal:
    return Refusal(pb.REASON_PERMISSION_DENIED, message)


def quoted(text: str) -> str:
    """A caller's text, made short and harmless for a message."""
    return ascii(text if len(text) <= 200 else text[:200] + "...")
