"""The container's health check: exits with 0 if gRPC health says SERVING, and otherwise with 1.

The check cannot know whether the server's port has TLS, and it has no client certificate. So the
image names a Unix socket in TURNWIRE_HEALTH_SOCKET, on which the server listens too.
"""

import os
import sys

import grpc
from grpc_health.v1 import health_pb2

SOCKET_VARIABLE = "TURNWIRE_HEALTH_SOCKET"

_DEFAULT_ADDRESS = "127.0.0.1:7411"
_SECONDS = 5.0


def check(target: str) -> str:
    """Returns the server's status, or why there is none."""
    with grpc.insecure_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
        call = channel.unary_unary(
            "/grpc.health.v1.Health/Check",
            health_pb2.HealthCheckRequest.SerializeToString,
            health_pb2.HealthCheckResponse.FromString,
        )
        try:
            response = call(health_pb2.HealthCheckRequest(), timeout=_SECONDS)
        except grpc.RpcError as error:
            return f"no answer from {target}: {error.details()}"
    return health_pb2.HealthCheckResponse.ServingStatus.Name(response.status)


def main() -> int:
    path = os.environ.get(SOCKET_VARIABLE)
    status = check(f"unix:{path}" if path else _DEFAULT_ADDRESS)
    print(status)
    return 0 if status == "SERVING" else 1


if __name__ == "__main__":
    sys.exit(main())
