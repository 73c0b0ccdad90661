"""Calls made as any gRPC client would, with no SDK in between."""

import grpc

from tests.scenarios.world import soon
from turnwire_api import v1 as pb

_SERVICES = [
    service
    for request in (pb.SendRequest, pb.AttachRequest, pb.CreateSessionRequest)
    for service in request.DESCRIPTOR.file.services_by_name.values()
]
_METHODS = {method.name: method for service in _SERVICES for method in service.methods}


class Raw:
    def __init__(self, server, token=None):
        self._channel = grpc.aio.insecure_channel(server.address)
        self._metadata = [("authorization", f"Bearer {token or server.token}")]

    async def __aenter__(self):
        return self

    async def __aexit__(self, *exception):
        await self._channel.close()

    async def call(self, name, /, **fields):
        return await soon(self._start(self._channel.unary_unary, name, fields))

    async def stream(self, name, /, **fields):
        """Returns once the server has confirmed it."""
        stream = self._start(self._channel.unary_stream, name, fields)
        assert (await soon(stream.read())).HasField("lease")
        return stream

    def _start(self, shape, name, fields):
        method = _METHODS[name]
        request, response = (getattr(pb, t.name) for t in (method.input_type, method.output_type))
        path = f"/{method.containing_service.full_name}/{name}"
        rpc = shape(path, request.SerializeToString, response.FromString)
        return rpc(request(**fields), metadata=self._metadata, wait_for_ready=True)
