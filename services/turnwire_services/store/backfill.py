"""Gives format 1's messages, turns and confirmations their entries, as part of migration 2.

It does no I/O. It yields statements that both databases understand, and is sent their rows. Each
handles one page, and the database does the sorting, so its memory does not grow with the history.
"""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from turnwire_actors import Details, Entry, Session, Turn, TurnOwner
from turnwire_api import v1 as pb
from turnwire_api.internal import RunMail, Settled
from turnwire_services.errors import StoreError
from turnwire_services.store import entry_rows
from turnwire_services.store.codec import decode, parse
from turnwire_services.store.rows import MAX_NUMBER, NUMBER_BITS, Row

T = TypeVar("T")

_PAGE = 1000
_LARGE_PAGE = 32
"""For runs and records, each of which may be as large as a body."""
_CACHED_SESSIONS = 10_000
_HAPPENED = "at, number, step, session, root, kind, turn, request, subject"
_MESSAGE = f"key & {MAX_NUMBER}, kind, sender, recipient, origin, enqueued_at, ended_at, terms"
_BEGUN, _RECEIVED, _ENDED = range(3)
"""The order of the things that happened to one number at one time."""


class Query(NamedTuple):
    sql: str
    values: Row = ()


class Insert(NamedTuple):
    table: str
    columns: str
    rows: list[Row]


Work: TypeAlias = Generator[Query | Insert, Sequence[Any], T]


class _Message(NamedTuple):
    number: int
    kind: pb.Kind
    sender: str
    to: str
    origin: pb.Origin
    at: float
    ended_at: float
    details: Details


def backfill(keys_are_bytes: bool) -> Work[None]:
    # It is not a temporary table, since a node's role in PostgreSQL may have no right to those.
    yield Query(
        "CREATE TABLE happened (at float8, number bigint, step integer, session text, "
        "root text, kind integer, turn bigint, request bigint, subject bigint)"
    )
    yield Query("CREATE INDEX in_order ON happened (at, number, step)")
    for id, name in (yield Query("SELECT id, name FROM projects")):
        yield from _Project(id, name, keys_are_bytes).fill()
    yield Query("DROP TABLE happened")


