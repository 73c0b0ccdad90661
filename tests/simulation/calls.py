"""A call as its client knows it, and who makes calls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb

HUMAN = Caller("@ann", pb.ORIGIN_HUMAN, frozenset(pb.Role.values()))
SERVICE = Caller("@ci", pb.ORIGIN_SERVICE, frozenset({pb.ROLE_READ, pb.ROLE_SEND}))
FLEET = Caller("@fleet", pb.ORIGIN_SERVICE, frozenset({pb.ROLE_WORK}))

STREAMS = ("Attach", "Receive")
WAITS = ("Ask", "Wait", "WaitUntilSettled")


@dataclass(eq=False)
class Op:
    name: str
    bearer: Caller
    request: Any
    then: Callable[[Any], object] | None = None
    """Gets each answer. None ends a stream."""
    turn: str = ""
    project: str = ""
    number: int = 0
    call: Any = None
    answer: Any = None
    done: bool = False


def op(name, bearer=HUMAN, /, *, then=None, **fields):
    return Op(name, bearer, getattr(pb, f"{name}Request")(**fields), then)


def turn_op(name, grant, /, *, then=None, **fields):
    if name == "Ask":
        request = pb.AskRequest(request=pb.SendRequest(turn_token=grant.turn_token, **fields))
    else:
        request = getattr(pb, f"{name}Request")(turn_token=grant.turn_token, **fields)
    return Op(name, FLEET, request, then, grant.turn.id)


def accepted(answer):
    return answer is not None and not isinstance(answer, Refusal)


def mail_in(response):
    """The messages of a Receive's or a BatchSend's response, in whichever form they came."""
    messages = list(getattr(response, "messages", ()))
    for run in response.runs:
        messages += [] if run.ids else [run.shared]
        for index, id in enumerate(run.ids):
            messages.append(message := pb.Message())
            message.CopyFrom(run.shared)
            message.id, message.sender, message.to = id, run.senders[index], run.to[index]
            message.sequence = run.sequences[index]
            message.enqueued_at.FromNanoseconds(round(run.enqueued_at[index] * 1e9))
            if run.bodies:
                message.body.ParseFromString(run.bodies[index])
    return messages


def is_outage(answer):
    """The call may or may not have applied."""
    return isinstance(answer, Refusal) and answer.reason in (
        pb.REASON_STORAGE_FAILED,
        pb.REASON_UNAVAILABLE,
    )
