"""Runs a seed with and without the short cut for small mail, and compares what clients saw.

The second run takes the same random choices for as long as its clients are told the same, so the
first step that differs shows the cause. `_seen` lists the differences that a client may not rely
on, and `_may_part` the ones after which two runs can no longer be compared.
"""

from collections import defaultdict
from copy import copy
from itertools import zip_longest
from unittest.mock import patch

from tests.simulation.calls import Op, accepted, mail_in
from tests.simulation.promises.check import Violation
from tests.simulation.run import STEPS, Result, simulate
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.peer_mailbox import short_cut
from turnwire_api import v1 as pb
from turnwire_services.engine.call import Shape
from turnwire_services.rpc.routes import ROUTES


class Sameness:
    promise = "the short cut changes nothing that clients see"


def without_the_short_cut():
    return patch.object(short_cut, "ready_receivers", lambda *arguments: None)


def queueing_one_by_one():
    return patch.object(short_cut, "can_queue", lambda *arguments: False)


def simulate_both_ways(seed, steps=STEPS):
    first = simulate(seed, steps)
    if first.violation or not first.world.reached["bundled"]:
        return first  # If no mail took the short cut, the second run would be the same run.
    if first.world.parks_at_every_read:
        return first  # The two would read other rows, and so answer in other steps.
    # Mail that queued in place of skipping its queue would be in other segments, and kept longer.
    with queueing_one_by_one() if first.world.has_segments else without_the_short_cut():
        second = simulate(seed, steps)
    if second.violation:
        second.world.note("this run was without the short cut")
        return second
    try:
        compare(first.world, second.world)
    except Violation as violation:
        return Result(first.world, violation)
    return first


def compare(short, long):
    unheard, deleting, is_moving = "", set(), False
    for step, (one, other) in enumerate(zip_longest(_steps(short), _steps(long), fillvalue={})):
        if short.limits.lane_messages < Limits().lane_messages and _lost_receipts(one):
            unheard = "a crash may have hidden that a lane had room sooner"
        deleting.update(key[1] for key in one if key[0] == "deleting")
        was_moving, is_moving = is_moving, ("moving", "times") in {*one, *other}
        if one == other:
            deleting -= {number for number in deleting if _has_ended(one, number)}
            continue
        if deleting:  # Mail that shares a row changes where its slices end.
            unheard = "a deletion may have taken other slices"
        if was_moving or is_moving:  # It looks at each message that is not packed.
            unheard = "moving times may have taken other slices"
        if reason := _may_part(one, other) or unheard:
            short.reached[f"the two runs part: {reason}"] += 1
            return
        key = next(key for key in (*one, *other) if one.get(key) != other.get(key))
        sides = f"{one.get(key)} with it, and {other.get(key)} without"
        raise Violation(Sameness.promise, f"in step {step}, {key} is {sides}")
    short.reached["the two runs agree"] += 1


def _steps(world):
    seen = defaultdict(list)
    for _, entry in world.trace:
        if entry == "step":
            yield dict(seen)
            seen.clear()
        for key, value in _seen(entry, seen):
            seen[key].append(value)
    yield dict(seen)


def _seen(entry, step):
    """Yields what a client learnt, under a key. Order counts only among those of one key.

    Within one commit, nothing is promised of the order of different calls' answers, of different
    lanes, or of different messages' events, nor of how a stream's mail is split into frames.
    """
    match entry:
        case Op(name="DeleteSession") as op:
            yield ("deleting", op.number), True
        case (Op() as op, Refusal() as refusal):
            yield ("answer", op.number, op.name), refusal.encode()
        case (Op(name="Receive") as op, answer) if accepted(answer) and mail_in(answer):
            for message in mail_in(answer):
                yield ("mail", op.number, message.kind, bool(message.in_reply_to)), message
        case (Op(name="BatchSend") as op, answer):
            receipts, id = mail_in(answer), op.request.request_id
            if id and ("batch", id) in step:
                receipts = [_without_progress(receipt) for receipt in receipts]
            yield ("batch", id), True
            yield ("receipts", op.number), (receipts, dict(answer.refusals))
        case (Op() as op, answer):
            yield ("answer", op.number, op.name), answer
        case ("event", project, pb.Event() as event):
            yield ("events", project), event
        case ("event", project, (number, *change)):
            yield ("events", f"{project}:m{number}"), change
        case "times moved in slices":
            yield ("moving", "times"), True
        case ("removed", id):
            yield ("removed", id), True


def _without_progress(receipt):
    """A repeat's receipt shows where its mail is now, which differs within the first's commit."""
    bare = copy(receipt)
    for field in ("state", "attempts", "delivered_at"):
        bare.ClearField(field)
    return bare


def _may_part(short, long):
    """The short cut may give a client more than the long way, in two cases, and never less.

    A deletion may also take other commits, since its slices count the rows that it searches, and
    a read may be answered in another step.
    """
    removed = [{key for key in seen if key[0] == "removed"} for seen in (short, long)]
    if removed[0] < removed[1]:
        # Mail that took it together shares a row, which is kept until all of that mail is old.
        return "retention kept mail for longer"
    if _full_lanes(short) < _full_lanes(long):
        # Mail that took it has left its lane at once, and not at the end of the commit.
        return "a lane had room sooner"
    if any(key[::2] == ("answer", "DeleteSession") for key in short.keys() ^ long.keys()):
        return "a deletion took more slices, or fewer"
    differing = {key for key in {*short, *long} if short.get(key) != long.get(key)}
    if differing <= short.keys() ^ long.keys() and all(map(_is_read, differing)):
        # Mail in a bundle takes other effort to load, and a read waits for a step with room.
        return "a read waited for another step"
    return ""


def _is_read(key):
    command = key[0] == "answer" and ROUTES[key[2]].command
    return bool(command) and command.shape is Shape.READ


def _has_ended(seen, deletion):
    answers = seen.get(("answer", deletion, "DeleteSession"), ())
    outages = ("UNAVAILABLE", "STORAGE_FAILED")
    return any(getattr(answer, "reason", "") not in outages for answer in answers)


def _lost_receipts(seen):
    answers = (values for key, values in seen.items() if key[::2] == ("answer", "BatchSend"))
    return any(refusal.reason == "UNAVAILABLE" for values in answers for refusal in values)


def _full_lanes(seen):
    refusals = []
    for (what, *_), values in seen.items():
        if what == "receipts":
            refusals += values[0][1].values()
        elif what == "answer":
            refusals += [value for value in values if isinstance(value, pb.Refusal)]
            refusals += [r for v in values for r in getattr(v, "refusals", {}).values()]
    return sum(refusal.metadata.get("limit") == "lane_messages" for refusal in refusals)
