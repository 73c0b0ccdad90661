"""A turn's output as its worker keeps it: numbered pieces, sent again until acknowledged."""

import re

from tests.simulation.calls import accepted
from turnwire_api import v1 as pb

_LABEL = re.compile(rb"<piece (\d+)>")


def piece(number):
    """A number always gives the same piece, which says what its number is."""
    label = f"<piece {number}>"
    kinds = (
        pb.Piece(text=label),
        pb.Piece(usage=pb.Usage(input_tokens=number, model=label)),
        pb.Piece(tool_call=pb.ToolCall(name=label)),
        pb.Piece(thought=label),
    )
    return kinds[(number - 1) % len(kinds)]


def number_in(data):
    """Of a serialised piece. It is 0 for one that a story made up."""
    return int(match[1]) if (match := _LABEL.search(data)) else 0


class Output:
    def __init__(self, dice, grant):
        self._dice = dice
        self._acknowledged = self._written = grant.next_piece - 1

    def gather(self, *counts):
        """Writes some more, and returns all that no call has acknowledged."""
        self._written += self._dice.choice(counts)
        numbers = range(self._acknowledged + 1, self._written + 1)
        return pb.Pieces(first=numbers.start, items=map(piece, numbers)) if numbers else None

    def learn(self, sent, answer):
        if sent and accepted(answer):
            self._acknowledged = max(self._acknowledged, sent.first + len(sent.items) - 1)
