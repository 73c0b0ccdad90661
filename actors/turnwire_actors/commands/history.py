"""HistoryService's plain reads. Its streams are in `following`."""

import sys
from collections.abc import Callable

from turnwire_actors.commands import arguments
from turnwire_actors.commands.ownership import owns_message
from turnwire_actors.commands.scanning import (
    Scope,
    fill_page,
    last_position,
    not_found,
    position_in,
    readable,
    scan,
    sources_of,
    stored_session,
)
from turnwire_actors.context import Context
from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.kernel.times import seconds_of
from turnwire_actors.mail.message import Message
from turnwire_actors.session.queries import saved_state, sessions_after
from turnwire_actors.session.state import Session
from turnwire_actors.transcripts import spent
from turnwire_actors.views.messages import PAGE_BYTES, fill_record, weight
from turnwire_api import v1 as pb

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_MOST_TOKENS = 2**64 - 1
_AT_A_TIME = 64
_REQUESTS_SEARCHED = 4096
"""A filtered page ends after this many, however few of them match."""


def get_transcript(
    context: Context, caller: Caller, request: pb.GetTranscriptRequest
) -> Steps[pb.GetTranscriptResponse]:
    session = readable(context, caller, request.session, tree=request.tree)
    after = position_in(context, session, request.after, "after") or session.first_position
    before = last_position(context) + 1
    if request.before:
        before = min(before, position_in(context, session, request.before, "before"))
    sources, page = sources_of(context, session, tree=request.tree), list[pb.Entry]()
    filled = yield from fill_page(
        context,
        page,
        scan(sources, after, before, backwards=request.from_end),
        Scope(context, caller, session).shows,
        arguments.page_size(request.page_size),
    )
    response = pb.GetTranscriptResponse(more=filled.more)
    response.entries.extend(reversed(page) if request.from_end else page)
    if request.tree and not (request.after or request.before):
        response.errors.extend((yield from _visit_tree(context, session, lambda name: None)))
    if readable(context, caller, request.session).first_position != session.first_position:
        raise not_found(session.key)  # It was deleted between two slices.
    return response


def get_usage(
    context: Context, caller: Caller, request: pb.GetUsageRequest
) -> Steps[pb.GetUsageResponse]:
    session = readable(context, caller, request.session, tree=request.tree)
    response = pb.GetUsageResponse(total=pb.Usage())
    total, shares = response.total, dict[str, pb.Usage]()

    def add(name: str) -> None:
        if not (sums := spent(context, name)):
            return
        share = pb.Usage(cost=sums.cost, **{field: getattr(sums, field) for field in _TOKENS})
        total.cost = min(total.cost + share.cost, sys.float_info.max)
        for field in _TOKENS:
            setattr(total, field, min(getattr(total, field) + getattr(share, field), _MOST_TOKENS))
        # The descendants come in order, but the session itself may belong anywhere among them.
        if share.ByteSize() and len(shares) <= arguments.MAX_PAGE_SIZE:
            shares[name] = share

    add(session.key)
    if request.tree:
        response.errors.extend((yield from _visit_tree(context, session, add)))
    for name in sorted(shares)[: arguments.MAX_PAGE_SIZE]:
        response.by_session[name].CopyFrom(shares[name])
    return response


def _visit_tree(context: Context, root: Session, visit: Callable[[str], None]) -> Steps[list[str]]:
    """Visits the descendants in this project by name. Returns an error for each one elsewhere."""
    elsewhere, after = list(root.far_children), ""
    while names := sessions_after(context, root.key, after, _AT_A_TIME):
        for name in names:
            if session := stored_session(context, name):
                visit(name)
                if len(elsewhere) < arguments.MAX_PAGE_SIZE:
                    elsewhere += session.far_children
            yield from context.pace(3)
        after = names[-1]
    return [
        f"{name}: it is in another project, and must be read there"
        for name in elsewhere[: arguments.MAX_PAGE_SIZE]
    ]


def get_state(context: Context, caller: Caller, request: pb.GetStateRequest) -> pb.GetStateResponse:
    session, response = readable(context, caller, request.session), pb.GetStateResponse()
    if state := saved_state(context, session.state_turn):
        response.state.MergeFromString(state)
    return response


def list_requests(
    context: Context, caller: Caller, request: pb.ListRequestsRequest
) -> Steps[pb.ListRequestsResponse]:
    matches, size = request_filter(caller, request), arguments.page_size(request.page_size)
    after, response = arguments.page_number(request.page_token), pb.ListRequestsResponse()
    space, searched, found = PAGE_BYTES, 0, response.requests
    first = max(_first_number(context, name) for name in _parties(caller, request))
    while some := context.reader.requests(after, _AT_A_TIME, backwards=request.newest_first):
        for message in some:
            if message.number > first and _is_listed(context, caller, message) and matches(message):
                space -= weight(message)
                if len(found) == size or (found and space < 0):
                    response.next_page_token = str(after)
                    return response
                fill_record(context, found.add(), context.messages.queues.adopt(message))
                context.effort += 2
            after = message.number
        if (searched := searched + len(some)) >= _REQUESTS_SEARCHED:
            response.next_page_token = str(after)
            break
        yield from context.pace(len(some))
    return response


def _first_number(context: Context, name: str) -> int:
    """Requests up to this number are those of a deleted session whose name has been taken."""
    session = stored_session(context, name) if context.is_local(name) else None
    return session.first_number if session and session.deleted_generation else 0


def _parties(caller: Caller, request: pb.ListRequestsRequest) -> tuple[str, str]:
    """The recipient and the sender to look for. An empty one stands for any."""
    to, sender = request.session and resolve(request.session, caller.home).full, request.sender
    if sender and not sender.startswith("@"):
        sender = resolve(sender, caller.home, "sender").full
    return to, sender


def _is_listed(context: Context, caller: Caller, message: Message) -> bool:
    """One for another project of this server is listed there."""
    return (
        message.kind == pb.KIND_REPLY_REQUIRED
        and (message.to.startswith(f"{context.name}/") or "@" in message.to)
        and owns_message(context, caller, message)
    )


def request_filter(caller: Caller, request: pb.ListRequestsRequest) -> Callable[[Message], bool]:
    if request.open_only and request.outcome:
        raise invalid("open_only", "cannot be given together with outcome")
    if request.outcome not in pb.Outcome.values():
        raise invalid("outcome", f"is {request.outcome}, which is not an outcome")
    to, sender = _parties(caller, request)
    outcome, open_only, since = request.outcome, request.open_only, seconds_of(request.since)
    # A time that was read from a request must find that request, although it was rounded.
    since -= 1e-6

    return lambda message: (
        to in ("", message.to)
        and sender in ("", message.sender)
        and (message.is_open if open_only else outcome in (0, message.details.outcome))
        and message.enqueued_at >= since
    )
