"""A run's history, for people to read."""

import re

from google.protobuf import text_format

from tests.simulation.calls import Op
from tests.simulation.world import EPOCH
from turnwire_actors.kernel.refusal import Refusal

_NOISE = re.compile(
    r' ?((\w+_token|secret): "[^"]*"|(enqueued|delivered|started|created|ended|asked)_at \{[^}]*\}'
    r"|\b(sequence|origin|cause): \S+|\.{20,})|(KIND|DELIVERY_STATE|TURN_STATE|OUTCOME|TRIGGER)_"
)


def lines(world):
    described = ((at, _describe(entry)) for at, entry in world.trace)
    return [f"{at - EPOCH:8.3f}  {text}" for at, text in described if text]


def _describe(entry):
    match entry:
        case Op():
            return f"#{entry.number} {entry.turn or entry.bearer.name} {_call(entry)}"
        case ("event", *_):
            return ""
        case ("removed", id):
            return f"-- retention removes {id}"
        case (op, Refusal() as refusal):
            return f"    #{op.number} {op.name} refused {refusal.encode().reason}: {refusal}"
        case (op, None):
            return f"    #{op.number} {op.name} ends"
        case (op, answer):
            return f"    #{op.number} {op.name} -> {brief(answer)}"
    return f"-- {entry}"


def _call(op):
    return f"{op.name} {brief(op.request)}"


def brief(message):
    return _NOISE.sub("", text_format.MessageToString(message, as_one_line=True))
