"""A project's messages: stamps them, finds them, and files each in one place at a time."""

from array import array
from collections.abc import Sequence
from functools import partial
from itertools import count
from operator import attrgetter
from typing import TypeAlias

from turnwire_actors.kernel.base import Kernel
from turnwire_actors.kernel.changes import EventSeries, Transition
from turnwire_actors.kernel.columns import Columns, Stretch
from turnwire_actors.kernel.reader import Bundle
from turnwire_actors.mail import delivery, trail
from turnwire_actors.mail.bundles import (
    columns_of,
    is_fresh,
    queued_mail,
    segments_among,
    stays_in_bundle,
    suits_segments,
)
from turnwire_actors.mail.delivery import TRANSITIONS
from turnwire_actors.mail.message import (
    AMBIENT,
    DONE,
    IN_HAND,
    NO_DETAILS,
    RESIDENT_BODY_BYTES,
    Details,
    Message,
    lane_of,
)
from turnwire_actors.mail.packed import PackedMail
from turnwire_actors.mail.queues import Queues
from turnwire_actors.mail.sequences import Sequences
from turnwire_actors.mail.shared_bodies import SharedBodies
from turnwire_api import internal as signals
from turnwire_api import v1 as pb

_MOST_PROGRESS = 1 << 30
_LOADED_AT_ONCE = 256
_QUEUED_PER_EFFORT, _PACKED_PER_EFFORT = 2, 16
_QUEUED_TELLS = pb.KIND_INFORMATIONAL, delivery.QUEUED
_number = attrgetter("number")

_Headings: TypeAlias = tuple[Sequence[int], Sequence[str], Sequence[str]]
"""The numbers, senders and recipients of some plain messages."""


def _headings(messages: list[Message]) -> _Headings:
    numbers = array("q", [message.number for message in messages])
    return numbers, [message.sender for message in messages], [message.to for message in messages]


def _plain_transition(state: pb.DeliveryState, number: int, sender: str, to: str) -> Transition:
    return number, pb.KIND_INFORMATIONAL, sender, to, state, pb.OUTCOME_UNSPECIFIED


