"""The gRPC service that nodes offer each other."""

from contextlib import aclosing

import grpc

from turnwire_actors import SERVER, Caller, denied
from turnwire_api import internal
from turnwire_services.cluster import wire
from turnwire_services.cluster.inbound import Inbound
from turnwire_services.cluster.router import ClusterRouter
from turnwire_services.node import Node
from turnwire_services.rpc.gate import Context, write
from turnwire_services.rpc.services import Handlers, add_service
from turnwire_services.rpc.spanning.watching import watch


def add_node_service(server: grpc.aio.Server, node: Node, router: ClusterRouter) -> None:
    async def relay(_: object, context: Context) -> None:
        async with node.gate.enter(context) as bearer:
            _check_is_node(bearer)
            await Inbound(router).serve(context)

    async def relay_watch(data: bytes, context: Context) -> None:
        async with node.gate.enter(context) as bearer:
            _check_is_node(bearer)
            relayed = internal.RelayWatchRequest.FromString(data)
            responses = watch(node, wire.decode_caller(relayed.caller), relayed.request)
            async with aclosing(responses):
                async for response in responses:
                    frame = internal.RelayWatchResponse(response=response)
                    await write(context, frame.SerializeToString())

    handlers: Handlers = {
        "Relay": grpc.stream_stream_rpc_method_handler(relay),
        "RelayWatch": grpc.unary_stream_rpc_method_handler(relay_watch),
    }
    add_service(server, wire.SERVICE, handlers)


def _check_is_node(bearer: Caller) -> None:
    if bearer is not SERVER:
        raise denied("only a node of this cluster can call NodeService")
