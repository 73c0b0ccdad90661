"""A batch's writes as rows, and rows as messages. Both stores share these columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from turnwire_actors import (
    NO_DETAILS,
    RESIDENT_BODY_BYTES,
    Changes,
    Columns,
    Details,
    Message,
    lane_of,
)
from turnwire_api import v1 as pb
from turnwire_services.store.bundles import Ends, encode_mail, ends_of, erase_mail
from turnwire_services.store.codec import decode, encode
from turnwire_services.store.entry_rows import pack, rows_of, unpack
from turnwire_services.store.record_types import STORED_NAMES
from turnwire_services.store.segments import members_of

Row: TypeAlias = tuple[Any, ...]

# A message's key is its project's id and its number in one integer, so that new rows append.
NUMBER_BITS = 44
MAX_NUMBER = (1 << NUMBER_BITS) - 1

CHANGING = (
    "key", "state", "queue", "attempts", "enqueued_at", "delivered_at", "ended_at", "due_at",
    "terms",
)  # fmt: skip
FIXED = (
    "project", "kind", "sender", "recipient", "origin", "sequence", "request_id", "task",
    "supersede", "scope", "size", "body",
)  # fmt: skip
RUN_ENDS = ("key", "in_hand", "waiting", "ended_at", "data")
READ = (
    "key, kind, sender, recipient, origin, sequence, body, size, request_id, task, supersede, "
    "enqueued_at, terms, state, queue, attempts, delivered_at, ended_at"
)


@dataclass(slots=True)
class Rows:
    """`queue` is 0 once a message is finished. So are times that have not come."""

    new: list[Row] = field(default_factory=list)
    """CHANGING, then FIXED."""
    changed: list[Row] = field(default_factory=list)
    bodies: list[Row] = field(default_factory=list)
    """Large bodies stand apart, so that a change of state does not write them again."""
    runs: list[Row] = field(default_factory=list)
    """Key, project, size, in_hand, ended_at, ends, waiting, recipient, last, enqueued_at and
    members. A run's key is its first message's."""
    run_mail: list[Row] = field(default_factory=list)
    run_ends: list[Row] = field(default_factory=list)
    """RUN_ENDS: a key, and the fields of `Ends`."""
    records: list[Row] = field(default_factory=list)
    """Project, sort, key, data and ended_at."""
    deleted: list[Row] = field(default_factory=list)
    retired: list[Row] = field(default_factory=list)
    entries: list[Row] = field(default_factory=list)
    """Project, and the entries that it gains. `entry_rows` packs them."""
    more_entries: int = 0
    """As in `Changes`. It only helps to weigh a commit, and is not stored."""
    erased: list[Row] = field(default_factory=list)
    """The keys of stored messages that lose their bodies. Such a row has none, and a size of 0."""
    erased_mail: list[Row] = field(default_factory=list)
    """Key and mail of each stored run that has some of those."""
    erased_entries: list[Row] = field(default_factory=list)
    """Project, session and position. The rows that end by that position go."""
    trimmed: list[Row] = field(default_factory=list)
    """Project, session, last, request, heads and data of rows that lose only their beginning."""

    def add(self, project: int, changes: Changes) -> None:
        base, erased = project << NUMBER_BITS, changes.erased
        self._add_bundles(project, changes)
        for m in changes.messages.values():
            key, plain = base + m.number, m.details is NO_DETAILS
            changing = (
                key, m.state, m.queue, m.attempts, m.enqueued_at, m.delivered_at, m.ended_at,
                0.0 if plain else m.due_at, b"" if plain else encode(m.details),
            )  # fmt: skip
            if m.stored:
                self.changed.append(changing)
                continue
            body, size = m.body, m.size
            if m.number in erased:
                body, size = None, 0
            elif size > RESIDENT_BODY_BYTES:
                if not m.details.shares_body:
                    self.bodies.append((key, body))
                body = None
            fixed = (
                project, m.kind, m.sender, m.to, m.origin, m.sequence, m.request_id, m.task,
                m.supersede, m.details.scope, size, body,
            )  # fmt: skip
            self.new.append(changing + fixed)
        for (record_type, name), (record, ended_at) in changes.records.items():
            if record is None:
                self.deleted.append((project, STORED_NAMES[record_type], name))
            else:
                self.records.append(
                    (project, STORED_NAMES[record_type], name, encode(record), ended_at)
                )
        for (record_type, name), ended_at in changes.retired.items():
            if (record_type, name) not in changes.records:
                self.retired.append((project, STORED_NAMES[record_type], name, ended_at))
        self.erased += [(base + number,) for number in sorted(erased)]
        if changes.entries or changes.erased_entries:
            self._add_entries(project, changes)

    def entry_rows(self) -> list[Row]:
        return [row for project, entries in self.entries for row in rows_of(project, entries)]

    def erase_in(self, runs: Iterable[Any], straddling: Iterable[Any]) -> None:
        """Rewrites the stored rows that lose only a part.

        `runs` has the key and mail of those that `erased` falls in. `straddling` has each of
        `erased_entries` with the last, request, heads and data of the first row that it spares.
        """
        keys = {key for (key,) in self.erased}
        self.erased_mail = [(key, erase_mail(key, mail, keys)) for key, mail in runs]
        for project, session, position, last, request, heads, data in straddling:
            entries = unpack(session, "", heads, data)
            left = [entry for entry in entries if entry.position > position]
            if len(left) < len(entries):
                request *= any(entry.kind == pb.ENTRY_KIND_REQUEST for entry in left)
                self.trimmed.append((project, session, last, request, *pack(left)))

    def _add_entries(self, project: int, changes: Changes) -> None:
        entries = changes.entries
        if erased := dict(sorted(changes.erased_entries)):
            # One command makes a whole passage, so no erasure ends in the middle of a new one.
            entries = [entry for entry in entries if entry.position > erased.get(entry.session, 0)]
            self.erased_entries += [(project, *up_to) for up_to in erased.items()]
        if entries:
            self.entries.append((project, entries))
            self.more_entries += changes.more_entries

    def _add_bundles(self, project: int, changes: Changes) -> None:
        base, ends = project << NUMBER_BITS, ends_of(changes)

        def add(mail: Columns, positions: list[int], *row: object) -> None:
            first, data = mail.numbers[0], encode_mail(mail, positions)
            self.runs.append((base + first, project, len(mail.numbers), *row))
            data = erase_mail(first, data, changes.erased) if changes.erased else data
            self.run_mail.append((base + first, data))

        for mail in changes.bundles:
            some = ends.pop(mail.numbers[0], Ends())
            progress = len(mail.numbers) + some.in_hand, max(mail.enqueued_at, some.ended_at)
            add(mail, [], *progress, some.data, 0, "", 0, 0.0, "")
        for mail in changes.segments:
            at, numbers = mail.enqueued_at, mail.numbers
            positions = [number - numbers[0] for number in numbers]
            waiting = len(numbers), mail.recipients[0], numbers[-1], at, members_of(positions)
            add(mail, positions, 0, at, b"", *waiting)
        self.run_ends += [
            (base + first, some.in_hand, some.waiting, some.ended_at, some.data)
            for first, some in ends.items()
        ]


def message_of(row: Sequence[Any]) -> Message:
    """Reads the columns of READ."""
    (key, kind, sender, to, origin, sequence, body, size, request_id, task, supersede,
     enqueued_at, details, state, queue, attempts, delivered_at, ended_at) = row  # fmt: skip
    # A request's terms will change, so even empty ones must be its own.
    is_plain = not details and kind < pb.KIND_REPLY_REQUIRED
    details = NO_DETAILS if is_plain else decode(Details, details)
    if body is None and not size:
        body = b""
    return Message(
        key & MAX_NUMBER, kind, sender, to, origin, sequence, body, size, request_id, task,
        supersede, enqueued_at, details, lane_of(kind, details), state, queue, attempts,
        delivered_at, ended_at=ended_at, stored=True,
    )  # fmt: skip
