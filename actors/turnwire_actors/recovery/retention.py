"""The part of retention that needs the actors. The store sweeps the rest by itself."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.mail import keys
from turnwire_actors.mail.sequences import Sender
from turnwire_actors.session.creation import unindex
from turnwire_actors.session.state import SavedState, Unnamed
from turnwire_actors.session_actors import RecoveryMarker, SessionActors
from turnwire_actors.supervisor.queries import holds_on
from turnwire_actors.transcripts import forget_spent
from turnwire_actors.turn_owner.state import Turn

_PAGE = 32


def remove_unnamed(context: Context) -> Steps[None]:
    """Removes children that their delegations did not name, once they are old and unused."""
    cutoff, after = context.now - context.limits.retention_seconds, ""
    while True:
        page = context.reader.page(Unnamed, after, _PAGE)
        old = [child for child in page if child.created_at < cutoff]
        for child in old:
            actors = context.find(child.session)
            if actors is None or actors.session.created_at != child.created_at:
                # It has been deleted, or someone has chosen this name since.
                context.records.delete(Unnamed, child.key)
            elif not context.messages.find(int(child.key)) and _is_unused(context, actors):
                context.records.delete(Unnamed, child.key)
                _remove(context, actors)
        if len(old) < _PAGE:
            return
        after = old[-1].key
        yield MORE


def _is_unused(context: Context, actors: SessionActors) -> bool:
    name = actors.name
    return not (
        actors.needs_recovery
        or actors.session.deleting
        or actors.session.children
        or name in context.changed
        or any(queue and queue.depth for queue in context.messages.queues.mailboxes.get(name, ()))
        or holds_on(context, actors)
        or context.records.get(Turn, keys.of_number(actors.owner.last_turn))
    )


def _remove(context: Context, actors: SessionActors) -> None:
    name = actors.name
    for part in (actors.session, actors.owner, actors.mailbox, actors.supervision):
        context.records.delete(type(part), name)
    context.records.delete(RecoveryMarker, name)
    context.records.delete(Sender, name)
    forget_spent(context, name)
    context.records.delete(SavedState, keys.of_number(actors.session.state_turn))
    context.to_recover.pop(name, None)
    unindex(context, actors.session)
    context.ready[actors.session.agent].pop(name, None)
    context.messages.queues.cool(name)
    del context.loaded[name]
