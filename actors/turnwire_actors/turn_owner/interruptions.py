"""What an interrupt did. It cancels only the running turn, so its sender is told what goes on."""

from itertools import chain, islice

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN
from turnwire_actors.mail.message import OPEN, Message
from turnwire_actors.session.queries import is_undelivered
from turnwire_actors.session_actors import SessionActors
from turnwire_api import v1 as pb

_NAMED_IN_TEXT = 5


def note_interruption(context: Context, actors: SessionActors, request: Message) -> None:
    """Call it before the running turn is stopped."""
    owner, most = actors.owner, context.limits.list_items
    turn = owner.turn if owner.turn and not owner.turn.cancelled else None
    yielded = (message.number for message in context.messages.queues.scan(actors.name, [OPEN]))
    started = chain((work.request for work in owner.pending), yielded)
    others = (n for n in started if n and not (turn and n == turn.work.request))
    going_on = (n for n, one in actors.sent.items() if one.is_delegation or one.is_job)
    # What the cancelled work sent is withdrawn, unless it has been delivered.
    sent = [
        sent
        for sent in map(context.messages.__getitem__, islice(going_on, most))
        if not (turn and sent.details.scope == turn.work.scope and is_undelivered(sent))
    ]
    done = pb.Interruption(
        open_ids=map(context.id, dict.fromkeys(islice(others, most))),
        children=list(dict.fromkeys(m.to for m in sent if m.details.delegation))[:most],
        job_ids=[context.id(m.number) for m in sent if m.details.job_worker][:most],
    )
    if turn:
        done.turn_id = context.id(turn.number, TURN)
        done.message_id = context.id(turn.work.request)
    done.text = _describe(actors.name, done)
    _keep(context, request, done)


def note_no_turns(context: Context, request: Message) -> None:
    """For a recipient whose turns are out of reach, or that has none."""
    actors = context.find(request.to)
    if actors is None or not actors.session.agent:
        why = "is a plain mailbox, and has no turns" if actors else "is on another server"
        text = f"Nothing was interrupted: {request.to} {why}. The request is queued."
        _keep(context, request, pb.Interruption(text=text))


def _keep(context: Context, request: Message, done: pb.Interruption) -> None:
    request.details.interruption = done.SerializeToString()
    context.messages.touch(request)


def _describe(session: str, done: pb.Interruption) -> str:
    if not done.turn_id:
        text = f"Nothing was interrupted: {session} had no running turn."
    elif done.message_id:
        text = f"Interrupted turn {done.turn_id}, and cancelled its request {done.message_id}."
    else:
        text = f"Interrupted turn {done.turn_id}."
    lists = {"requests": done.open_ids, "children": done.children, "jobs": done.job_ids}
    rest = [f"{what} {_some(names[:])}" for what, names in lists.items() if names]
    if rest:
        text += f" These go on: {'; '.join(rest)}."
        text += f" To stop them, cancel the session's tree: turnwire cancel {session} --tree"
    return text


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED_IN_TEXT]) + (" and more" if names[_NAMED_IN_TEXT:] else "")
