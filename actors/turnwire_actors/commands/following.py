"""The stored part of FollowTranscript and StreamReply: one page, and what to listen for next."""

from collections.abc import Iterator

from turnwire_actors.commands import lookups
from turnwire_actors.commands.arguments import MAX_PAGE_SIZE
from turnwire_actors.commands.ownership import owns_message
from turnwire_actors.commands.scanning import (
    Scope,
    fill_page,
    last_position,
    not_found,
    position_in,
    readable,
    root_of,
    scan,
    sources_of,
    stored_session,
)
from turnwire_actors.context import Context
from turnwire_actors.kernel.caller import Caller
from turnwire_actors.kernel.changes import OpenCall
from turnwire_actors.kernel.entries import Entry
from turnwire_actors.kernel.refusal import Refusal
from turnwire_actors.kernel.steps import Steps
from turnwire_actors.mail.message import Message
from turnwire_actors.peer_mailbox.queries import no_such_message
from turnwire_actors.session.queries import sessions_after
from turnwire_actors.session.state import Session
from turnwire_actors.views.entries import stand_in
from turnwire_actors.views.positions import parse_position
from turnwire_api import v1 as pb
from turnwire_api.internal import CatchUpRequest, CatchUpResponse, Cursor, TailRequest, TailResponse


def tail(context: Context, caller: Caller, request: TailRequest, call: OpenCall) -> None:
    """The engine feeds it. It runs again after a reload, when a commit may have gone unheard."""
    if request.pointers:
        context.followers.add(call, request.session)
    opening = TailResponse(catch_up=True, position=last_position(context))
    context.changes.answers.append((call, opening))


def catch_up(context: Context, caller: Caller, request: CatchUpRequest) -> Steps[CatchUpResponse]:
    cursor = request.cursor if request.HasField("cursor") else None
    until = min(request.until or last_position(context), last_position(context))
    if request.HasField("follow"):
        return _follow(context, caller, request.follow, cursor, until)
    return _stream(context, caller, request.reply, cursor, until)


def _follow(
    context: Context,
    caller: Caller,
    request: pb.FollowTranscriptRequest,
    cursor: Cursor | None,
    last: int,
) -> Steps[CatchUpResponse]:
    session = readable(context, caller, request.session, tree=request.tree)
    if cursor is None:
        after = position_in(context, session, request.after, "after") or session.first_position
        cursor = Cursor(position=after, first_position=session.first_position)
    elif cursor.first_position != session.first_position:
        raise not_found(session.key)
    response, root = CatchUpResponse(cursor=cursor), root_of(context, session)
    response.tail.session, response.tail.below = session.key, root if request.tree else ""
    response.is_filtered = bool(caller.owner) or (request.tree and root != session.key)
    entries = scan(sources_of(context, session, tree=request.tree), cursor.position, last + 1)
    shows = Scope(context, caller, session).shows
    filled = yield from fill_page(context, response.entries, entries, shows, MAX_PAGE_SIZE)
    response.more = filled.more
    response.cursor.position = filled.last if filled.more else max(last, cursor.position)
    return response


