"""A turn's output."""

from turnwire_actors.commands import lookups
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.transcripts import write_pieces, write_text
from turnwire_api import v1 as pb


def say(context: Context, caller: Caller, request: pb.SayRequest) -> pb.SayResponse:
    actors, turn = lookups.acting(context, caller)
    context.limits.check("body_bytes", len(request.text.encode()), "the bytes of the output")
    write_text(context, actors, turn, request.text)
    return pb.SayResponse()


def record(context: Context, caller: Caller, request: pb.RecordRequest) -> pb.RecordResponse:
    actors, turn = lookups.acting(context, caller)
    write_pieces(context, actors, turn, request.output)
    return pb.RecordResponse()
