"""Deletion: a tree's work is stopped, and then its sessions are erased one at a time.

One intent carries all of it, so it goes on after a crash. A session stays archived, and keeps its
name, until its last slice. Its mail goes last, since ending its work makes more. The project's
rooms and mail are searched once for the whole tree. Later sessions only search the newer mail.
"""

from collections.abc import Callable
from typing import TypeAlias

from turnwire_actors.context import Context
from turnwire_actors.kernel import steps
from turnwire_actors.kernel.records import CommandResult
from turnwire_actors.mail import keys
from turnwire_actors.peer_mailbox.state import Room
from turnwire_actors.session.cancelling import cancel_tree, roll_back
from turnwire_actors.session.creation import unindex
from turnwire_actors.session.erasing_mail import erase_mail, is_member
from turnwire_actors.session.queries import sessions_after
from turnwire_actors.session.state import DeletedName, OldState, SavedState, Sweep
from turnwire_actors.session_actors import RecoveryMarker, SessionActors
from turnwire_actors.transcripts import forget_spent
from turnwire_actors.turn_owner.state import Step, StepGroup, Turn
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

Erasure: TypeAlias = signals.EraseTree.Erasure

_STOPPED_AT_ONCE = 8
_CHECKED_AT_ONCE = 256
_ENTRIES_PER_ITEM = 8


def begin(context: Context, root: SessionActors, reason: str, result: str, *, tree: bool) -> None:
    if tree:
        cancel_tree(context, root.name, reason)
    _stop(context, root, reason)
    context.later(signals.EraseTree(root=root.name, reason=reason, result=result))


def _stop(context: Context, actors: SessionActors, reason: str) -> None:
    if not actors.session.deleting:
        actors.session.archived = actors.session.deleting = True
        roll_back(context, actors, 0, reason)
        # It is stored, so that it comes after the fenced turn has given its mail back.
        context.later(signals.EmptyMailbox(session=actors.name, reason=reason), actors.name)


def on_erase_tree(context: Context, signal: signals.EraseTree) -> None:
    """Another deletion may be at work on the same sessions, so each slice looks for them anew."""
    root = context.find(signal.root)
    if root and root.session.deleting:
        if signal.result not in context.sweeps:
            context.sweeps[signal.result] = Sweep(mail_after=root.session.first_number)
        sweep = context.sweeps[signal.result]
        if not sweep.has(root.session):
            sweep.add(root.session)
        if not sweep.has_stopped_all:
            _stop_descendants(context, signal, sweep)
        elif _has_work_ended(context, sweep):
            _erase_next(context, signal, sweep)
        if root.name in sweep.members:
            context.later(signal)
            return
    context.sweeps.pop(signal.result, None)
    context.changes.scrub = True


def _stop_descendants(context: Context, signal: signals.EraseTree, sweep: Sweep) -> None:
    names = sessions_after(context, signal.root, sweep.stopped_up_to, _STOPPED_AT_ONCE)
    for actors in map(context.actors, names):
        _stop(context, actors, signal.reason)
        sweep.add(actors.session)
        sweep.stopped_up_to = actors.name
    context.spend(4 * len(names))
    sweep.has_stopped_all = len(names) < _STOPPED_AT_ONCE


def _has_work_ended(context: Context, sweep: Sweep) -> bool:
    for _ in range(_CHECKED_AT_ONCE):
        if not sweep.ending or sweep.ending[0] in context.intents.fences:
            break
        sweep.ending.popleft()
    return not sweep.ending


def _erase_next(context: Context, signal: signals.EraseTree, sweep: Sweep) -> None:
    """Takes one session through as many of its parts as the slice allows."""
    current = signal.current
    actors = context.find(current.session)
    if actors is None or actors.session.first_number != current.first_number:
        [name] = sessions_after(context, signal.root, "", 1) or [signal.root]
        actors = context.actors(name)
        current.CopyFrom(Erasure(session=name, first_number=actors.session.first_number))
    if not sweep.has(actors.session):  # It is newer than the search for descendants.
        _stop(context, actors, signal.reason)
        sweep.add(actors.session)
        return
    while context.allowance and _PARTS[current.part](context, actors, current, sweep):
        if current.part == Erasure.PART_MAIL:
            del sweep.members[actors.name]
            _remove(context, actors)
            _count(context, signal.result)
            signal.ClearField("current")
            return
        current.part, current.after, current.after_key = current.part + 1, 0, ""  # type: ignore[assignment]


def _count(context: Context, key: str) -> None:
    result = context.records.get(CommandResult, key) or CommandResult(key, (0,))
    result.numbers = (result.numbers[0] + 1,)
    context.records.put(result, context.now)


# The parts of one session. Each does a slice, and says whether that was the last.


