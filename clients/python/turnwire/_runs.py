"""Messages that came as columns. Each makes its proto only if it is asked for more than an id."""

from collections.abc import Iterator
from typing import Any

from turnwire._bodies import decode_body, parse_body
from turnwire._message import Message
from turnwire_api import v1 as pb


class RunMessage(Message):
    """The message at `index` of a run, or with -1 the run's only one."""

    __slots__ = ("_built", "_id", "_index", "_run")

    def __init__(self, run: pb.Run, index: int, id: str, body: Any = None) -> None:
        self._run = run
        self._index = index
        self._id = id
        self._body = body

    @property
    def id(self) -> str:  # type: ignore[override]
        return self._id

    @property
    def body(self) -> Any:
        if (body := self._body) is None:
            run, index = self._run, self._index
            body = decode_body(run.shared.body) if index < 0 else parse_body(run.bodies[index])
            self._body = body
        return body

    @property
    def _proto(self) -> pb.Message:
        try:
            return self._built
        except AttributeError:
            self._built: pb.Message = self._build()
            return self._built

    @_proto.setter
    def _proto(self, proto: pb.Message) -> None:
        """`copy` and `pickle` set every slot, and so this one of `Message`."""
        self._built = proto

    def _build(self) -> pb.Message:
        run, index, proto = self._run, self._index, pb.Message()
        proto.CopyFrom(run.shared)
        if index >= 0:
            proto.id, proto.sender, proto.to = self._id, run.senders[index], run.to[index]
            proto.sequence = run.sequences[index]
            seconds = run.enqueued_at[index]
            proto.enqueued_at.seconds, proto.enqueued_at.nanos = (
                int(seconds),
                int(seconds % 1 * 1e9),
            )
            if run.bodies:
                proto.body.MergeFromString(run.bodies[index])
        return proto


def members(run: pb.Run) -> Iterator[tuple[int, str]]:
    """The index and id of each message."""
    ids = run.ids[:]
    return enumerate(ids) if ids else iter([(-1, run.shared.id)])
