"""Turns the arguments of a send into its request, or into a place in a batch."""

import asyncio

from turnwire._bodies import Body, encode_text, fill_body
from turnwire._enums import Mode, wire_name
from turnwire._errors import invalid
from turnwire._message import Message
from turnwire._requests import build
from turnwire._times import Instant, Seconds, to_duration, to_timestamp
from turnwire._tracing import current_trace, is_tracing
from turnwire._wire import tells
from turnwire._wire.wire import Wire
from turnwire_api import v1 as pb


class Composer:
    _wire: Wire
    _turn_token = ""
    _project = ""

    def _qualify(self, name: str | None) -> str:
        # A turn's bare names belong to its own project, whatever its worker's is.
        return (
            self._wire.connection.endpoint.qualify(name) if self._project and name else name or ""
        )

    def _gather(self, to: str, body: Body, sender: str) -> asyncio.Future[Message] | None:
        """Adds a small, plain message to a batch. Any other, or a doubtful one, travels alone."""
        if self._turn_token or not (type(to) is type(sender) is str and (to + sender).isascii()):
            return None
        if type(body) is bytes:
            content = body
        elif type(body) is str:
            content = encode_text(body)
        else:
            return None
        if len(content) > tells.MAX_BODY_BYTES or "@" in to or is_tracing():
            return None
        if self._project:
            to, sender = self._qualify(to), self._qualify(sender)
        group = ((sender or to).rpartition("/")[0], content is not body)
        self._wire.connection.process.claim()
        stream = self._wire.work
        batch = stream.latest  # Joining an earlier one would overtake what was sent since.
        if not (type(batch) is tells.Tells and batch.group == group and batch.has_room()):
            batch = tells.Tells(stream.next_id(), self._wire.new_id(), group)
            stream.submit(batch)
        return batch.add(to, sender, body, len(content))

    def _compose(
        self,
        send: pb.SendRequest,
        kind: pb.Kind,
        to: str,
        body: Body,
        sender: str | None,
        task: str | None,
        request_id: str | None,
        key: str | None,
        supersede: str | None = None,
    ) -> None:
        # This runs for every message: fields are set in place, and only if they are given.
        try:
            send.to = self._qualify(to) if self._project else to
            if key:
                send.key = key
            if request_id or not key:
                send.request_id = request_id or self._wire.new_id()
            if sender:
                send.sender = self._qualify(sender)
            if task:
                send.task = task
            if supersede:
                send.supersede = supersede
        except ValueError:
            # Building it the slower way finds the argument that is at fault.
            build(
                pb.SendRequest,
                to=self._qualify(to),
                key=key,
                request_id=request_id,
                sender=self._qualify(sender),
                task=task,
                supersede=supersede,
            )
            raise
        send.kind = kind
        fill_body(send.body, body)
        if self._turn_token:
            send.turn_token = self._turn_token
        if is_tracing():
            send.trace_parent, send.trace_state = current_trace()


def add_timing(
    send: pb.SendRequest,
    deliver_at: Instant | None,
    ttl: Seconds | None,
    deadline: Seconds | None = None,
    mode: str = "queue",
) -> None:
    if (deliver_at, ttl, deadline, mode) != (None, None, None, "queue"):
        timing = pb.SendRequest(
            deliver_at=to_timestamp("deliver_at", deliver_at),
            ttl=to_duration("ttl", ttl),
            deadline=to_duration("deadline", deadline),
            mode=wire_name(Mode, mode),
        )
        send.MergeFrom(timing)


def add_create(send: pb.SendRequest, agent: str) -> None:
    if type(agent) is not str:
        raise TypeError(f"create is the name of an agent, not {type(agent).__name__}")
    if not agent:
        raise invalid("create", "create is the name of an agent, and cannot be empty")
    send.MergeFrom(build(pb.SendRequest, create=agent))
