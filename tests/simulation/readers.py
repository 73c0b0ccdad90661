"""Readers that page through transcripts, resume where they were, and sometimes begin again."""

from tests.simulation import cast
from tests.simulation.calls import accepted, op


class Readers:
    def __init__(self, dice, send):
        self._dice, self._send, self._positions = dice, send, {}

    def act(self):
        if self._dice.chance(0.4):
            self._send(self._read_on())

    def _read_on(self):
        dice, session = self._dice, cast.anyone(self._dice)

        def note_position(page):
            if accepted(page) and page.entries:
                self._positions[session] = page.entries[-1].position

        after = self._positions.get(session, "") if dice.chance(0.6) else ""
        fields = {"session": session, "after": after, "page_size": dice.pick(0, 0, 2)}
        return op("GetTranscript", then=note_position, **fields)
