"""Making sessions, within their parents' ceilings and their trees' limits."""

from collections.abc import Iterable, Sequence
from itertools import islice

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.refusal import Refusal, invalid
from turnwire_actors.mail import keys
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.state import Room
from turnwire_actors.session.state import DeletedName, Descendant, Session, Unnamed
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.views.sessions import session_view
from turnwire_api import v1 as pb

PROFILE = ("model", "permissions", "ceiling", "worktree", "labels")


def check_child(
    context: Context, parent: SessionActors, child: pb.CreateSessionRequest, name: str
) -> tuple[str, ...]:
    """Returns the child's ancestors."""
    ancestors = (*parent.session.ancestors, parent.name)
    if name in ancestors:
        raise invalid("name", f"{name} would be its own ancestor")
    context.limits.check("tree_depth", len(ancestors), f"the depth of {name}")
    check_ceiling(
        name, (*child.permissions, *child.ceiling.names), parent.name, parent.session.ceiling
    )
    return ancestors


def check_ceiling(name: str, asked: Iterable[str], parent: str, ceiling: Sequence[str]) -> None:
    if excess := sorted(set(asked).difference(ceiling)):
        raise Refusal(
            pb.REASON_CEILING_EXCEEDED,
            f"{name} asks for the permissions {excess}, and the ceiling of its parent "
            f"{parent} is {list(ceiling)}",
            permissions=",".join(excess),
        )


def draft(
    context: Context, request: pb.CreateSessionRequest, ancestors: Sequence[str], owner: str = ""
) -> Session:
    permissions = tuple(sorted(set(request.permissions)))
    ceiling = tuple(sorted(set(request.ceiling.names)))
    return Session(
        resolve(request.name, context.name, "name").full,
        request.agent,
        request.model,
        permissions,
        ceiling if request.HasField("ceiling") else permissions,
        request.worktree,
        dict(request.labels),
        tuple(ancestors),
        created_at=context.now,
        owner=owner,
    )


def existing(context: Context, session: Session, stated: Sequence[str]) -> SessionActors | None:
    """The live session of this name, if its agent, parent and `stated` parts match."""
    actors = context.find(session.key)
    if actors is None and context.records.get(Room, session.key):
        raise Refusal(pb.REASON_SESSION_EXISTS, f"{session.key} is the name of a room")
    if actors and actors.session.deleting:
        raise Refusal(pb.REASON_UNAVAILABLE, f"{actors.name} is still being deleted: try again")
    if actors and actors.session.archived and actors.name in context.intents.fences:
        raise Refusal(pb.REASON_UNAVAILABLE, f"{actors.name} is still being archived: try again")
    if actors is None or actors.session.archived:
        return None
    for part in ("agent", "parent", *stated):
        has = getattr(actors.session, part)
        if has != getattr(session, part):
            message = f"{actors.name} exists, with {part} {has!r}; archive it to use the name again"
            raise Refusal(pb.REASON_SESSION_EXISTS, message)
    return actors


def is_missing(context: Context, session: Session) -> bool:
    """Whether a first message must create it. One that exists needs only the same agent.

    An archived one is left to refuse the message, since a message is no decision to replace it.
    """
    actors = context.find(session.key)
    if actors is None or actors.session.deleting:
        return existing(context, session, ()) is None
    if actors.session.agent != session.agent and not actors.session.archived:
        text = f"{actors.name} exists, with agent {actors.session.agent!r}, not {session.agent!r}"
        raise Refusal(pb.REASON_SESSION_EXISTS, text)
    return False


def demanded(child: pb.CreateSessionRequest) -> list[str]:
    """The parts of the profile that a delegation chose. An existing child must match them.

    Permissions that were chosen, and not inherited, come with their ceiling.
    """
    return ["model"] * bool(child.model) + ["permissions"] * child.HasField("ceiling")


def create(context: Context, session: Session) -> SessionActors:
    actors = context.find(session.key)
    if actors is None:
        session.first_number = context.counters.number
        if deleted := context.records.get(DeletedName, keys.hashed(session.key)):
            session.generation = context.counters.generation_after(deleted.generation)
            session.deleted_generation, session.deleted_at = deleted.generation, deleted.at
            session.first_position = context.last_position
        actors = context.loaded[session.key] = SessionActors.new(session)
    else:
        # Its epochs go on rising, and answers to its old requests still find their way.
        old = actors.session
        session.generation = context.counters.generation_after(old.generation)
        session.sent_requests, session.children = old.sent_requests, old.children
        # Its history stays too, and a deletion must find all of that.
        session.first_number, session.first_position = old.first_number, old.first_position
        session.deleted_generation, session.deleted_at = old.deleted_generation, old.deleted_at
        session.far_children = old.far_children
        unindex(context, old)
        actors.session = session
    index(context, session)
    context.save(session)
    context.announce(actors.name, changed=session_view(context, actors))
    return actors


def update(context: Context, actors: SessionActors, request: pb.UpdateSessionRequest) -> None:
    session = actors.session
    if request.HasField("labels"):
        session.labels = dict(request.labels.values)
    if request.HasField("model"):
        session.model = request.model
    if request.HasField("permissions"):
        lost = set(session.permissions).difference(request.permissions.names)
        session.permissions = tuple(sorted(set(request.permissions.names)))
        session.ceiling = tuple(name for name in session.ceiling if name not in lost)
    if request.HasField("ceiling"):
        session.ceiling = tuple(sorted(set(request.ceiling.names)))
    context.save(session)
    context.announce(actors.name, changed=session_view(context, actors))


def index(context: Context, session: Session) -> None:
    for ancestor in filter(context.is_local, session.ancestors):
        context.records.put(Descendant(keys.descendant(ancestor, session.key)))


def unindex(context: Context, session: Session) -> None:
    for ancestor in filter(context.is_local, session.ancestors):
        context.records.delete(Descendant, keys.descendant(ancestor, session.key))


def adopt(context: Context, parent: SessionActors, child: str) -> None:
    """Remembers a child in another project, so that a tree cancel reaches it."""
    session = parent.session
    if child not in session.far_children:
        idle = (name for name in session.far_children if name not in session.children)
        surplus = max(len(session.far_children) + 1 - context.limits.list_items, 0)
        forgotten = set(islice(idle, surplus))
        session.far_children = (*(n for n in session.far_children if n not in forgotten), child)
        context.save(session)


def note_unnamed(context: Context, delegation: Message) -> None:
    context.records.put(Unnamed(keys.in_order(delegation.number), delegation.to, context.now))
