"""The runs reach the transcripts, and their check catches each of these planted bugs."""

from unittest.mock import patch

import pytest

from tests.simulation.planted import wrap
from tests.simulation.promises.transcripts import Transcripts
from tests.simulation.run import simulate
from turnwire_actors.commands import history, output, turns
from turnwire_actors.kernel.entries import FIRST_POSITION
from turnwire_actors.kernel.records import Counters
from turnwire_actors.peer_mailbox import filing, posting
from turnwire_actors.session import erasing
from turnwire_actors.transcripts import pieces
from turnwire_actors.turn_owner import endings
from turnwire_actors.views import entries
from turnwire_api import v1 as pb

pytestmark = pytest.mark.programs

MOST_SEEDS = 300


def a_piece_that_is_sent_again_is_stored_again():
    def write_pieces(real, context, actors, turn, sent):
        if sent.items:
            turn.last_piece = 0
        real(context, actors, turn, sent)

    return wrap(output, "write_pieces", write_pieces)


def a_turn_s_end_drops_the_pieces_that_it_carries():
    return patch.object(turns, "write_pieces", lambda *arguments: None)


def pieces_are_stored_backwards():
    return wrap(pieces, "_write", lambda real, *args: real(*args[:-1], args[-1][::-1]))


def usage_is_counted_twice():
    return wrap(pieces, "add_spent", lambda real, context, key, new: real(context, key, new * 2))


def a_lost_turn_has_no_end():
    def note_end(real, context, actors, turn):
        if turn.state != pb.TURN_STATE_LOST:
            real(context, actors, turn)

    return wrap(endings, "note_end", note_end)


def a_cancelled_request_has_no_reply():
    def note_posted(real, context, recipient, message):
        if message.details.outcome != pb.OUTCOME_CANCELLED:
            real(context, recipient, message)

    return wrap(filing, "note_posted", note_posted)


def a_request_is_noted_twice():
    return wrap(filing, "note_mail", lambda real, *args: [real(*args), real(*args)])


def a_sender_s_transcript_lacks_its_mail():
    return patch.object(posting, "note_sent", lambda *arguments, by_turn: None)


def positions_begin_again_after_a_restart():
    def forget(counters):
        counters.position = FIRST_POSITION

    return patch.object(Counters, "__post_init__", forget)


def an_entry_shows_its_message_s_present_state():
    return patch.object(entries, "_CHANGING", ())


def a_reader_that_resumes_gets_its_last_entry_again():
    return wrap(history, "position_in", lambda real, *args: max(real(*args) - 1, 0))


def a_deleted_session_s_usage_stays():
    return patch.object(erasing, "forget_spent", lambda *arguments: None)


BUGS = (
    a_deleted_session_s_usage_stays,
    an_entry_shows_its_message_s_present_state,
    a_reader_that_resumes_gets_its_last_entry_again,
    a_piece_that_is_sent_again_is_stored_again,
    a_turn_s_end_drops_the_pieces_that_it_carries,
    pieces_are_stored_backwards,
    usage_is_counted_twice,
    a_lost_turn_has_no_end,
    a_cancelled_request_has_no_reply,
    a_request_is_noted_twice,
    a_sender_s_transcript_lacks_its_mail,
    positions_begin_again_after_a_restart,
)


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.__name__)
def test_a_planted_bug_is_caught(bug):
    with bug():
        found = (simulate(seed).violation for seed in range(MOST_SEEDS))
        assert any(one and one.promise == Transcripts.promise for one in found)


def test_the_runs_reach_the_server_s_entries_and_acknowledged_pieces():
    kinds = ("REQUEST", "REPLY", "MAIL", "TURN", "CONFIRMATION", "ANSWER", "TEXT", "USAGE")
    wanted = {
        "acknowledged piece",
        "entry read again",
        "deleted transcript",
        *(f"ENTRY_KIND_{kind}" for kind in kinds),
    }
    for seed in range(MOST_SEEDS):
        if not (wanted := wanted - set(+simulate(seed).world.reached)):
            break
    assert wanted == set()
