"""Tells subscribed mailboxes of an event, in the commit of that event.

A notification is ordinary mail from the system, and reaches another project by the outbox. It has
the id of the message that it is about, and none of that message's content or names. So deleting a
session leaves nothing of it in any subscriber's mailbox, in whichever project that is.
"""

import json

from google.protobuf.timestamp_pb2 import Timestamp

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import SYSTEM, resolve
from turnwire_actors.kernel.times import set_time
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery
from turnwire_actors.mail.message import DONE, Message
from turnwire_actors.peer_mailbox.filing import accept
from turnwire_actors.peer_mailbox.queries import has_space
from turnwire_actors.supervisor.queries import subscriptions
from turnwire_actors.supervisor.state import Subscription
from turnwire_api import internal as signals
from turnwire_api import v1 as pb


def on_notify(context: Context, signal: signals.Notify) -> None:
    subscribed, subject = subscriptions(context), context.messages[signal.message]
    if not subscribed or subject.to in subscribed:
        return  # A notification that becomes a dead letter must not cause another.
    recipient = context.find(subject.to)
    if recipient and recipient.session.deleting:
        return
    for mailbox, subscription in sorted(subscribed.items()):
        if _is_for(context, subscription, signal.topic, subject):
            _send(context, mailbox, signal.topic, subject)


def _is_for(context: Context, wanted: Subscription, topic: pb.Topic, subject: Message) -> bool:
    if topic not in wanted.events or not wanted.covers(context.name):
        return False
    # A request between two projects has a record in each. Its sender's tells of it, if that can.
    return topic != pb.TOPIC_SETTLED or not wanted.covers(subject.details.return_to)


def _send(context: Context, mailbox: str, topic: pb.Topic, subject: Message) -> None:
    set_time(at := Timestamp(), context.now)
    event, id = word(pb.Topic, topic), context.id(subject.number)
    content = {"event": event, "id": id, "at": at.ToJsonString()}
    body = pb.Body(json=json.dumps(content)).SerializeToString()
    message = context.messages.stamp(pb.KIND_INFORMATIONAL, SYSTEM, mailbox, pb.ORIGIN_SYSTEM, body)
    project, actors = resolve(mailbox, "").project, context.find(mailbox)
    if project != context.name and context.outbox.has_space(project, pb.LANE_AMBIENT):
        context.outbox.add_mail(message, project, pb.Parcel())
    elif actors and not actors.session.archived and has_space(context, [mailbox], pb.LANE_AMBIENT):
        accept(context, actors, message)
    else:  # The event itself is never refused.
        context.messages.file(message, delivery.DISCARDED, DONE)
