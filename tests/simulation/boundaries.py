"""Checks that each actor changes only what it owns, and sends only the signals that it declares.

It watches every assignment to a message or to an actor's state, and finds the actor from the
stack. That is slow, so only some seeds run under it.
"""

import logging
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from functools import cache
from pathlib import Path
from unittest.mock import patch

import turnwire_actors
from turnwire_actors.kernel.base import Kernel
from turnwire_actors.kernel.records import Records
from turnwire_actors.mail.message import Details, Message, Question
from turnwire_actors.mail.owners import CACHING, OWNERS
from turnwire_actors.peer_mailbox import state as peer_mailbox
from turnwire_actors.session import state as session
from turnwire_actors.supervisor import state as supervisor
from turnwire_actors.transcripts import Spent
from turnwire_actors.turn_owner import state as turn_owner
from turnwire_api import internal

PROMISE = "each field has one owner"
SEEDS = 4
"""One seed in this many is checked."""

_ROOT = Path(turnwire_actors.__file__).parent
_SHARED = ("kernel", "mail", "context.py", "session_actors.py")
_STATE = {
    "session": (session.Session, session.WakeGroup, session.SavedState),
    "turn_owner": (
        turn_owner.TurnOwner,
        turn_owner.Turn,
        turn_owner.Work,
        turn_owner.Step,
        turn_owner.StepGroup,
    ),
    "peer_mailbox": (
        peer_mailbox.PeerMailbox,
        peer_mailbox.Receiver,
        peer_mailbox.ClosedTask,
        peer_mailbox.Room,
    ),
    "supervisor": (
        supervisor.Supervisor,
        supervisor.Supervision,
        supervisor.Timer,
        supervisor.Cause,
    ),
    "transcripts": (Spent,),
}
_OUTPUT = ("last_piece", "output_bytes", "output_cut")
"""The fields of a turn that the transcripts keep. They are stored with its TurnOwner."""
_OWNER_OF_STATE = {cls: actor for actor, classes in _STATE.items() for cls in classes}


class Boundaries:
    promise = PROMISE


def folder_of(actor):
    return internal.Actor.Name(actor).removeprefix("ACTOR_").lower()


def declared(signal):
    return signal.DESCRIPTOR.GetOptions().Extensions[internal.signal]


_OWNER_OF_FIELD = {name: folder_of(actor) for actor, names in OWNERS.items() for name in names}


@contextmanager
def watched():
    stamped = {}  # By id. Holding them keeps an id from being used again.

    def set_on_mail(part, name, value):
        frame = sys._getframe(1)
        if name == "details":
            stamped.update({id(one): one for one in (value, value.question) if one})
        is_stamped = type(part) is Message or id(part) in stamped
        if frame.f_code.co_name != "__init__" and is_stamped and name not in CACHING:
            _require(frame, _OWNER_OF_FIELD.get(name), f"a message's {name}")
        object.__setattr__(part, name, value)

    def set_on_state(state, name, value):
        if (frame := sys._getframe(1)).f_code.co_name not in ("__init__", "__post_init__"):
            owner = "transcripts" if name in _OUTPUT else _OWNER_OF_STATE[type(state)]
            _require(frame, owner, f"{type(state).__name__}.{name}")
        object.__setattr__(state, name, value)

    def put(records, record, ended_at=0.0):
        frame = sys._getframe(1)
        saves_output = type(record) is turn_owner.TurnOwner and _author(frame) == "transcripts"
        if (owner := _OWNER_OF_STATE.get(type(record))) and not saves_output:
            _require(frame, owner, f"a {type(record).__name__}")
        real_put(records, record, ended_at)

    def init(kernel, *arguments):
        def send(signal):
            sender = _author(sys._getframe(1))
            if sender in _STATE and sender not in map(folder_of, getattr(declared(signal), "from")):
                _report(f"{sender} sent {type(signal).__name__}, undeclared")
            kernel.signals.append(signal)

        real_init(kernel, *arguments)
        kernel.send = send

    real_put, real_init = Records.put, Kernel.__init__
    with ExitStack() as stack:
        for cls in (Message, Details, Question):
            stack.enter_context(patch.object(cls, "__setattr__", set_on_mail))
        for cls in _OWNER_OF_STATE:
            stack.enter_context(patch.object(cls, "__setattr__", set_on_state))
        stack.enter_context(patch.object(Records, "put", put))
        stack.enter_context(patch.object(Kernel, "__init__", init))
        yield


def unknown_fields():
    """Those that the table of owners names, and no message has."""
    known = {field.name for cls in (Message, Details, Question) for field in fields(cls)}
    return {*_OWNER_OF_FIELD, *CACHING} - known


def _require(frame, owner, what):
    if (author := _author(frame)) and author != owner:
        _report(f"{author} wrote {what}, which belongs to {owner or 'nobody'}")


def _report(text):
    """The engine would catch an exception as a bug, so this goes straight to the world's log."""
    logging.getLogger("turnwire_services").error(text, extra={"promise": PROMISE})


def _author(frame):
    """The part of the actors' package that is running, or "" for code outside it."""
    while (part := _part_of(frame.f_code.co_filename)) in _SHARED:
        frame = frame.f_back
    return part


@cache
def _part_of(filename):
    path = Path(filename)
    return path.relative_to(_ROOT).parts[0] if path.is_relative_to(_ROOT) else ""