class _Project:
    def __init__(self, id: int, name: str, keys_are_bytes: bool) -> None:
        self._id, self._name, self._base = id, name, id << NUMBER_BITS
        self._keys_are_bytes = keys_are_bytes
        self._roots: dict[str, str | None] = {}
        self._near: dict[int, _Message] = {}
        self._happened: list[Row] = []

    def fill(self) -> Work[None]:
        if (yield from self._has_agents()):
            yield from self._note_messages()
            yield from self._note_runs()
            yield from self._note_turns("Turn")
            yield from self._note_turns("TurnOwner")
            yield from self._write_entries()

    def _has_agents(self) -> Work[bool]:
        after = self._key("")
        while page := (yield self._records("Session", after)):
            sessions = [_whole(Session, data) for _, data in page]
            if any(session and session.agent for session in sessions):
                return True
            after = page[-1][0]
        return False

    def _note_messages(self) -> Work[None]:
        sql = f"SELECT {_MESSAGE} FROM messages WHERE key > $1 AND key <= $2 ORDER BY key LIMIT $3"
        after = 0
        while page := (yield Query(sql, (self._base + after, self._base + MAX_NUMBER, _PAGE))):
            self._near = {row[0]: _message_of(row) for row in page}
            settled: list[Row] = []
            for message in self._near.values():
                if message.kind == pb.KIND_CONFIRMATION:
                    settled += yield from self._note_confirmation(message)
                elif message.details.in_reply_to:
                    yield from self._note_reply(message)
                else:
                    yield from self._note_mail(message)
            yield Insert("records", "project, sort, key, ended_at, data", settled)
            yield from self._flush()
            after = page[-1][0]

    def _note_mail(self, message: _Message) -> Work[None]:
        number, details = message.number, message.details
        when = (message.at, number, _BEGUN)
        is_noted_once = message.sender == message.to or details.room_message
        if details.job_worker or (message.origin == pb.ORIGIN_PEER and not is_noted_once):
            served = yield from self._served(message)
            yield from self._note(
                when, message.sender, pb.ENTRY_KIND_MAIL, details.turn, served, number
            )
        if details.job_worker:
            return
        when = (message.at, number, _RECEIVED)
        if message.kind == pb.KIND_REPLY_REQUIRED:
            yield from self._note(when, message.to, pb.ENTRY_KIND_REQUEST, 0, number, number)
        else:
            yield from self._note(when, message.to, pb.ENTRY_KIND_MAIL, 0, 0, number)

    def _note_reply(self, reply: _Message) -> Work[None]:
        number, request = reply.number, reply.details.in_reply_to
        asked = yield from self._message(request)
        if asked and asked.kind == pb.KIND_CONFIRMATION:
            return
        at = max(reply.at, asked.at) if asked else reply.at
        is_for_job = bool(asked and asked.details.job_worker)
        if not is_for_job:
            ended_it = asked and asked.details.reply == number
            kind = pb.ENTRY_KIND_REPLY if ended_it else pb.ENTRY_KIND_MAIL
            yield from self._note((at, number, _BEGUN), reply.sender, kind, 0, request, number)
        if is_for_job or reply.sender != reply.to:
            when, served = (at, number, _RECEIVED), (yield from self._served(reply))
            yield from self._note(when, reply.to, pb.ENTRY_KIND_MAIL, 0, served, number)

    def _note_confirmation(self, asked: _Message) -> Work[list[Row]]:
        """Returns the record by which it is listed, if it has ended."""
        number, details = asked.number, asked.details
        about = (details.turn, (yield from self._served(asked)), number)
        when = (asked.at, number, _BEGUN)
        yield from self._note(when, asked.to, pb.ENTRY_KIND_CONFIRMATION, *about)
        if not details.outcome:
            return []
        answer = yield from self._message(details.reply)
        at = max(answer.at if answer else asked.ended_at, asked.at)
        when = (at, answer.number if answer else number, _ENDED)
        yield from self._note(when, asked.to, pb.ENTRY_KIND_ANSWER, *about)
        settled = Settled(key=f"{number:014}", at=at)
        return [(self._id, "Settled", self._key(settled.key), at, settled.SerializeToString())]

    def _note_runs(self) -> Work[None]:
        """Only plain mailboxes receive these, but a session with an agent may have sent some."""
        sql = "SELECT key, mail FROM run_mail WHERE key > $1 AND key <= $2 ORDER BY key LIMIT $3"
        moved_sql = f"SELECT key & {MAX_NUMBER} FROM messages WHERE key >= $1 AND key < $2"
        after, end = self._base, self._base + MAX_NUMBER
        while page := (yield Query(sql, (after, end, _LARGE_PAGE))):
            for key, mail in page:
                try:
                    run = parse(RunMail, mail)
                except StoreError:
                    continue
                if run.origin != pb.ORIGIN_PEER:
                    continue
                moved = {row[0] for row in (yield Query(moved_sql, (key, key + len(run.senders))))}
                for number, sender in enumerate(run.senders, key & MAX_NUMBER):
                    if number not in moved:
                        when = (run.enqueued_at, number, _BEGUN)
                        yield from self._note(when, sender, pb.ENTRY_KIND_MAIL, 0, 0, number)
            yield from self._flush()
            after = page[-1][0]

    def _note_turns(self, sort: str) -> Work[None]:
        """A turn that has ended is a record, and one that is running is part of its owner's."""
        after = self._key("")
        while page := (yield self._records(sort, after)):
            for _, data in page:
                if sort == "Turn":
                    turn = _whole(Turn, data)
                else:
                    turn = (_whole(TurnOwner, data) or TurnOwner("")).turn
                if turn is None:
                    continue
                about = (turn.session, pb.ENTRY_KIND_TURN, turn.number, turn.work.request)
                when = (turn.started_at, turn.number, _BEGUN)
                yield from self._note(when, *about, pb.TURN_STATE_RUNNING)
                if sort == "Turn":
                    when = (max(turn.started_at, turn.ended_at), turn.number, _ENDED)
                    yield from self._note(when, *about, turn.state)
            yield from self._flush()
            after = page[-1][0]

    def _write_entries(self) -> Work[None]:
        sql = (
            f"SELECT {_HAPPENED} FROM happened WHERE (at, number, step) > ($1, $2, $3) "
            f"ORDER BY at, number, step LIMIT {_PAGE}"
        )
        after, position = (-1.0, 0, 0), 0
        while page := (yield Query(sql, after)):
            entries = [
                Entry(position + n, session, root, kind, at, *numbers)
                for n, (at, _, _, session, root, kind, *numbers) in enumerate(page, start=1)
            ]
            # Retention removes whole rows, so each has only what one commit could have written.
            together: dict[float, list[Entry]] = {}
            for entry in entries:
                together.setdefault(entry.at, []).append(entry)
            rows = [row for some in together.values() for row in entry_rows.rows_of(self._id, some)]
            yield Insert("entries", entry_rows.COLUMNS, rows)
            after, position = tuple(page[-1])[:3], entries[-1].position
        yield Query("DELETE FROM happened")

    def _note(self, when: Row, session: str, kind: pb.EntryKind, *numbers: int) -> Work[None]:
        """The numbers are the entry's turn, request and subject."""
        if session not in self._roots:
            if len(self._roots) == _CACHED_SESSIONS:
                self._roots.clear()
            self._roots[session] = yield from self._root(session)
        if (root := self._roots[session]) is not None:
            self._happened.append((*when, session, root, kind, *numbers))

    def _flush(self) -> Work[None]:
        rows, self._happened = self._happened, []
        yield Insert("happened", _HAPPENED, rows)

    def _root(self, name: str) -> Work[str | None]:
        """None unless this project has such a session, with an agent."""
        sql = "SELECT data FROM records WHERE project = $1 AND sort = 'Session' AND key = $2"
        for (data,) in (yield Query(sql, (self._id, self._key(name)))):
            if (session := _whole(Session, data)) and session.agent:
                local = (one for one in session.ancestors if "@" not in one)
                return next((one for one in local if one.startswith(f"{self._name}/")), "")
        return None

    def _served(self, message: _Message) -> Work[int]:
        """A scope is either a request or some work without one, and no two share a number."""
        scope = message.details.scope
        return scope if (yield from self._message(scope)) else 0

    def _message(self, number: int) -> Work[_Message | None]:
        if not number or number in self._near:
            return self._near.get(number)
        sql = f"SELECT {_MESSAGE} FROM messages WHERE key = $1"
        return next(map(_message_of, (yield Query(sql, (self._base + number,)))), None)

    def _records(self, sort: str, after: str | bytes) -> Query:
        where = f"project = $1 AND sort = $2 AND key > $3 ORDER BY key LIMIT {_LARGE_PAGE}"
        return Query(f"SELECT key, data FROM records WHERE {where}", (self._id, sort, after))

    def _key(self, key: str) -> str | bytes:
        return key.encode() if self._keys_are_bytes else key


def _message_of(row: Sequence[Any]) -> _Message:
    *columns, terms = row
    return _Message._make([*columns, (_whole(Details, terms) if terms else None) or Details()])


def _whole(record_type: type[T], data: bytes) -> T | None:
    """One damaged record fails only the calls that need it, and must not prevent an upgrade."""
    try:
        return decode(record_type, data)
    except StoreError:
        return None
