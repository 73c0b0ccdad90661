"""A turn's output: numbered pieces, each of which is stored once however often it is sent."""

import math
from collections.abc import Iterable
from functools import partial
from itertools import groupby
from operator import itemgetter

from turnwire_actors.context import Context
from turnwire_actors.kernel.address import TURN
from turnwire_actors.kernel.changes import EventSeries, LazyEvent
from turnwire_actors.kernel.refusal import invalid
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.transcripts.cutting import fit
from turnwire_actors.transcripts.notes import note_pieces
from turnwire_actors.transcripts.spending import add_spent
from turnwire_actors.turn_owner.state import Turn
from turnwire_api import v1 as pb

MAX_PIECES = 1000
MAX_ITEMS = 20_000
"""The plan items, and the diffs of pieces that are too large, which one call may walk through."""
_MAX_NUMBER = 2**63
_EVENT_BYTES = 500
_TEXT, _PLAN, _USAGE = pb.ENTRY_KIND_TEXT, pb.ENTRY_KIND_PLAN, pb.ENTRY_KIND_USAGE
_TEXT_TAG = pb.Piece(text="").SerializeToString()[:1]
_tag = itemgetter(slice(1))

_KINDS = {
    "text": pb.ENTRY_KIND_TEXT,
    "thought": pb.ENTRY_KIND_THOUGHT,
    "tool_call": pb.ENTRY_KIND_TOOL_CALL,
    "tool_result": pb.ENTRY_KIND_TOOL_RESULT,
    "plan": pb.ENTRY_KIND_PLAN,
    "usage": pb.ENTRY_KIND_USAGE,
    "artifact": pb.ENTRY_KIND_ARTIFACT,
}


def check_pieces(pieces: pb.Pieces) -> None:
    """For a command that changes something else before it writes them."""
    _check_numbers(pieces)
    _check_costs(pieces.items)


def _check_numbers(pieces: pb.Pieces) -> None:
    count = len(pieces.items)
    if count > MAX_PIECES:
        raise invalid("output", f"has {count} pieces, and one call takes {MAX_PIECES}")
    if count and not 1 <= pieces.first <= _MAX_NUMBER - count:
        raise invalid("output.first", f"is {pieces.first}, and pieces count from 1 to 2^63 - 1")


def _check_costs(pieces: Iterable[pb.Piece]) -> None:
    for piece in pieces:
        if piece.HasField("usage") and not 0 <= (cost := piece.usage.cost) < math.inf:
            raise invalid("output.usage.cost", f"is {cost}, and must be finite and not negative")


def write_pieces(context: Context, actors: SessionActors, turn: Turn, pieces: pb.Pieces) -> None:
    """Stores those that are new. It refuses, if at all, before it changes anything."""
    if not pieces.items:
        return
    _check_numbers(pieces)
    if new := pieces.items[max(turn.last_piece + 1 - pieces.first, 0) :]:
        _write(context, actors, turn, new)
        turn.last_piece = pieces.first + len(pieces.items) - 1


def write_text(context: Context, actors: SessionActors, turn: Turn, text: str) -> None:
    """Stores a piece that has no number."""
    _write(context, actors, turn, [pb.Piece(text=text)])


def _write(context: Context, actors: SessionActors, turn: Turn, pieces: list[pb.Piece]) -> None:
    limits, texts = context.limits, list(map(pb.Piece.SerializeToString, pieces))
    size = sum(map(len, texts))
    room = 0 if turn.output_cut else limits.turn_output_bytes - turn.output_bytes
    if size <= min(room, limits.body_bytes) and set(map(_tag, texts)) == {_TEXT_TAG}:
        # Most calls have only text, for which nothing needs to be decided piece by piece.
        turn.output_bytes += size
        context.effort += size >> 13
        note_pieces(context, actors, turn, _TEXT, texts)
    else:
        _check_costs(pieces)
        kept, texts = _admit(context, actors, turn, zip(pieces, texts, strict=True))
        for kind, alike in groupby(kept, itemgetter(0)):
            note_pieces(context, actors, turn, kind, [data for _, data in alike])
    context.leases.note_activity(turn, context.now)
    name, request = actors.name, context.id(turn.work.request)
    render = partial(_output_event, name, context.id(turn.number, TURN), request)
    kept_bytes = sum(map(len, texts)) + _EVENT_BYTES * len(texts)
    context.changes.add_series(EventSeries(partial(LazyEvent, name, render), (texts,), kept_bytes))
    context.records.put(actors.owner)  # Unlike `save`, this asks for no review: nothing fell due.


def _admit(
    context: Context, actors: SessionActors, turn: Turn, pieces: Iterable[tuple[pb.Piece, bytes]]
) -> tuple[list[tuple[pb.EntryKind, bytes]], list[bytes]]:
    """Applies the limits, and sums usage. Returns what is stored, and the text for watchers."""
    limits, items_left, usages, kept, texts = context.limits, MAX_ITEMS, [], [], []
    for sent, whole in pieces:
        kind = _KINDS.get(sent.WhichOneof("content") or "")
        if kind is None:
            continue
        piece, data = sent, whole
        if len(data) > limits.body_bytes or kind == _PLAN:
            context.effort += len(data) >> 13
            piece = pb.Piece.FromString(data)  # The engine may run the same call again.
            items_left -= fit(piece, limits.body_bytes, items_left)
            data = piece.SerializeToString()
        size = len(data)
        if kind == _USAGE:
            usages.append(piece.usage)
        elif turn.output_bytes + size > limits.turn_output_bytes:
            turn.output_cut = True
        if kind == _USAGE or not turn.output_cut:
            turn.output_bytes += size
            kept.append((kind, data))
        if kind == _TEXT:
            texts.append(data)
        context.effort += 1 + (size >> 13)
    context.effort += (MAX_ITEMS - items_left) >> 3
    if usages:
        add_spent(context, actors.name, usages)
        context.changes.usages += ((actors.session.agent, usage) for usage in usages)
    return kept, texts


def _output_event(session: str, turn_id: str, message_id: str, data: bytes) -> pb.Event:
    output = pb.Output(turn_id=turn_id, message_id=message_id, text=pb.Piece.FromString(data).text)
    return pb.Event(session=session, output=output)
