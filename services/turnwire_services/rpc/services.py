"""Registers every method of the protos with gRPC."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from functools import partial
from typing import Any, TypeAlias

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.descriptor_pool import Default
from google.protobuf.message_factory import GetMessageClass

from turnwire_services.fibers import without_blocking
from turnwire_services.node import Node
from turnwire_services.rpc.exchange import Exchange
from turnwire_services.rpc.gate import Context, write
from turnwire_services.rpc.large_calls import LARGE_BYTES, LargeCalls
from turnwire_services.rpc.routes import ROUTES
from turnwire_services.rpc.spanning import SPANNING

Handlers: TypeAlias = "dict[str, grpc.RpcMethodHandler[Any, Any]]"

_NAMES = (
    "Mail",
    "Turn",
    "Confirmation",
    "Question",
    "Session",
    "Event",
    "History",
    "Recovery",
    "Policy",
    "Operation",
    "Link",
    "Exchange",
)
SERVICES: list[ServiceDescriptor] = [
    Default().FindServiceByName(f"turnwire.v1.{name}Service") for name in _NAMES
]
_URGENT = {
    *("GetServer", "Exchange", "Relay", "Attach", "RenewLeases", "UpdateDeliveries"),
    *("Answer", "Respond", "Reply", "EndTurn", "Wait"),
}
"""gRPC accepts RPCs one at a time, from one queue, but a registered method has a queue of its own.
Each makes every RPC a little dearer. An SDK calls GetServer before it opens an Exchange."""


def add_services(server: grpc.aio.Server, node: Node) -> None:
    large = LargeCalls(node.router)
    for service in SERVICES:
        handlers = {method.name: _handler(node, large, method) for method in service.methods}
        add_service(server, service.full_name, handlers)


def add_service(server: grpc.aio.Server, service: str, handlers: Handlers) -> None:
    server.add_generic_rpc_handlers((grpc.method_handlers_generic_handler(service, handlers),))
    if urgent := {name: handlers[name] for name in _URGENT & handlers.keys()}:
        server.add_registered_method_handlers(service, urgent)


def _handler(
    node: Node, large: LargeCalls, method: MethodDescriptor
) -> "grpc.RpcMethodHandler[Any, Any]":
    """Requests arrive as bytes, so that a malformed one gets a typed refusal too."""
    router, name = node.router, method.name
    parse = GetMessageClass(method.input_type).FromString
    plain = router.stream if method.server_streaming else router.call
    run: Callable[..., Any] = (
        partial(SPANNING[name], node) if name in SPANNING else partial(plain, name)
    )

    async def unary(data: bytes, context: Context) -> bytes | None:
        async with node.gate.enter(context) as bearer:
            request = parse(data)
            caller = router.authorize(ROUTES[name], bearer, request)
            if name in SPANNING:
                response = await without_blocking(run(caller, request))
            elif len(data) > LARGE_BYTES and (places := large.places(name, caller, request)):
                del request
                async with places:
                    response = await run(caller, parse(data))
            else:
                response = await run(caller, request)
            return bytes(response.SerializeToString())

    async def stream(data: bytes, context: Context) -> None:
        async with node.gate.enter(context) as bearer:
            request = parse(data)
            responses: AsyncGenerator[Any, None]
            responses = run(router.authorize(ROUTES[name], bearer, request), request)
            async with aclosing(responses):
                async for response in responses:
                    await write(context, response.SerializeToString())

    async def exchange(_: object, context: Context) -> None:
        async with node.gate.enter(context) as bearer:
            await Exchange(node, bearer).serve(context)

    if method.client_streaming:
        return grpc.stream_stream_rpc_method_handler(exchange)
    if method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(stream)
    return grpc.unary_unary_rpc_method_handler(unary)