class Messages:
    def __init__(self, kernel: Kernel[Message]) -> None:
        self._kernel = kernel
        self.resident: dict[int, Message] = {}
        """The one object for each message in memory."""
        self.queues = Queues(self.resident, kernel)
        self.packed = PackedMail(self.resident, kernel)
        self.census = [[0] * len(TRANSITIONS) for _ in pb.Kind.values()]
        """Unfinished messages, by kind and state."""
        self.shared_bodies = SharedBodies(kernel)
        self._last_bundle: Bundle[Message] | None = None
        self._sequences = Sequences(kernel.records, kernel.limits.resident_sessions)
        self._sent: dict[tuple[str, str], int] = {}
        self._looked_up: set[str] = set()
        self._threaded: dict[tuple[str, str], list[Message]] = {}

    def load(self) -> None:
        reader = self._kernel.reader
        for tally in reader.tallies():
            reader.pause()
            self.census[tally.kind][tally.state] += tally.messages
            if tally.queue == IN_HAND:
                self._load_in_hand(tally.to)
            else:
                self.queues.count(tally)
        for message in reader.in_hand_in_bundles():
            self.census[message.kind][message.state] += 1
            self.resident[message.number] = message
        for number, due in reader.due_times():
            self._kernel.timers.set((signals.MessageDue, number), due)

    def _load_in_hand(self, to: str) -> None:
        after = 0
        while True:
            page = self._kernel.reader.backlog(to, IN_HAND, after, _LOADED_AT_ONCE)
            self.resident.update((message.number, message) for message in page)
            if len(page) < _LOADED_AT_ONCE:
                return
            after = page[-1].number

    def stamp(
        self,
        kind: pb.Kind,
        sender: str,
        to: str,
        origin: pb.Origin,
        body: bytes,
        details: Details = NO_DETAILS,
        request_id: str = "",
        task: str = "",
        supersede: str = "",
    ) -> Message:
        """Makes a message. It must be filed before its command ends."""
        kernel = self._kernel
        number, sequence = kernel.next_number(), self._sequences.take(sender)
        message = Message(
            number, kind, sender, to, origin, sequence, body, len(body),
            request_id, task, supersede, kernel.now, details, lane_of(kind, details),
        )  # fmt: skip
        self.resident[number] = kernel.changes.messages[number] = message
        if request_id:
            self._sent[sender, request_id] = number
        if task or supersede:
            self._threaded.setdefault((to, sender), []).append(message)
        return message

    def stamp_all(
        self, origin: pb.Origin, senders: list[str], recipients: list[str], bodies: list[bytes]
    ) -> Columns:
        """Stamps plain informational messages, for `deliver_all` or `queue_all` to file."""
        kernel, size = self._kernel, len(bodies)
        first, sequences = kernel.next_number(size), list(self._sequences.take_each(senders))
        numbers = range(first, first + size)
        self._announce_all((numbers, senders, recipients), delivery.QUEUED)
        return Columns(origin, kernel.now, numbers, senders, recipients, sequences, bodies)

    def deliver_all(self, mail: Columns) -> Stretch:
        """Hands new mail over as one bundle, which stays packed."""
        changes, numbers = self._kernel.changes, mail.numbers
        self.census[pb.KIND_INFORMATIONAL][delivery.DELIVERED] += len(numbers)
        changes.bundles.append(mail)
        changes.queue_waits[pb.LANE_AMBIENT] += [0.0] * len(numbers)
        self._announce_all((numbers, mail.senders, mail.recipients), delivery.DELIVERED)
        return self.packed.add(mail)

    def queue_all(self, mail: Columns) -> list[Message]:
        """Queues new mail in plain mailboxes."""
        changes, first = self._kernel.changes, mail.numbers[0]
        members = zip(count(first), mail.senders, mail.recipients, mail.sequences, mail.bodies)
        messages = queued_mail(0, mail.origin, mail.enqueued_at, members)
        self.resident.update(enumerate(messages, first))
        changes.messages.update(enumerate(messages, first))
        changes.count += 1 + len(messages) // _QUEUED_PER_EFFORT
        self.census[pb.KIND_INFORMATIONAL][delivery.QUEUED] += len(messages)
        for message in messages:
            self.queues.add(message)
        return messages

    def file(self, message: Message, state: pb.DeliveryState, queue: int) -> None:
        """Moves a message to a delivery state and a queue, and stores the change."""
        kernel, details = self._kernel, message.details
        before, was_in, census = message.state, message.queue, self.census[message.kind]
        if state != before:
            assert state in TRANSITIONS[before], f"no transition from {before} to {state}"
            if details is not NO_DETAILS:
                trail.extend(message, state, queue, kernel.now)
            message.state = state
            # A question has events of its own, and must not be counted as a confirmation.
            if details.question is None or not message.is_question:
                self.announce(message)
                kernel.changes.transitions[message.kind, state] += 1
            if state == delivery.DEAD:
                kernel.send(signals.Notify(topic=pb.TOPIC_DEAD_LETTER, message=message.number))
        if was_in != DONE:
            census[before] -= 1
            if was_in != IN_HAND and was_in != queue:
                self.queues.remove(message)
        message.queue = queue
        if queue != DONE:
            census[state] += 1
            if queue != IN_HAND and queue != was_in:
                self.queues.add(message)
        else:
            message.ended_at = kernel.now
            if details.shares_body:
                self.shared_bodies.release(details.room_message)
        self.touch(message)

    def hand_over(self, message: Message, state: pb.DeliveryState) -> None:
        """Files a message as claimed or delivered, and counts the attempt."""
        kernel = self._kernel
        if message.state != delivery.CLAIMED:
            if not message.attempts:
                kernel.changes.queue_waits[message.lane].append(kernel.now - message.enqueued_at)
            message.attempts += 1
        if state == delivery.DELIVERED:
            message.delivered_at = kernel.now
        self.file(message, state, IN_HAND)

    def deliver_plain(self, to: str, most: int) -> list[Message]:
        """As `hand_over` for each, for the small, plain and untried mail that is first in line."""
        changes, now = self._kernel.changes, self._kernel.now
        messages = self.queues.take_while(to, AMBIENT, most, is_fresh)
        if not messages:
            return messages
        census = self.census[pb.KIND_INFORMATIONAL]
        changes.queue_waits[pb.LANE_AMBIENT] += [now - one.enqueued_at for one in messages]
        for message in messages:
            census[message.state] -= 1
            message.state, message.queue = delivery.DELIVERED, IN_HAND
            message.attempts, message.delivered_at = 1, now
            (changes.in_bundles if message.bundle else changes.messages)[message.number] = message
        changes.count += len(messages)
        census[delivery.DELIVERED] += len(messages)
        self._announce_all(_headings(messages), delivery.DELIVERED)
        return messages

    def consume_all(self, messages: list[Message]) -> None:
        """As `file` for each, for plain informational messages that are delivered."""
        changes, now = self._kernel.changes, self._kernel.now
        for message in messages:
            message.state, message.queue, message.ended_at = delivery.CONSUMED, DONE, now
            (changes.in_bundles if message.bundle else changes.messages)[message.number] = message
        changes.count += len(messages)
        self.census[pb.KIND_INFORMATIONAL][delivery.DELIVERED] -= len(messages)
        self._announce_all(_headings(messages), delivery.CONSUMED)

    def consume_packed(self, stretch: Stretch, count: int) -> Stretch:
        """As `consume_all`, for the first messages of a stretch, which it takes off that."""
        consumed, mail = self.packed.consume(stretch, count), stretch.bundle
        self._kernel.changes.count += 1 + count // _PACKED_PER_EFFORT
        self.census[pb.KIND_INFORMATIONAL][delivery.DELIVERED] -= count
        numbers = range(consumed.start, consumed.stop)
        headings = numbers, consumed.of(mail.senders), consumed.of(mail.recipients)
        self._announce_all(headings, delivery.CONSUMED)
        return consumed

    def _announce_all(self, headings: _Headings, state: pb.DeliveryState) -> None:
        changes = self._kernel.changes
        changes.add_series(series := EventSeries(partial(_plain_transition, state), headings))
        changes.transitions[pb.KIND_INFORMATIONAL, state] += len(series)

    def announce(self, message: Message) -> None:
        self._kernel.changes.events.append((
            message.number, message.kind, message.sender, message.to,
            message.state, message.details.outcome,
        ))  # fmt: skip

    def touch(self, message: Message) -> None:
        """Stores a change to a message."""
        changes, details = self._kernel.changes, message.details
        changes.messages[message.number] = message
        changes.count += 1
        if details.deliver_at or details.expires_at or details.deadline:
            if due := message.due_at:
                self._kernel.timers.set((signals.MessageDue, message.number), due)
            else:
                self._kernel.timers.cancel((signals.MessageDue, message.number))

    def erase(self, message: Message, details: Details) -> None:
        """Takes the body from a message that has ended, and gives it these details."""
        assert message.queue == DONE
        message.body, message.size = b"", 0
        self._kernel.changes.erased.add(message.number)
        self._kernel.changes.count += 1
        if not (message.bundle and message.details is NO_DETAILS):  # Or it stays in its run.
            message.details = details
            self.touch(message)

    def forget_sender(self, name: str) -> None:
        self._sequences.forget(name)

    def find_in_memory(self, number: int) -> Message | None:
        """As `find`, which may unpack, but it reads nothing. It finds all that is in hand."""
        return self.resident.get(number) or self.packed.find(number)

    def find(self, number: int) -> Message | None:
        message = self.resident.get(number) or self.packed.find(number)
        if message or not number:
            return message
        stored = self.packed.find_consumed(number) or self._read(number)
        return stored and self.queues.adopt(stored)

    def _read(self, number: int) -> Message | None:
        reader = self._kernel.reader
        self._kernel.effort += 2
        if stored := (self._last_bundle and self._last_bundle.get(number)) or reader.message(
            number
        ):
            return stored
        self._last_bundle = reader.bundle(number)
        return self._last_bundle.get(number) if self._last_bundle else None

    def __getitem__(self, number: int) -> Message:
        message = self.resident.get(number) or self.find(number)
        assert message, f"message {number} is gone"
        return message

    def is_open(self, number: int) -> bool:
        message = self.find(number)
        return message is not None and message.is_open

    def body(self, message: Message) -> bytes:
        body = message.body
        if body is None and message.details.shares_body:
            return self.shared_bodies.get(message.details.room_message)
        self._kernel.effort += message.size >> 14
        return self._kernel.reader.body(message.number) if body is None else body

    def look_up(self, request_ids: Sequence[str]) -> None:
        """Reads many request ids at once, ahead of the commands that will ask for them."""
        self._looked_up.update(request_ids)
        for sender, request_id, number in self._kernel.reader.sent(request_ids):
            if number > self._sent.get((sender, request_id), 0):
                self._sent[sender, request_id] = number

    def sent(self, sender: str, request_id: str) -> Message | None:
        """The latest message that this sender sent with this id."""
        if not request_id:
            return None
        if request_id not in self._looked_up:
            self.look_up([request_id])
        number = self._sent.get((sender, request_id))
        return self.find(number) if number else None

    def progress(self, to: str, sender: str, key: str) -> list[Message]:
        """A sender's waiting messages with this progress key. Each replaces the one before."""
        stored = self._kernel.reader.thread(to, sender, "", key, 0, _MOST_PROGRESS)
        found = (*map(self.queues.adopt, stored), *self._threaded.get((to, sender), ()))
        return [m for m in found if m.supersede == key and m.state in delivery.WAITING]

    def on_task(
        self, to: str, sender: str, task: str, after: int, limit: int
    ) -> tuple[list[Message], int]:
        """A page of a sender's waiting messages on a task, and the cursor for the next, or 0."""
        stored = self._kernel.reader.thread(to, sender, task, "", after, limit + 1)
        found = {*map(self.queues.adopt, stored), *self._threaded.get((to, sender), ())}
        page = sorted((m for m in found if m.task == task and m.number > after), key=_number)
        cursor = page[limit - 1].number if len(page) > limit else 0
        return [message for message in page[:limit] if message.state in delivery.WAITING], cursor

    def seal(self) -> None:
        """Decides which of the batch's mail shares rows. Nothing changes after this."""
        changes = self._kernel.changes
        for message in [message for message in changes.messages.values() if message.bundle]:
            if stays_in_bundle(message):
                changes.in_bundles[message.number] = changes.messages.pop(message.number)
            else:
                changes.in_bundles.pop(message.number, None)
        if suits_segments(changes.transitions.get(_QUEUED_TELLS, 0)):
            self._make_segments()

    def _make_segments(self) -> None:
        changes = self._kernel.changes
        in_transcripts = {entry.subject for entry in changes.entries}
        for segment in segments_among(changes.messages.values(), in_transcripts):
            for message in segment:
                message.bundle, message.bundle_queue = segment[0].number, AMBIENT
                del changes.messages[message.number]
            changes.segments.append(columns_of(segment))
            self.queues.borrowed += segment

    def committed(self) -> None:
        """Forgets what the store now holds and nothing is using."""
        resident, written = self.resident, self._kernel.changes.messages.values()
        for message in written:
            message.stored, message.bundle, message.bundle_queue = True, 0, DONE
        for number, message in self._kernel.changes.in_bundles.items():
            message.bundle_queue = message.queue
            if message.queue == DONE:
                resident.pop(number, None)
        for messages in (written, self.queues.borrowed):
            for message in messages:
                if not message.in_head and message.queue != IN_HAND:
                    resident.pop(message.number, None)
                elif message.size > RESIDENT_BODY_BYTES:
                    message.body = None
        self.queues.committed()
        self._last_bundle = None
        self._sequences.committed()
        self.shared_bodies.committed()
        for scratch in (self._sent, self._looked_up, self._threaded):
            scratch.clear()
