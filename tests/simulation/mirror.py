"""What the store holds, read with plain SQL after each commit. The actors have no say in it."""

from dataclasses import replace
from operator import attrgetter, itemgetter

from turnwire_actors.kernel.intents import Intent
from turnwire_actors.peer_mailbox.state import PeerMailbox
from turnwire_actors.session.state import Session
from turnwire_actors.supervisor.state import StoredHold, Supervision, Supervisor
from turnwire_actors.turn_owner.state import Turn, TurnOwner
from turnwire_api import v1 as pb
from turnwire_services.store.bundles import StoredBundle
from turnwire_services.store.codec import decode
from turnwire_services.store.record_types import STORED_NAMES
from turnwire_services.store.rows import MAX_NUMBER, NUMBER_BITS, READ, message_of

_SORTS = {
    STORED_NAMES[s]: s
    for s in (Session, TurnOwner, PeerMailbox, Supervision, Supervisor, Turn, StoredHold, Intent)
}
_MESSAGES = f"SELECT {READ} FROM messages"
_RUNS = "SELECT key, mail, ends FROM runs JOIN run_mail USING (key)"
_progress = attrgetter("state", "size", "delivered_at")
_RECORDS = f"SELECT project, sort, key, data FROM records WHERE sort IN {tuple(_SORTS)}"


def project_of(id):
    return id.partition(":")[0]


def beside(id, number, sort="m"):
    """The id of a number in the same project as `id`."""
    return f"{project_of(id)}:{sort}{number}"


def _members(key, mail, ends):
    run = StoredBundle(key & MAX_NUMBER, mail, ends)
    return list(filter(None, map(run.get, run.numbers)))


class Mirror:
    def __init__(self, connection):
        self._connection = connection
        self._stored, self._record_rows, self._projects = {}, set(), {}
        self.messages = {}
        self.open = {}
        """The requests and confirmations that have no outcome."""
        self.sent = {}
        """Ids, by project, sender and request id."""
        self.turns = {}
        """Every turn that was ever stored."""
        self.records = {sort: {} for sort in _SORTS.values()}
        self.sessions, self.owners = self.records[Session], self.records[TurnOwner]
        self.holds = {}
        """By project, "hold" or "exception", and scope."""
        self.intents = []
        self.deleted = set()
        """The names of the sessions that were ever deleted, or are being."""
        self.before = {}
        """The messages and turns that this step has changed, as they were. None if new."""

    def message_before(self, id):
        return self.before[id] if id in self.before else self.messages.get(id)

    def turn_before(self, id):
        return self.before[id] if id in self.before else self.turns.get(id)

    def changes(self, current):
        """Each id of `messages` or of `turns` that this step changed, with old and new."""
        return [(id, old, current[id]) for id, old in self.before.items() if id in current]

    def live_turn(self, session):
        owner = self.owners.get(session)
        return f"{session.partition('/')[0]}:t{owner.turn.number}" if owner and owner.turn else ""

    def read(self):
        """Returns the messages that have gone."""
        execute = self._connection.execute
        self._projects = dict(execute("SELECT id, name FROM projects"))
        known = self._stored
        self._stored = {row: known.get(row) or [message_of(row)] for row in execute(_MESSAGES)}
        for row in execute(_RUNS):
            self._stored[row] = known.get(row) or _members(*row)
        fresh = self._by_id(self._stored, self._stored.keys() - known.keys())
        for id, message in fresh.items():
            old = self.messages.get(id)
            if message.bundle and old and _progress(message) == _progress(old):
                continue  # Only a neighbour in its run has changed.
            self.before.setdefault(id, self.messages.get(id))
            self.messages[id] = message
            self.sent[project_of(id), message.sender, message.request_id] = id
            if message.is_open:
                self.open[id] = message
            else:
                self.open.pop(id, None)
        gone = [id for id in self._by_id(known, known.keys() - self._stored) if id not in fresh]
        self._read_records(set(execute(_RECORDS)))
        return {id: self.messages.pop(id) for id in gone}

    def _read_records(self, rows):
        now = {key: data for _, sort, key, data in rows if sort == "Session"}
        for _, sort, key, _ in sorted(self._record_rows - rows):
            new = decode(Session, now[key]) if sort == "Session" and key in now else None
            if new and new.deleting:
                self.deleted.add(key)
            if sort == "Session" and not (
                new and new.first_number == self.sessions[key].first_number
            ):
                self._forget(key)
        doomed = {session: self.live_turn(session) for session in self.deleted}
        for project, sort, key, data in sorted(rows - self._record_rows):
            record, project = decode(_SORTS[sort], data), self._projects[project]
            self.records[type(record)][key or project] = record
            if turn := record if sort == "Turn" else sort == "TurnOwner" and record.turn:
                id = f"{project}:t{turn.number}"
                self.before.setdefault(id, self.turns.get(id))
                self.turns[id] = turn
        for session, id in sorted(doomed.items()):
            if id != self.live_turn(session) and self.sessions[session].deleting:
                self._cancel(id)
        self._record_rows = rows
        self.intents = [
            decode(Intent, data) for _, sort, _, data in sorted(rows) if sort == "Intent"
        ]
        self.holds = {
            (self._projects[project], *key.split(" ")): decode(StoredHold, data).hold
            for project, sort, key, data in sorted(rows)
            if sort == "StoredHold"
        }

    def _forget(self, session):
        self.deleted.add(session)
        self.sessions[session] = replace(
            self.sessions[session], archived=True, sent_requests=[], confirmations=[], children={}
        )
        self._cancel(self.live_turn(session))
        for sort in (TurnOwner, PeerMailbox, Supervision):
            self.records[sort].pop(session, None)

    def _cancel(self, id):
        """A deletion may end a turn and remove its record in one commit."""
        if id and not (turn := self.turns[id]).ended_at:
            self.before.setdefault(id, turn)
            self.turns[id] = replace(turn, state=pb.TURN_STATE_CANCELLED, ended_at=turn.started_at)

    def is_erased(self, message):
        """Only the mail of a deleted session may be."""
        return message.erased and not self.deleted.isdisjoint((message.sender, message.to))

    def _by_id(self, stored, rows):
        found = [
            (f"{self._projects[row[0] >> NUMBER_BITS]}:m{message.number}", message)
            for row in sorted(rows, key=itemgetter(0))
            for message in stored[row]
        ]
        assert len(dict(found)) == len(found), "a message is stored twice"
        return dict(found)