def _stream(
    context: Context,
    caller: Caller,
    request: pb.StreamReplyRequest,
    cursor: Cursor | None,
    until: int,
) -> Steps[CatchUpResponse]:
    asked = lookups.message(context, request.message_id)
    if not owns_message(context, caller, asked):
        raise no_such_message(request.message_id)
    if asked.kind != pb.KIND_REPLY_REQUIRED:
        raise lookups.reply_not_expected(context, asked)
    is_first, reply = cursor is None, asked.details.reply
    if cursor is None:
        position, message = parse_position(context.name, request.after, "after")
        cursor = Cursor(position=position, message=message)
    response = CatchUpResponse(cursor=cursor, tail=TailRequest(requests=[asked.number]))
    cursor = response.cursor
    if reply and cursor.message == reply:
        response.done = True
        return response

    session = stored_session(context, asked.to) if context.is_local(asked.to) else None
    begins_at = context.reader.position_of(asked.number) if session and session.agent else 0
    if not session or begins_at <= session.first_position:
        if not (cursor.position or cursor.message):
            response.entries.append(stand_in(context, asked, asked))
            cursor.message, response.more = asked.number, bool(reply)
        elif reply:
            _end_with_stand_in(context, asked.number, response)
        return response

    cursor.position = max(cursor.position, begins_at if cursor.message else begins_at - 1)
    served = _Served(context, caller, asked, tree=request.tree and not caller.owner)
    _choose_tail(context, session, served, response)
    # This fits `reply` and `served`, whatever is committed during the pauses below.
    last = last_position(context) if reply else until
    if reply and is_first and cursor.position > begins_at:
        own = scan(sources_of(context, session, tree=False), cursor.position, last + 1)
        if not (yield from _has_reply(context, _until(own, reply), reply)):
            response.done = True  # The client has had it.
            return response
    entries = scan(sources_of(context, session, tree=served.tree), cursor.position, last + 1)
    scope = Scope(context, caller, session)
    filled = yield from fill_page(
        context,
        response.entries,
        _until(entries, reply) if reply else entries,
        lambda entry: served.shows(entry) and scope.shows(entry),
        MAX_PAGE_SIZE,
    )
    cursor.position = filled.last if filled.more else max(last, cursor.position)
    response.more = filled.more
    if reply and not filled.more:
        if response.entries and response.entries[-1].reply.id == context.id(reply):
            response.done = True
        else:
            _end_with_stand_in(context, served.number, response)
    return response


def _end_with_stand_in(context: Context, number: int, response: CatchUpResponse) -> None:
    asked = lookups.message(context, context.id(number))
    reply = context.messages.find(asked.details.reply)
    if reply is None:
        raise Refusal(pb.REASON_MESSAGE_NOT_FOUND, "retention has removed the reply")
    if response.entries:
        response.more = True  # It might not fit in this page.
    else:
        response.entries.append(stand_in(context, asked, reply))
        response.done = True


def _choose_tail(
    context: Context, session: Session, served: "_Served", response: CatchUpResponse
) -> None:
    """A delivery, a steer and a delegation each cause a read, and so bring this up to date."""
    if served.joined:
        response.tail.requests.append(served.joined)
    if served.tree and served.has_begun and sessions_after(context, session.key, "", 1):
        response.tail.below, response.is_filtered = root_of(context, session), True


def _until(entries: Iterator[Entry], reply: int) -> Iterator[Entry]:
    """Ends with a reply's entry, or else at a turn whose number shows that it began later."""
    for entry in entries:
        if entry.turn > reply:
            return
        yield entry
        if _is_reply(entry, reply):
            return


def _is_reply(entry: Entry, reply: int) -> bool:
    return entry.kind == pb.ENTRY_KIND_REPLY and entry.subject == reply


def _has_reply(context: Context, entries: Iterator[Entry], reply: int) -> Steps[bool]:
    for entry in entries:
        if _is_reply(entry, reply):
            return True
        yield from context.pace()
    return False


class _Served:
    """Which entries belong to the stream of one request."""

    def __init__(self, context: Context, caller: Caller, asked: Message, *, tree: bool) -> None:
        self._context, self.number, self.tree = context, asked.number, tree
        joined = context.messages.find(asked.details.steered_into)
        self.joined = joined.number if joined and owns_message(context, caller, joined) else 0
        """The request whose turn it steered."""
        self.has_begun = bool(asked.attempts)
        self._joined_at = asked.delivered_at
        self._origins = {0: 0, self.joined: self.joined, asked.number: asked.number}

    def shows(self, entry: Entry) -> bool:
        origin = self._origin(entry.request)
        if not origin or origin == self.number:
            return bool(origin)
        is_its_reply = entry.kind == pb.ENTRY_KIND_REPLY and entry.request == self.joined
        return entry.at >= self._joined_at and not is_its_reply

    def _origin(self, number: int) -> int:
        """The streamed or the joined request, if this one is that or was delegated for it."""
        chain = []
        while self.tree and number not in self._origins:
            chain.append(number)
            request = self._context.messages.find(number)
            is_delegated = request and request.details.delegation and request.details.scope < number
            number = request.details.scope if request and is_delegated else 0
        origin = self._origins.get(number, 0)
        self._origins.update(dict.fromkeys(chain, origin))
        return origin
