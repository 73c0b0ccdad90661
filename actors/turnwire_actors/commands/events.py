"""EventService: the snapshot that a watch begins with."""

from functools import partial
from itertools import chain

from turnwire_actors.commands import arguments, lookups
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.kernel.times import timestamp
from turnwire_actors.session.queries import each_session, unanswered
from turnwire_actors.views.messages import PAGE_BYTES, each_in_page
from turnwire_actors.views.sessions import confirmation_view, question_view, session_view
from turnwire_api import v1 as pb


def snapshot(context: Context, caller: Caller, request: pb.WatchRequest) -> Steps[pb.Event]:
    """It is made in slices, so a part of it can be newer than its sequence, but none is older."""
    root = request.session and lookups.session(context, request.session, archived=True).name
    event = pb.Event(sequence=context.counters.events, at=timestamp(context.now), session=root)
    found, most = event.snapshot, arguments.MAX_PAGE_SIZE
    space = PAGE_BYTES
    for name in chain(filter(None, [root]), each_session(context, root)):
        if len(found.sessions) == most or space < 0:
            found.truncated = True
            break
        if actors := context.find(name):
            found.sessions.append(session_view(context, actors))
            space -= found.sessions[-1].ByteSize()
        yield from context.pace(6)
    more = yield from each_in_page(
        context, partial(unanswered, context, root, for_input=False), 0, most,
        lambda asked: found.confirmations.append(confirmation_view(context, asked)),
    )  # fmt: skip
    found.truncated |= bool(more)
    if root in context.questions and event.ByteSize() > PAGE_BYTES:
        found.truncated = True
    elif root in context.questions:
        more = yield from each_in_page(
            context, partial(unanswered, context, root, for_input=True), 0, most,
            lambda asked: found.questions.append(question_view(context, asked)),
        )  # fmt: skip
        found.truncated |= bool(more)
    return event
