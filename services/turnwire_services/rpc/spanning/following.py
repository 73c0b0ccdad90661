"""FollowTranscript and StreamReply: pages from the store, and then entries from each commit.

A stream runs on its client's node, at its client's pace. It listens before it reads, and drops what
is not past its cursor, so each entry comes once. Whenever it is in doubt, or has fallen behind, it
forgets what it has heard and reads the store again.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from time import monotonic
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from turnwire_actors import MIB, Answer, Caller, Refusal, position_of
from turnwire_api import v1 as pb
from turnwire_api.internal import CatchUpRequest, CatchUpResponse, TailRequest, TailResponse
from turnwire_services.engine.call import Call, Sink
from turnwire_services.engine.pacer import pacer
from turnwire_services.node import Node
from turnwire_services.rpc.router import Router
from turnwire_services.rpc.routes import ROUTES

HEARTBEAT_SECONDS = 15.0
HELD_BYTES, HELD_ENTRIES = MIB, 1000
"""The most that a stream holds for a client that is not reading. It fits in one frame."""
GATHER_SECONDS_PER_STREAM, LONGEST_GATHER_SECONDS = 0.002, 0.3
"""A frame costs far more than a piece. So the more streams are sending pieces, the longer each
gathers them after a frame. Any other entry ends that at once."""
_KNOWN_TURNS = 4096

Frame = TypeVar("Frame", pb.FollowTranscriptResponse, pb.StreamReplyResponse)


async def follow_transcript(
    node: Node, caller: Caller, request: pb.FollowTranscriptRequest
) -> AsyncGenerator[pb.FollowTranscriptResponse, None]:
    project = node.router.locate(ROUTES["FollowTranscript"], caller, request)
    read = CatchUpRequest(follow=request)
    reader = _Reader(node.router, caller, project, read, pb.FollowTranscriptResponse)
    async with aclosing(reader.frames()) as frames:
        async for frame in frames:
            yield frame


async def stream_reply(
    node: Node, caller: Caller, request: pb.StreamReplyRequest
) -> AsyncGenerator[pb.StreamReplyResponse, None]:
    project = node.router.locate(ROUTES["StreamReply"], caller, request)
    read = CatchUpRequest(reply=request)
    reader = _Reader(node.router, caller, project, read, pb.StreamReplyResponse)
    async with aclosing(reader.frames()) as frames:
        async for frame in frames:
            frame.done = reader.is_done
            yield frame


class Heard(Sink, Generic[Frame]):
    """What a Tail has brought and the stream has yet to send."""

    def __init__(self, frame: type[Frame]) -> None:
        super().__init__()
        self._frame: Frame = frame()
        self.must_read = False
        self.until = 0
        """How far that read must go to meet `entries`, or 0 for all the way."""
        self.refusal: Refusal | None = None
        self._bytes = 0
        self._woken = asyncio.Event()
        self._wants_pieces = self._has_pointer = False

    @property
    def entries(self) -> Sequence[pb.Entry]:
        return self._frame.entries

    def answer(self, call: Call, answer: Answer) -> None:
        if isinstance(answer, TailResponse):
            if answer.catch_up:
                self.fall_behind(answer.position)
            elif answer.flush:
                self._has_pointer = bool(self._bytes)
            else:
                self._hold(answer)
        elif isinstance(answer, Refusal):
            self.refusal = answer
        if self._has_news():
            self._woken.set()

    def fall_behind(self, until: int) -> None:
        self.take()
        self.must_read, self.until = True, until

    def take(self) -> Frame:
        taken, self._frame = self._frame, type(self._frame)()
        self._bytes, self._has_pointer = 0, False
        return taken

    async def wait(self, seconds: float, *, for_pieces: bool) -> None:
        self._wants_pieces = for_pieces
        if seconds > 0 and not self._has_news():
            self._woken.clear()
            timer = asyncio.get_running_loop().call_later(seconds, self._woken.set)
            try:
                await self._woken.wait()
            finally:
                timer.cancel()

    def _hold(self, answer: TailResponse) -> None:
        self._bytes += self._frame.MergeFromString(answer.frame)
        if self._bytes > HELD_BYTES or len(self.entries) > HELD_ENTRIES:
            self.fall_behind(position_of(self.entries[-1].position))

    def _has_news(self) -> bool:
        is_wanted = self._wants_pieces or self._has_pointer or 2 * self._bytes > HELD_BYTES
        is_wanted |= 2 * len(self.entries) > HELD_ENTRIES
        return bool(self.must_read or self.refusal or (self._bytes and is_wanted))


class Crowd:
    """Counts a node's streams that have sent entries within the last second or two."""

    def __init__(self) -> None:
        self._streams: set[int] = set()
        self._earlier, self._second = 0, 0

    def note(self, stream: object) -> None:
        if (second := int(monotonic())) != self._second:
            self._earlier = len(self._streams) if second == self._second + 1 else 0
            self._streams, self._second = set(), second
        self._streams.add(id(stream))

    def gather_seconds(self) -> float:
        others = max(self._earlier, len(self._streams)) - 1
        return min(others * GATHER_SECONDS_PER_STREAM, LONGEST_GATHER_SECONDS)

    def gathers_until(self) -> float:
        """All streams keep to one beat. Frames that are sent together wake fewer threads."""
        now, seconds = monotonic(), self.gather_seconds()
        return now + seconds - now % seconds if seconds > 0 else now


