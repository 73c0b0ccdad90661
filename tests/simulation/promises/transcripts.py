"""Reads every transcript after each commit, and compares it with the mail, turns and receipts."""

from collections import Counter, defaultdict

from tests.simulation.calls import accepted
from tests.simulation.mirror import beside, project_of
from tests.simulation.output import number_in, piece
from tests.simulation.promises.check import Check
from turnwire_actors import is_piece
from turnwire_actors.session.state import Session
from turnwire_actors.transcripts import Spent
from turnwire_actors.views.positions import parse_position
from turnwire_api import v1 as pb

_END = 2**62
_CARRIERS = ("Record", "RequestConfirmation", "AskQuestion", "FinishStep", "EndTurn")


def stored_entries(world, session, after=0, page_size=1000):
    reader, found = world.disk.reader(session.partition("/")[0]), []
    while page := reader.entries(session, found[-1].position if found else after, _END, page_size):
        found += page
    return found


class Transcripts(Check):
    promise = "a transcript has everything once, in order, and for good"

    def __init__(self, world):
        super().__init__(world)
        self._stored = defaultdict(list)
        self._last_positions = Counter()
        self._kinds = defaultdict(list)
        """By session and message: the kind of each entry that points at it."""
        self._states = defaultdict(list)
        """By turn: the states that its entries tell of."""
        self._pieces, self._tokens = Counter(), Counter()
        self._acknowledged, self._ended = {}, set()
        self._due, self._shown = {}, {}
        """What was stored when each read was made, and each entry as it was first read."""
        self._lives, self._dying = {}, set()
        """How far each name's deletions have got, and the names that one has just touched."""
        self._agents, self._writes, self._latest = {}, 0, world.now

    def submitted(self, op):
        if op.name == "GetTranscript":
            self._due[op] = self._stored[op.request.session]

    def answered(self, op, answer):
        if op.name == "GetTranscript" and accepted(answer):
            self._check_page(op, answer)
        if op.name not in _CARRIERS or not accepted(answer):
            return
        if op.turn in self._ended or self.mirror.turn_before(op.turn).ended_at:
            return  # A repeat of a turn's end drops its pieces.
        if op.name == "EndTurn":
            self._ended.add(op.turn)
        if last := number_in(op.request.output.SerializeToString()):
            last += len(op.request.output.items) - 1
            self._acknowledged[op.turn] = max(last, self._acknowledged.get(op.turn, 0))

    def stepping(self):
        self._latest = max(self._latest, self.world.now)

    def jumped(self):
        self.stepping()

    def stepped(self):
        if self._writes != (writes := self.world.disk.writes):
            self._writes = writes
            with self.world.disk.folded():
                self._read()
        for turn, last in self._acknowledged.items():
            is_kept = self._pieces[turn] >= last or self.mirror.turns[turn].session in self._dying
            self.require(is_kept, f"piece {last} of {turn} is not stored")
            self.world.reached["acknowledged piece"] += 1
        self._acknowledged.clear()

    def _read(self):
        self._dying = set()
        names = list(filter(self._has_transcript, self.mirror.sessions))
        fresh = [entry for name in names for entry in self._fresh(name)]
        for entry in sorted(fresh):
            project = entry.session.partition("/")[0]
            rises = entry.position > self._last_positions[project]
            self.require(rises, f"a reader that resumed would miss or repeat {entry}")
            self._last_positions[project] = entry.position
            self._take(project, entry)
        agents = {name: bool(self.mirror.sessions[name].agent) for name in names}
        # A name that changed hands in this step may have had an agent for only a part of it.
        steady = {name: has for name, has in agents.items() if self._agents.get(name, has) == has}
        steady = {name: has for name, has in steady.items() if name not in self._dying}
        self._agents = agents
        for id, old, message in self.mirror.changes(self.mirror.messages):
            if message.kind == pb.KIND_CONFIRMATION:
                first = (
                    pb.ENTRY_KIND_QUESTION if message.is_question else pb.ENTRY_KIND_CONFIRMATION
                )
                wanted = [first, pb.ENTRY_KIND_ANSWER][: 2 - message.is_open]
                found = self._kinds[message.to, id]
                is_told = found == wanted or message.to in self._dying
                self.require(is_told, f"{message.to} has {id} as {found}")
            elif old is None and not message.erased:  # That one was for a deleted session.
                self._check_message(id, message, steady)
        for id, _, turn in self.mirror.changes(self.mirror.turns):
            wanted = [pb.TURN_STATE_RUNNING] + [turn.state] * bool(turn.ended_at)
            is_told = self._states[id] == wanted or turn.session in self._dying
            self.require(is_told, f"{id} is told as {self._states[id]}")
        for name in {entry.session for entry in fresh if entry.kind == pb.ENTRY_KIND_USAGE}:
            (total,) = self.world.disk.reader(name.partition("/")[0]).records([Spent], name)
            self.require(total.input_tokens == self._tokens[name], f"{name} has spent {total}")

    def _has_transcript(self, name):
        """One that is being deleted is promised nothing, but that none of it stays."""
        reader = self.world.disk.reader(name.partition("/")[0])
        found = {type(record): record for record in reader.records([Session, Spent], name)}
        session = found.get(Session)
        life = session.deleted_generation if session and not session.deleting else None
        if life is None or self._lives.get(name, life) != life:
            self._dying.add(name)
            self._stored[name], self._tokens[name] = [], 0
            if not (session and session.deleting):
                last = session.first_position if session else _END
                left = [one for one in stored_entries(self.world, name) if one.position <= last]
                self.require(not left, f"{name} was deleted, and still has {left}")
                self.require(session or not found, f"{name} was deleted, and still has {found}")
                self.world.reached["deleted transcript"] += 1
        self._lives[name] = life
        return life is not None

    def _fresh(self, name):
        """What a reader gets that resumes where it was, in small pages."""
        known, stored = self._stored[name], stored_entries(self.world, name)
        fresh = stored_entries(self.world, name, known[-1].position if known else 0, 2)
        positions = {entry.position for entry in stored}
        cutoff = self._latest - self.world.limits.retention_seconds
        kept = [entry for entry in known if entry.position in positions or entry.at > cutoff]
        self.require(stored == kept + fresh, f"{name} had {known}, and now has {stored}")
        self._stored[name] = stored
        return fresh

    def _check_page(self, op, page):
        name = op.request.session
        if self.mirror.sessions[name].deleting:
            return  # The read began before the deletion, and ends before it.
        project = name.partition("/")[0]
        after = parse_position(project, op.request.after, "after")[0]
        shown = [parse_position(project, entry.position, "position")[0] for entry in page.entries]
        cutoff = self._latest - self.world.limits.retention_seconds
        due = {e.position for e in self._due[op] if self._is_kept(project, e, cutoff)}
        stored = [entry.position for entry in stored_entries(self.world, name, after)]
        # Retention may have removed what an early slice of the read had found.
        old = {entry.position for entry in self._due[op]} - due
        shown = [position for position in shown if position in stored or position not in old]
        wanted = [position for position in stored if position in due or position in shown]
        is_whole = shown == (wanted[: len(shown)] if page.more else wanted)
        self.require(is_whole, f"#{op.number} read {shown}, and not {wanted}")
        for entry in page.entries:
            self.world.reached["entry read again"] += entry.position in self._shown
            first = self._shown.setdefault(entry.position, entry)
            is_erased = any(mail.erased for mail in (entry.request, entry.reply, entry.mail))
            is_same = entry == first or is_erased
            self.require(is_same, f"{first} has become {entry}")

    def _is_kept(self, project, entry, cutoff):
        """After the clock has stepped back, a message or turn can expire before its entries."""
        if entry.at <= cutoff:
            return False
        if entry.kind == pb.ENTRY_KIND_TURN:
            turn = self.mirror.turns.get(f"{project}:t{entry.turn}")
            return turn is not None and not 0 < turn.ended_at <= cutoff
        return is_piece(entry) or f"{project}:m{entry.subject}" in self.mirror.messages

    def _take(self, project, entry):
        self.world.reached[pb.EntryKind.Name(entry.kind)] += 1
        turn = f"{project}:t{entry.turn}"
        if entry.kind == pb.ENTRY_KIND_TURN:
            self._states[turn].append(entry.subject)
        elif entry.kind < pb.ENTRY_KIND_TEXT:
            id = f"{project}:m{entry.subject}"
            self.require(id in self.mirror.before, f"{entry} points at nothing of its commit")
            self.require(
                not pb.Piece.FromString(entry.data).WhichOneof("content"), f"{entry} is a copy"
            )
            self._kinds[entry.session, id].append(entry.kind)
        else:
            is_live = self._states[turn] == [pb.TURN_STATE_RUNNING]
            self.require(is_live, f"{entry} is outside its turn")
            stored = pb.Piece.FromString(entry.data)
            tokens = self._tokens[entry.session] + stored.usage.input_tokens
            self._tokens[entry.session] = min(tokens, 2**64 - 1)
            if number_in(entry.data):
                self._pieces[turn] += 1
                next_one = piece(self._pieces[turn])
                self.require(stored == next_one, f"{turn} has {stored} in place of {next_one}")

    def _check_message(self, id, message, has_agent):
        details = message.details
        asked_id = beside(id, details.in_reply_to)
        asked = self.mirror.messages.get(asked_id)
        is_refused_copy = details.room and details.error
        is_job = (asked or message).is_job_or_alarm
        if (asked and asked.kind == pb.KIND_CONFIRMATION) or is_refused_copy:
            return
        if asked and asked.details.sender_deleted and self.mirror.is_erased(message):
            return  # A reply to a deleted session is nobody's mail.
        # Where a session writes to itself, the later line stands.
        kinds = {message.to: pb.ENTRY_KIND_MAIL}
        if not details.room:
            kinds[message.sender] = pb.ENTRY_KIND_MAIL
        if message.kind == pb.KIND_REPLY_REQUIRED and not is_job:
            kinds[message.to] = pb.ENTRY_KIND_REQUEST
        if asked and asked.details.reply == message.number and not is_job:
            kinds[asked.to] = pb.ENTRY_KIND_REPLY
        for name, kind in kinds.items():
            if name in has_agent and name.startswith(f"{project_of(id)}/"):
                found = self._kinds[name, id]
                self.require(found == [kind] * has_agent[name], f"{name} has {id} as {found}")
