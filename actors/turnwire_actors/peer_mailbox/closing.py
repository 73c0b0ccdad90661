"""The end of a deleted session's mailbox."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.peer_mailbox.leases import unsubscribe
from turnwire_actors.peer_mailbox.posting import set_members
from turnwire_actors.peer_mailbox.state import Room
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def on_close_mailbox(context: Context, signal: signals.CloseMailbox) -> None:
    name = signal.session
    for room in filter(None, (context.records.get(Room, key) for key in signal.rooms)):
        set_members(context, room.key, tuple(member for member in room.members if member != name))
    context.receivers.sole.pop(name, None)
    for receiver in context.receivers.by_session.pop(name, ()):
        receiver.sessions = tuple(other for other in receiver.sessions if other != name)
        for lane, credit in receiver.lanes.items():
            credit.ready.pop(name, None)
            receiver.blocked.pop((lane, name), None)
        if not receiver.sessions:
            gone = Refusal(pb.REASON_SESSION_NOT_FOUND, f"{name} has been deleted")
            context.changes.answers.append((receiver.call, gone))
            unsubscribe(context, receiver)
