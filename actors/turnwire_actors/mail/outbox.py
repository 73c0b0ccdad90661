"""The one way out of a project: parcels that commit with the command that made them."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

from turnwire_actors.kernel.address import resolve
from turnwire_actors.kernel.base import Kernel
from turnwire_actors.kernel.times import set_time
from turnwire_actors.mail import delivery, keys
from turnwire_actors.mail.message import IN_HAND, Message
from turnwire_actors.mail.messages import Messages
from turnwire_api import v1 as pb


@dataclass(slots=True)
class Parcel:
    key: str
    destination: str
    """`project`, or `project@link`."""
    lane: pb.Lane
    at: float
    message: int = 0
    content: bytes = b""
    """A serialised public `Parcel`, to be merged over the message."""


class Outbox:
    def __init__(self, kernel: Kernel[Message], messages: Messages) -> None:
        self._kernel, self._messages = kernel, messages
        self.lanes: dict[tuple[str, pb.Lane], OrderedDict[str, Parcel]] = {}
        self.used = True
        """False once it is known that no session has a request open elsewhere."""

    def load(self, parcels: Iterable[Parcel]) -> None:
        for parcel in parcels:
            self._keep(parcel)

    def has_space(self, destination: str, lane: pb.Lane) -> bool:
        return len(self.lanes.get((destination, lane), ())) < self._kernel.limits.outbox_parcels

    def check_space(self, destination: str, lane: pb.Lane) -> None:
        backlog = len(self.lanes.get((destination, lane), ()))
        self._kernel.limits.check("outbox_parcels", backlog + 1, f"parcels for {destination}")

    def add_mail(self, message: Message, destination: str, content: pb.Parcel) -> None:
        self._messages.file(message, delivery.QUEUED, IN_HAND)
        self._add(destination, message.lane, message.number, content)

    def add_cancel(self, to: str, cancel: pb.ParcelCancel) -> None:
        kernel = self._kernel
        if message := self._messages.find(kernel.number_of(cancel.message_id)):
            set_time(cancel.enqueued_at, message.enqueued_at)
        self._add(resolve(to, "").place, pb.LANE_RESPONSE, 0, pb.Parcel(cancel=cancel))

    def add_milestone(self, milestone: pb.ParcelMilestone, scope: int) -> None:
        served = self._messages.find(scope)
        if served and served.sender == milestone.parent:
            milestone.message_id = served.details.source
        destination = resolve(milestone.parent, "").place
        self._add(destination, pb.LANE_AMBIENT, 0, pb.Parcel(milestone=milestone))

    def remove(self, parcel: Parcel) -> bool:
        lane = self.lanes.get((parcel.destination, parcel.lane))
        if not lane or not lane.pop(parcel.key, None):
            return False
        if not lane:
            del self.lanes[parcel.destination, parcel.lane]
        self._kernel.records.delete(Parcel, parcel.key)
        return True

    def _add(self, destination: str, lane: pb.Lane, message: int, content: pb.Parcel) -> None:
        kernel, self.used = self._kernel, True
        key = keys.in_order(kernel.next_number())
        parcel = Parcel(key, destination, lane, kernel.now, message, content.SerializeToString())
        kernel.records.put(parcel)
        self._keep(parcel)

    def _keep(self, parcel: Parcel) -> None:
        self.lanes.setdefault((parcel.destination, parcel.lane), OrderedDict())[parcel.key] = parcel
        self._kernel.changes.destinations.add(parcel.destination)
