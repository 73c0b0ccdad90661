"""What a PeerMailbox stores beside its messages, and its receivers, which are not stored."""

from collections import Counter, OrderedDict
from dataclasses import dataclass, field

from turnwire_actors.kernel.changes import OpenCall
from turnwire_actors.kernel.columns import Stretch
from turnwire_actors.mail.message import Message
from turnwire_api import v1 as pb

OFFERS_PER_EFFORT = 50
"""How many receivers can be told of mail for one unit of effort."""


@dataclass(slots=True)
class Credit:
    """One lane of one receiver. Each has its own window, so work cannot block a response."""

    messages: int = 0
    bytes: int = 0
    ready: OrderedDict[str, None] = field(default_factory=OrderedDict)
    """Mailboxes that may have mail in this lane, in the order that they are served."""


@dataclass(slots=True, eq=False)
class Receiver:
    id: str
    call: OpenCall | None = None
    """None once its stream has closed. It is forgotten when it also holds nothing."""
    sessions: tuple[str, ...] = ()
    window: int = 0
    compact: bool = False
    held: dict[Message, float] = field(default_factory=dict)
    """Each message that is not packed, and when its lease ends. See `queries.held_by`."""
    packed: dict[str, "PackedLease"] = field(default_factory=dict)
    """Each under the id of its first message."""
    lanes: dict[int, Credit] = field(default_factory=lambda: {n: Credit() for n in (1, 2, 3)})
    last_attempts: set[Message] = field(default_factory=set)
    blocked: dict[tuple[int, str], None] = field(default_factory=dict)
    """Lanes of mailboxes that wait for it to settle something."""
    silent_until: float = 0.0
    """Set once it lets a lease run out. It then gets no mail until it is heard from. If that has
    not happened by this time, its stream ends, so that one that is alive subscribes again."""
    gave_up: dict[int, None] = field(default_factory=dict)
    """The latest messages that it lost or gave back. They prefer another receiver."""

    @property
    def load(self) -> int:
        """How many messages it holds."""
        return sum(credit.messages for credit in self.lanes.values())


@dataclass(slots=True)
class PackedLease:
    receiver: Receiver
    stretch: Stretch
    ids: list[str]
    until: float


class Receivers:
    def __init__(self) -> None:
        self._packed_leases: dict[Stretch, PackedLease] = {}
        self.by_id: dict[str, Receiver] = {}
        self.by_call: dict[OpenCall, Receiver] = {}
        self.by_session: dict[str, list[Receiver]] = {}
        self.sole: dict[str, Receiver] = {}
        """The short cut's cache of open, plain mailboxes that have one receiver. An entry goes
        when its mailbox gains or loses a receiver, or any of the session's state is saved."""
        self.holder: dict[Message, Receiver] = {}
        self.woken: dict[Receiver, None] = {}
        self.make_way = False
        """Responses are coming, and each waits for a batch's deliveries."""
        self.returning: Counter[str] = Counter()
        """Mailboxes whose mail is coming back in slices. Later mail must not overtake it."""

    def hear(self, id: str) -> Receiver | None:
        """Finds the receiver that has made a call."""
        receiver = self.by_id.get(id)
        if receiver and receiver.silent_until:
            receiver.silent_until = 0.0
            if receiver.call is not None:
                self.woken[receiver] = None
        return receiver

    def offer(self, message: Message) -> int:
        """Tells a plain mailbox's receivers that it has mail. Returns how many it has."""
        receivers = self.by_session.get(message.to, ())
        for receiver in receivers:
            receiver.lanes[message.lane].ready[message.to] = None
            self.woken[receiver] = None
        return len(receivers)

    def lease(self, receiver: Receiver, credit: Credit, message: Message, until: float) -> None:
        receiver.held[message] = until
        self.holder[message] = receiver
        credit.messages += 1
        credit.bytes += message.size

    def lease_bundle(self, receiver: Receiver, bundle: list[Message], until: float) -> None:
        credit = receiver.lanes[pb.LANE_AMBIENT]
        credit.messages += len(bundle)
        credit.bytes += sum([message.size for message in bundle])
        self._hold(receiver, bundle, until)

    def lease_packed(self, lease: PackedLease) -> None:
        stretch, credit = lease.stretch, lease.receiver.lanes[pb.LANE_AMBIENT]
        self._packed_leases[stretch] = lease.receiver.packed[lease.ids[0]] = lease
        credit.messages += len(stretch)
        credit.bytes += stretch.bytes

    def lease_unpacked(self, stretch: Stretch, messages: list[Message]) -> None:
        if lease := self._packed_leases.pop(stretch, None):
            del lease.receiver.packed[lease.ids[0]]
            self._hold(lease.receiver, messages, lease.until)

    def _hold(self, receiver: Receiver, messages: list[Message], until: float) -> None:
        for message in messages:
            receiver.held[message], self.holder[message] = until, receiver

    def forget(self, message: Message) -> None:
        """Ends a message's lease, if it has one."""
        if receiver := self.holder.get(message):
            self.forget_all(receiver, message.lane, [message])

    def forget_all(self, receiver: Receiver, lane: int, messages: list[Message]) -> None:
        credit = receiver.lanes[lane]
        credit.messages -= len(messages)
        for message in messages:
            del self.holder[message], receiver.held[message]
            credit.bytes -= message.size
        if receiver.last_attempts:
            receiver.last_attempts.difference_update(messages)
        self._note_room(receiver)

    def forget_packed(self, lease: PackedLease, taken: Stretch) -> None:
        """Ends the lease of mail that has been taken off the front of its stretch."""
        receiver, credit = lease.receiver, lease.receiver.lanes[pb.LANE_AMBIENT]
        credit.messages -= len(taken)
        credit.bytes -= taken.bytes
        del receiver.packed[lease.ids[0]], lease.ids[: len(taken)]
        if lease.ids:
            receiver.packed[lease.ids[0]] = lease
        else:
            del self._packed_leases[lease.stretch]
        self._note_room(receiver)

    def _note_room(self, receiver: Receiver) -> None:
        if receiver.call is not None:
            self.woken[receiver] = None
        while receiver.blocked:
            (lane, session), _ = receiver.blocked.popitem()
            receiver.lanes[lane].ready[session] = None


@dataclass(slots=True)
class PeerMailbox:
    key: str
    generation: int = 0
    """Rises whenever mail that a notice counts is parked."""
    noticed: int = 0
    """The latest generation that was shown or retired."""
    human_streak: int = 0
    """In a plain mailbox: how many human requests have been delivered in a row."""


@dataclass(slots=True)
class ClosedTask:
    key: str


@dataclass(slots=True)
class Room:
    key: str
    members: tuple[str, ...] = ()
