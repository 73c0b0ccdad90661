"""Discarding work that a hold keeps back."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN, WORK, parse_id
from turnwire_actors.kernel.intents import Progress
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import OPEN
from turnwire_actors.mail.outcomes import cancel_request
from turnwire_actors.session.queries import active_after
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.supervisor.holds import record
from turnwire_actors.supervisor.reports import drop_report
from turnwire_actors.supervisor.state import EVERYWHERE, PROJECT, Hold
from turnwire_actors.views.items import held_item, held_items
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

_FIRST_ITEMS = 8
"""Each is costly, and a few commands' first slices may share a batch with responses."""


def discard(context: Context, action: Hold, items: list[pb.Item]) -> Steps[Hold]:
    """With no items, everything in the action's scope. Returns the action, with its count."""
    progress = Progress(keys.DISCARD, action.scope, action.by, context.now)
    command, mark = context.intents.begin(progress), context.next_number()
    signal = signals.DiscardHeld(scope=action.scope, by=action.by, reason=action.reason)
    signal.at, signal.before = action.at, mark
    signal.items.extend(items)
    context.allowance = min(context.allowance, _FIRST_ITEMS)
    on_discard_held(context, signal)
    yield from command.finish()
    action.count = signal.count
    return action


def on_discard_held(context: Context, signal: signals.DiscardHeld) -> None:
    reason = f"discarded by {signal.by}" + (f": {signal.reason}" if signal.reason else "")
    items, more = _named(context, signal) if signal.items else _all(context, signal)
    for item in items:
        _discard(context, context.actors(item.session), item, reason)
    signal.count += len(items)
    if more:
        context.later(signal)
    else:
        action = Hold(pb.HOLD_ACTION_DISCARD, signal.scope, signal.by, signal.at, signal.reason)
        action.count = signal.count
        record(context, action)


def _named(context: Context, signal: signals.DiscardHeld) -> tuple[list[pb.Item], bool]:
    named, more = context.take(signal.items)
    # A session may have been deleted since the first slice.
    found = [
        held_item(context, its, item.id) for item in named if (its := context.find(item.session))
    ]
    del signal.items[: len(named)]
    return list(filter(None, found)), more


def _all(context: Context, signal: signals.DiscardHeld) -> tuple[list[pb.Item], bool]:
    names, after = [signal.scope], ""
    if signal.scope in (EVERYWHERE, PROJECT):
        names, after = active_after(context, "", signal.after_session)
    found: list[pb.Item] = []
    for actors in filter(None, map(context.find, names)):
        after_item = signal.after if actors.name == signal.session else 0
        items, more = context.take(held_items(context, actors, after_item, signal.before))
        found += items
        if more:
            signal.session = actors.name
            signal.after = parse_id(items[-1].id)[2] if items else after_item
            return found, True
        signal.after_session = actors.name
    signal.after_session = after
    return found, bool(after)


def _discard(context: Context, actors: SessionActors, item: pb.Item, reason: str) -> None:
    _, id_type, number = parse_id(item.id)
    name, turn = actors.name, actors.owner.turn
    if id_type == WORK:
        drop_report(context, actors, number)
        context.send(signals.DiscardWork(session=name, work=number, reason=reason))
    elif id_type == TURN:
        if turn and turn.number == number:
            context.send(
                signals.DiscardWork(session=name, work=turn.work.number, reason=reason, fence=True)
            )
    elif (message := context.messages[number]).is_open or message.state in delivery.WAITING:
        details = message.details
        if message.is_open:
            cancel_request(
                context, number, reason, delivery.DISCARDED, disarm=bool(details.job_worker)
            )
        else:
            context.send(signals.DiscardMail(message=number, reason=reason))
        # A request that has yielded for this would otherwise wait for ever.
        served = context.messages.find(details.scope)
        if (details.in_reply_to or details.job_worker) and served and served.queue == OPEN:
            cancel_request(context, served.number, reason)
