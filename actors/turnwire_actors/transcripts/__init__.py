"""Writes the transcripts. Any actor may append to one, and none can change what is there."""

from turnwire_actors.transcripts.notes import note, note_end, note_mail, note_posted, note_sent
from turnwire_actors.transcripts.pieces import check_pieces, write_pieces, write_text
from turnwire_actors.transcripts.spending import Spent, forget_spent, spent

__all__ = [
    "Spent",
    "check_pieces",
    "forget_spent",
    "note",
    "note_end",
    "note_mail",
    "note_posted",
    "note_sent",
    "spent",
    "write_pieces",
    "write_text",
]