_crowds: WeakKeyDictionary[Router, Crowd] = WeakKeyDictionary()


class _Reader(Generic[Frame]):
    def __init__(
        self, router: Router, caller: Caller, project: str, read: CatchUpRequest, frame: type[Frame]
    ) -> None:
        self.is_done = False
        self._frame: type[Frame] = frame
        self._router, self._caller, self._project, self._request = router, caller, project, read
        self._crowd = _crowds.setdefault(router, Crowd())
        self._gathers_until = 0.0
        self._heard: Heard[Frame] = Heard(frame)
        self._tail: Call | None = None
        self._shown: dict[str, bool] | None = None
        """If the Tail brings too much: whether a read has shown each turn's pieces."""
        self._doubted: pb.Entry | None = None
        """A piece of a turn that is not in `_shown`. The next read decides."""

    async def frames(self) -> AsyncGenerator[Frame, None]:
        try:
            yield await self._read()
            due = monotonic() + HEARTBEAT_SECONDS
            while not self.is_done:
                frame = await self._next(due)
                if frame.entries or self.is_done or monotonic() >= due:
                    if frame.entries:
                        self._crowd.note(self)
                        self._gathers_until = self._crowd.gathers_until()
                    yield frame
                    due = monotonic() + HEARTBEAT_SECONDS
        finally:
            self._stop_listening()

    async def _next(self, due: float) -> Frame:
        heard = self._heard
        await heard.wait(self._gathers_until - monotonic(), for_pieces=False)
        await heard.wait(due - monotonic(), for_pieces=True)
        await pacer().admit()  # One commit can wake many streams, and responses go first.
        if heard.refusal:
            try:
                raise heard.refusal
            finally:
                heard.refusal = None  # Its traceback holds this frame, which would make a cycle.
        return await self._read() if heard.must_read else self._take()

    async def _read(self) -> Frame:
        self._heard.must_read, self._request.until = False, self._heard.until
        call = self._router.call("CatchUp", self._caller, self._request, self._project)
        page: CatchUpResponse = await call
        await pacer().admit()
        self._request.cursor.CopyFrom(page.cursor)
        self.is_done = page.done
        page.tail.pointers = self._request.HasField("follow") and not page.is_filtered
        if not page.done and (self._tail is None or self._tail.request != page.tail):
            self._listen(page.tail, is_filtered=page.is_filtered)
        self._heard.must_read |= page.more
        if self._shown is not None:
            self._learn(self._shown, page)
        return self._frame(entries=page.entries)

    def _listen(self, wanted: TailRequest, *, is_filtered: bool) -> None:
        """The Tail's first answer asks for a read, which finds what came before it was open."""
        self._stop_listening()
        self._heard = Heard(self._frame)
        self._shown, self._doubted = {} if is_filtered else None, None
        tail = TailRequest()
        tail.CopyFrom(wanted)  # A part of the page would keep all of it in memory.
        route, project = ROUTES["Tail"], self._project
        self._tail = self._router.submit(route, self._caller, tail, self._heard, project=project)

    def _stop_listening(self) -> None:
        if self._tail:
            self._router.abandon(self._tail)

    def _learn(self, shown: dict[str, bool], page: CatchUpResponse) -> None:
        if len(shown) > _KNOWN_TURNS and not self._doubted:
            shown.clear()
        for entry in page.entries:
            if entry.kind == pb.ENTRY_KIND_TURN or entry.kind >= pb.ENTRY_KIND_TEXT:
                shown[entry.turn_id] = True
        if self._doubted and not page.more:
            shown.setdefault(self._doubted.turn_id, False)
            self._doubted = None

    def _take(self) -> Frame:
        cursor, shown, entries = self._request.cursor, self._shown, []
        last, frame = cursor.position, self._heard.take()
        heard = frame.entries
        if shown is None and heard and position_of(heard[0].position) > last:
            cursor.position = position_of(heard[-1].position)
            return frame
        for entry in heard:
            if (position := position_of(entry.position)) <= last:
                continue
            if shown is not None and entry.turn_id not in shown:
                self._doubted = entry
                self._heard.fall_behind(position_of(heard[-1].position))
                break
            if shown is None or shown[entry.turn_id]:
                entries.append(entry)
            last = position
        cursor.position = last
        return self._frame(entries=entries)
