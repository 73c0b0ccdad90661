"""Retention of durable steps. Doing it here costs the end of a request nothing."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import RESULTS
from turnwire_actors.peer_mailbox.queries import replies_for
from turnwire_actors.turn_owner.state import Step, StepGroup

_PAGE = 32


def remove_old_steps(context: Context) -> Steps[None]:
    """Removes the steps of old work, once no turn can do any more of that work."""
    cutoff, after = context.now - context.limits.retention_seconds, ""
    while True:
        page = context.reader.page(StepGroup, after, _PAGE)
        old = [group for group in page if group.since < cutoff]
        for group in old:
            if not _may_go_on(context, group.session, int(group.key)):
                yield from _remove(context, group)
            yield from context.pace(4)
        if not old or len(page) < _PAGE:
            return
        after = page[-1].key
        yield MORE


def _may_go_on(context: Context, session: str, scope: int) -> bool:
    """A result can wake the work even after its request has ended."""
    actors = context.find(session)
    return actors is not None and (
        context.messages.is_open(scope)
        or session in context.intents.fences
        or any(work.scope == scope for work in actors.owner.unfinished_work)
        or any(sent.scope == scope for sent in actors.sent.values())
        or any(replies_for(context, session, RESULTS, scope))
    )


def _remove(context: Context, group: StepGroup) -> Steps[None]:
    after = prefix = keys.step(group.session, int(group.key), "")
    while own := [k for k in context.records.keys(Step, after, _PAGE) if k.startswith(prefix)]:
        for after in own:
            context.records.delete(Step, after)
        yield from context.pace(len(own))
    context.records.delete(StepGroup, group.key)
