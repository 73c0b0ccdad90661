"""A bare gRPC client, which can misbehave in ways that the SDK does not."""

import grpc
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc

from turnwire_api import v1 as pb
from turnwire_services.rpc.services import SERVICES

METHODS = {method.name: method for service in SERVICES for method in service.methods}


class Raw:
    """One connection of its own."""

    def __init__(self, server):
        options = [
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_http_proxy", 0),
            # Or gRPC reads megabytes ahead, on behalf of a client that is meant to read nothing.
            ("grpc.http2.bdp_probe", 0),
        ]
        self.channel = grpc.aio.insecure_channel(server.address, options)
        self.health = health_pb2_grpc.HealthStub(self.channel)
        self._metadata = [("authorization", f"Bearer {server.token}")]

    def call(self, request, timeout=None):
        """Starts the method that takes this request."""
        method = METHODS[type(request).__name__.removesuffix("Request")]
        sort = self.channel.unary_stream if method.server_streaming else self.channel.unary_unary
        return self._bind(sort, method)(request, metadata=self._metadata, timeout=timeout)

    def exchange(self, timeout=None):
        bound = self._bind(self.channel.stream_stream, METHODS["Exchange"])
        return bound(metadata=self._metadata, timeout=timeout)

    async def is_serving(self):
        response = await self.health.Check(health_pb2.HealthCheckRequest())
        return response.status == response.SERVING

    async def __aenter__(self):
        return self

    async def __aexit__(self, *exception):
        await self.channel.close()

    def _bind(self, sort, method):
        return sort(
            f"/{method.containing_service.full_name}/{method.name}",
            lambda request: request.SerializeToString(),
            GetMessageClass(method.output_type).FromString,
        )


def informational(to, text, **fields):
    return pb.SendRequest(to=to, kind=pb.KIND_INFORMATIONAL, body=pb.Body(text=text), **fields)
