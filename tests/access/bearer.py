"""Calls any method by name, with no SDK in between to correct or hold back a request."""

import contextlib
import importlib
import pkgutil

import grpc
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from turnwire_api import v1 as pb

SECONDS = 30
ROLES = ("read", "send", "work", "approve", "operate")
METHODS = {
    method.name: method
    for module in pkgutil.iter_modules(pb.__path__)
    if module.name.endswith("_pb2")
    for file in [importlib.import_module(f"{pb.__name__}.{module.name}").DESCRIPTOR]
    for service in file.services_by_name.values()
    for method in service.methods
}
EXCHANGED = {
    field.message_type.name.removesuffix("Request"): field.name
    for field in pb.Call.DESCRIPTOR.fields
    if field.message_type
}


class Refused(Exception):
    def __init__(self, reason, message):
        super().__init__(f"{reason}: {message}")
        self.reason = reason


def request_type(name):
    return GetMessageClass(METHODS[name].input_type)


def outcome(call, *arguments, **fields):
    """`OK`, or the refusal's reason."""
    try:
        call(*arguments, **fields)
    except Refused as refused:
        return refused.reason
    return "OK"


class Bearer:
    def __init__(self, channel, token):
        self.channel, self.token = channel, token
        self.metadata = [("authorization", f"Bearer {token}")] if token else []

    def holding(self, token):
        return Bearer(self.channel, token)

    def mint(self, name, roles=ROLES, **fields):
        token = pb.Token(name=name, roles=[f"ROLE_{role.upper()}" for role in roles], **fields)
        return self.holding(self.call("CreateToken", token=token).secret)

    def call(self, name, /, **fields):
        """The response, or a stream's first."""
        with contextlib.closing(self.stream(name, **fields)) as responses:
            return next(responses)

    def stream(self, name, /, **fields):
        return self._responses(name, [request_type(name)(**fields)])

    def exchange(self, name, /, **fields):
        with contextlib.closing(self.exchange_stream(name, **fields)) as responses:
            return next(responses)

    def exchange_stream(self, name, /, **fields):
        call = pb.Call(id=1, **{EXCHANGED[name]: request_type(name)(**fields)})
        frames = self._responses("Exchange", [pb.ExchangeRequest(calls=[call])])
        with contextlib.closing(frames):
            for result in (result for frame in frames for result in frame.results):
                if result.HasField("refusal"):
                    raise Refused(result.refusal.reason, result.refusal.message)
                yield getattr(result, EXCHANGED[name])

    def _responses(self, name, requests):
        method = METHODS[name]
        call = self.channel.stream_stream(
            f"/{method.containing_service.full_name}/{name}",
            request_serializer=lambda request: request.SerializeToString(),
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )(iter(requests), metadata=self.metadata, timeout=SECONDS)
        try:
            yield from call
        except grpc.RpcError as error:
            info = error_details_pb2.ErrorInfo(reason=error.code().name)
            if status := rpc_status.from_call(error):
                status.details[0].Unpack(info)
            raise Refused(info.reason, f"{error.details()} {dict(info.metadata)}") from None
        finally:
            call.cancel()


@contextlib.contextmanager
def operator_of(server):
    with grpc.insecure_channel(server.address) as channel:
        yield Bearer(channel, server.token)


def mail(to, text="hello", kind=pb.KIND_INFORMATIONAL, **fields):
    return {"to": to, "kind": kind, "body": pb.Body(text=text), **fields}


def start_turn(operator, worker, session, text="hello"):
    """Returns the grant of a turn that `worker` runs. It stays live until its lease ends."""
    agent = session.replace("/", "-")
    operator.call("CreateSession", name=session, agent=agent)
    operator.call("Send", **mail(session, text, pb.KIND_REPLY_REQUIRED))
    with contextlib.closing(worker.stream("Attach", agent=agent, worker_id=agent)) as events:
        return next(event.grant for event in events if event.HasField("grant"))
