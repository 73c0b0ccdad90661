"""A commit's entries, for the streams that have caught up and need not read them from the store.

A pointer is rendered within its batch, while its subject is still in memory. A piece needs nothing
but itself, so it is rendered after the commit. Text of under 16 KiB is by far the most common, and
is put together as bytes, which costs a fifth of filling a message.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from turnwire_actors.context import Context
from turnwire_actors.kernel.entries import Entry, Passage
from turnwire_actors.views.entries import entry_view, fill_piece, shared_fields
from turnwire_actors.views.positions import POSITION_DIGITS, position_text
from turnwire_api import v1 as pb

SHOWING_EFFORT = 1000
"""How much of a batch goes to pointers. Streams read the others from the store."""
_POINTER_EFFORT, _BYTES_PER_EFFORT = 3, 4096

_ENTRY_TAG = pb.FollowTranscriptResponse(entries=[pb.Entry()]).SerializeToString()[:1]
_TEXT_TAG = pb.Entry(text="-").SerializeToString()[:1]
_PIECE_TAGS = {
    pb.ENTRY_KIND_TEXT: pb.Piece(text="").SerializeToString()[0],
    pb.ENTRY_KIND_THOUGHT: pb.Piece(thought="").SerializeToString()[0],
}
_SHORT_BYTES = 127
"""Protobuf writes a length of up to this in one byte, and seven more bits in each further one."""


def show_pointers(context: Context) -> None:
    """Renders those that followers are waiting for into `Changes.shown`."""
    changes, unshown = context.changes, context.followers.unshown
    for entry in unshown:
        if changes.showing >= SHOWING_EFFORT:
            break
        effort = _POINTER_EFFORT
        if not _is_bundled(context, entry) and (shown := entry_view(context, entry)):
            data = changes.shown[entry.position] = shown.SerializeToString()
            effort += len(data) // _BYTES_PER_EFFORT
        changes.showing += effort
        context.effort += effort
    unshown.clear()


def _is_bundled(context: Context, entry: Entry) -> bool:
    """Such mail is erased by its number alone, so nobody could tell its followers to forget it."""
    message = context.messages.find(entry.subject) if entry.kind == pb.ENTRY_KIND_MAIL else None
    return bool(message and message.bundle)


def live_frame(
    project: str, entries: Iterable[Entry | Passage], shown: Mapping[int, bytes]
) -> bytes:
    """Encodes them as both streams' responses have them. `shown` must have each of the pointers."""
    rendered: list[bytes] = []
    for one in entries:
        if isinstance(one, Entry):
            rendered.append(_framed(shown[one.position]))
        elif one.kind in _PIECE_TAGS:
            rendered += _texts(project, one)
        else:
            rendered += [_piece(project, one.entry(*piece)) for piece in one.numbered()]
    return b"".join(rendered)


def _texts(project: str, passage: Passage) -> list[bytes]:
    """A stored piece is a tag, a length, its text, and then any other fields."""
    _, session, _, kind, at, turn, request, _, _ = passage
    start = shared_fields(project, session, kind, at, turn, request) + _position_head(project)
    tag, fixed_bytes, rendered = _PIECE_TAGS[kind], len(start) + POSITION_DIGITS + 1, []
    for position, data in passage.numbered():
        size = data[1]
        if data[0] == tag and (size <= _SHORT_BYTES or data[2] <= _SHORT_BYTES):
            end = size + 2 if size <= _SHORT_BYTES else (size & 127 | data[2] << 7) + 3
            text = data[1:end]
            if len(data) > end:
                text += _other_fields(data[end:])
            parts = _head(fixed_bytes + len(text)), start, position, _TEXT_TAG, text
            rendered.append(b"%b%b%016x%b%b" % parts)
        else:
            rendered.append(_piece(project, passage.entry(position, data)))
    return rendered


def _piece(project: str, entry: Entry) -> bytes:
    fill_piece(project, out := pb.Entry(), entry)
    return _framed(out.SerializeToString())


def _framed(entry: bytes) -> bytes:
    return _head(len(entry)) + entry


@lru_cache(maxsize=1024)
def _position_head(project: str) -> bytes:
    """The field of a position, without its digits."""
    return pb.Entry(position=position_text(project, 0)).SerializeToString()[:-POSITION_DIGITS]


@lru_cache(maxsize=16)
def _other_fields(data: bytes) -> bytes:
    piece = pb.Piece.FromString(data)
    return pb.Entry(cut=piece.cut, step=piece.step).SerializeToString()


@lru_cache(maxsize=1024)
def _head(size: int) -> bytes:
    """What goes before an entry of this size in a frame: a tag, and the size as a varint."""
    head = bytearray(_ENTRY_TAG)
    while size > _SHORT_BYTES:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes((*head, size))
