"""What the checks share. The world calls whichever of its hooks a check has."""

from tests.simulation.calls import accepted


class Violation(BaseException):
    """It is raised inside the engine, which would swallow an Exception."""

    def __init__(self, promise, evidence):
        super().__init__(f'"{promise}": {evidence}')
        self.promise = promise


class Check:
    promise = ""

    def __init__(self, world):
        self.world, self.mirror = world, world.mirror

    def require(self, holds, evidence):
        if not holds:
            raise Violation(self.promise, evidence)


def grant_in(op, answer):
    is_grant = op.name == "Attach" and accepted(answer) and answer.HasField("grant")
    return answer.grant if is_grant else None


def replies_in(op, answer):
    if grant := grant_in(op, answer):
        return grant.results
    if not accepted(answer):
        return ()
    return [answer.reply] if op.name == "Ask" else answer.replies if op.name == "Wait" else ()


def awaited_by(op, mirror):
    """The ids that an open Wait or Ask is waiting for, and how many of them must end."""
    if op.name == "Wait":
        ids = list(dict.fromkeys(op.request.message_ids))
        return ids, op.request.count or len(ids)
    return ([id], 1) if (id := mirror.sent.get(sent_as(op, mirror))) else ([], 0)


def sent_as(op, mirror):
    """The project, sender and request id under which an Ask's request is stored."""
    asked = op.request.request
    if not op.turn:
        return op.call.project, asked.sender or op.bearer.name, asked.request_id
    turn = mirror.turns[op.turn]
    key = asked.key and f"mail\t{turn.work.scope}\t{asked.key}"
    return op.call.project, turn.session, key or asked.request_id


def open_waits(world):
    """The Waits and Asks that the engine has applied and not answered."""
    return [op for op in world.open if op.name in ("Wait", "Ask") and not op.call.sink.unapplied]
