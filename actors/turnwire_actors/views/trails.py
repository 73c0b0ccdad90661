"""A message's way through the delivery states."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.times import set_time
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.trail import stages_of
from turnwire_api import v1 as pb


def fill_trail(context: Context, out: pb.GetMessageResponse, message: Message) -> None:
    """`out` has the message already. A hold changes the state that is shown, and stores nothing."""
    for state, at in stages_of(message):
        set_time(out.trail.add(state=state or _first_state(context, message)).at, at)
    if out.trail[-1].state != out.message.state:
        out.trail.add(state=out.message.state)


def _first_state(context: Context, message: Message) -> pb.DeliveryState:
    recipient = context.find(message.to)
    starts_turn = message.expects_reply or message.details.wake
    is_parked = recipient and recipient.session.agent and not starts_turn
    return delivery.PARKED if is_parked else delivery.QUEUED
