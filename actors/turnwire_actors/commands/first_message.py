"""`SendRequest.create`: a message that creates its recipient, in its own commit."""

from turnwire_actors.commands import arguments
from turnwire_actors.commands.sessions import check_profile
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import Address
from turnwire_actors.kernel.refusal import denied, invalid
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.posting import Draft, check_first, post
from turnwire_actors.session import creation
from turnwire_actors.session.queries import check_founding
from turnwire_api import v1 as pb


def post_creating(context: Context, draft: Draft, to: Address, agent: str) -> Message:
    """Whatever could refuse the message is checked before the session is made."""
    if draft.by_turn:
        raise denied("a turn cannot use create: delegate instead")
    if to.link:
        raise invalid("create", f"cannot make {to.full}, which is on another server")
    arguments.name(context.limits, agent, "create")
    profile = pb.CreateSessionRequest(name=to.full, agent=agent)
    check_profile(context.limits, profile)
    if to.place != context.name:
        return post(context, draft, to, pb.ParcelChild(session=profile))
    session = creation.draft(context, profile, (), draft.details.owner)
    if creation.is_missing(context, session):
        check_founding(context)
        check_first(context, draft, to.full)
        creation.create(context, session)
    return post(context, draft, to)
