"""The sessions of every run, and the mail that passes between them."""

from google.protobuf.timestamp_pb2 import Timestamp

from turnwire_api import v1 as pb

AGENT = "bot"
PROJECTS = ("p", "q")
PARENTS = {"p/c": "p/a"}
AGENTS = ("p/a", "p/b", "p/c", "q/x")
MAILBOXES = ("p/box", "q/box")
CHILDREN = ("p/c", "p/kid", "q/far")
ROOM = "p/room"
SESSIONS = (*AGENTS, *MAILBOXES)
_ADDRESSES = (*AGENTS, *AGENTS, "p/a", "p/b", *SESSIONS, "p/box", "p/kid", "q/far")


def anyone(dice):
    return dice.favourite(_ADDRESSES)


def request(dice, now):
    return {
        **_mail(dice, now),
        "kind": pb.KIND_REPLY_REQUIRED,
        "mode": dice.pick(0, 0, 0, 0, pb.MODE_QUEUE, pb.MODE_STEER, pb.MODE_STEER),
        "deadline": dice.duration(0.1),
        "task": dice.pick("", "", "", "", "one", "two"),
    }


def ambient(dice, now):
    mail = _mail(dice, now)
    if dice.chance(0.15):
        return {**mail, "kind": pb.KIND_TERMINAL, "task": dice.pick("one", "two")}
    return {
        **mail,
        "to": ROOM if dice.chance(0.1) else mail["to"],
        "kind": pb.KIND_INFORMATIONAL,
        "task": dice.pick("", "", "one", "two"),
        "supersede": dice.pick("", "progress"),
    }


def _mail(dice, now):
    later = Timestamp(seconds=int(now) + dice.pick(1, 3)) if dice.chance(0.08) else None
    return {
        "to": anyone(dice),
        "body": dice.body(),
        "request_id": dice.id(),
        "deliver_at": later,
        "ttl": dice.duration(0.08),
    }
