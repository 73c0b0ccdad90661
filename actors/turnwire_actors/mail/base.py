"""The kernel, with a project's mail."""

from turnwire_actors.kernel.base import Kernel
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.reader import StoreReader
from turnwire_actors.mail.message import Message
from turnwire_actors.mail.messages import Messages
from turnwire_actors.mail.outbox import Outbox


class MailKernel(Kernel[Message]):
    __slots__ = ("messages", "outbox")

    def __init__(self, name: str, reader: StoreReader[Message], limits: Limits, now: float) -> None:
        super().__init__(name, reader, limits, now)
        self.messages = Messages(self)
        self.outbox = Outbox(self, self.messages)
