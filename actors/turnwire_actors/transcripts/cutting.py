"""Makes a piece fit its limit, since none is refused for its size."""

from collections.abc import Iterator

from google.protobuf.message import Message as Proto

from turnwire_api import v1 as pb

_STRINGS = {
    "tool_call": ("id", "name", "title"),
    "tool_result": ("id", "output"),
    "usage": ("model",),
    "artifact": ("name", "media_type", "uri", "description"),
}


def fit(piece: pb.Piece, limit: int, most_items: int) -> int:
    """Changes the piece in place. Returns how many plan items or diffs it has kept."""
    items = piece.plan.items if piece.HasField("plan") else piece.tool_result.diffs
    if len(items) > most_items:
        del items[most_items:]
        piece.cut = True
    piece.DiscardUnknownFields()
    for item in piece.plan.items:
        item.status = item.status or pb.PLAN_STATUS_PENDING
    if piece.ByteSize() > limit:
        _shorten(piece, limit)
    return len(items)


def _shorten(piece: pb.Piece, limit: int) -> None:
    parts = [(owner, name, _bytes_of(owner, name)) for owner, name in _parts(piece)]
    if sum(len(content) for _, _, content in parts) <= limit:
        return  # Only its framing was too much, and that does not count.
    piece.cut = True
    if piece.artifact.HasField("body"):
        piece.artifact.ClearField("body")  # Part of a file is of no use.
        _shorten(piece, limit)
        return
    longest = _level(sorted(len(content) for _, _, content in parts), limit)
    for owner, name, content in parts:
        if len(content) <= longest:
            continue
        if name == "message":
            owner.Clear()  # Part of a protobuf message cannot be read.
        elif name == "data":
            setattr(owner, name, content[:longest])
        else:
            # Part of a JSON document is only text, and no character is split.
            text = content[:longest].decode(errors="ignore")
            setattr(owner, "text" if name == "json" else name, text)


def _parts(piece: pb.Piece) -> Iterator[tuple[Proto, str]]:
    """Each of its strings and bodies, as a message and the name of a field."""
    kind = piece.WhichOneof("content") or ""
    if kind in ("text", "thought"):
        yield piece, kind
    yield piece, "step"
    for name in _STRINGS.get(kind, ()):
        yield getattr(piece, kind), name
    for body in (piece.tool_call.input, piece.artifact.body):
        if content := body.WhichOneof("content"):
            yield body, content
    for diff in piece.tool_result.diffs:
        yield diff, "path"
        yield diff, "patch"
    for item in piece.plan.items:
        yield item, "text"


def _bytes_of(owner: Proto, name: str) -> bytes:
    value: str | bytes | Proto = getattr(owner, name)
    if isinstance(value, Proto):
        return value.SerializeToString()
    return value.encode() if isinstance(value, str) else value


def _level(sizes: list[int], room: int) -> int:
    """The greatest length to which the longest of these rising sizes can be cut, and all fit."""
    for index, size in enumerate(sizes):
        if size > (share := room // (len(sizes) - index)):
            return share
        room -= size
    return sizes[-1]