def _wait_for_work(context: Context, actors: SessionActors, current: Erasure, sweep: Sweep) -> bool:
    return actors.name not in context.intents.fences


def _erase_entries(context: Context, actors: SessionActors, current: Erasure, sweep: Sweep) -> bool:
    limit, end = _ENTRIES_PER_ITEM * steps.SLICE_ITEMS, context.last_position + 1
    page = context.reader.entries(actors.name, current.after, end, limit)
    if page:
        current.after = page[-1].position
        context.changes.erased_entries.append((actors.name, current.after))
        size = sum(len(entry.data) for entry in page)
        context.spend(len(page) // _ENTRIES_PER_ITEM + (size >> 14))
    return not page


def _erase_turns(context: Context, actors: SessionActors, current: Erasure, sweep: Sweep) -> bool:
    """From the latest back. Retention has removed the earliest, but perhaps not the last state."""
    number, records = current.after or actors.owner.last_turn, context.records
    while number and context.allowance:
        key = keys.of_number(number)
        turn = records.get(Turn, key)
        records.delete(Turn, key)
        records.delete(SavedState, key)
        current.after = number = turn.previous if turn else 0
        context.spend(1 + (len(turn.result) >> 14 if turn else 0))
    return not number


def _erase_states(context: Context, actors: SessionActors, current: Erasure, sweep: Sweep) -> bool:
    prefix = keys.old_state(actors.name, "")
    page = context.records.keys(OldState, current.after_key or prefix, context.allowance + 1)
    own, more = context.take(key for key in page if key.startswith(prefix))
    for key in own:
        context.records.delete(OldState, key)
        context.records.delete(SavedState, key.removeprefix(prefix))
        current.after_key = key
    return not more


def _erase_steps(context: Context, actors: SessionActors, current: Erasure, sweep: Sweep) -> bool:
    prefix = keys.steps_of(actors.name)
    page = context.records.keys(Step, current.after_key or prefix, context.allowance + 1)
    own, more = context.take(key for key in page if key.startswith(prefix))
    for key in own:
        context.records.delete(Step, key)
        context.records.delete(StepGroup, keys.group_of_step(key))
        current.after_key = key
    return not more


def _leave_rooms(context: Context, actors: SessionActors, current: Erasure, sweep: Sweep) -> bool:
    if sweep.has_left_rooms:
        return True
    for key in context.records.keys(Room, sweep.rooms_after, context.allowance + 1):
        room = context.records.get(Room, key)
        assert room
        cost = 1 + len(room.members) // 64
        for name in room.members:
            if is_member(context, sweep, name):
                context.send(signals.CloseMailbox(session=name, rooms=[key]))
                context.spend(cost)
                if not context.allowance:
                    return False
        sweep.rooms_after = key
        context.spend(cost)
        if not context.allowance:
            return False
    sweep.has_left_rooms = True
    return False  # The rooms must hear of it before the session is removed.


def _erase_mail(context: Context, actors: SessionActors, current: Erasure, sweep: Sweep) -> bool:
    return erase_mail(context, sweep) and actors.name not in context.intents.fences


_PARTS: dict[int, Callable[[Context, SessionActors, Erasure, Sweep], bool]] = {
    Erasure.PART_UNSPECIFIED: _wait_for_work,
    Erasure.PART_ENTRIES: _erase_entries,
    Erasure.PART_TURNS: _erase_turns,
    Erasure.PART_STATES: _erase_states,
    Erasure.PART_STEPS: _erase_steps,
    Erasure.PART_ROOMS: _leave_rooms,
    Erasure.PART_MAIL: _erase_mail,
}


def _remove(context: Context, actors: SessionActors) -> None:
    name, session, records = actors.name, actors.session, context.records
    assert not (actors.sent or actors.owner.unfinished_work), f"{name} still has work"
    context.changes.erased_entries.append((name, context.last_position))
    forget_spent(context, name)
    for part in (session, actors.owner, actors.mailbox, actors.supervision):
        records.delete(type(part), name)
    records.delete(RecoveryMarker, name)
    records.put(DeletedName(keys.hashed(name), session.generation, context.now))
    unindex(context, session)
    context.messages.forget_sender(name)
    context.messages.queues.cool(name)
    for timer in actors.supervision.timers:
        context.timers.cancel((signals.TimerDue, name, timer))
    context.timers.cancel((signals.BackoffDue, name))
    del context.loaded[name]
    context.to_recover.pop(name, None)
    context.changed.pop(name, None)
    for ready in context.ready.values():
        ready.pop(name, None)
    context.send(signals.CloseMailbox(session=name))
    context.send(signals.SessionDeleted(session=name))
    status = pb.SESSION_STATUS_ARCHIVED
    shown = pb.Session(name=name, generation=session.generation, status=status, deleted=True)
    context.announce(name, changed=shown)
    context.spend(4)
