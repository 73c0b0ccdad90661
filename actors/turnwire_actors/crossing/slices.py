"""Cuts a loop over parcels or requests into slices of about the same cost."""

from turnwire_actors.context import Context

_EFFORT_PER_SLICE = 300


class Slice:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._began: int | None = None

    def is_over(self, effort: int = 1) -> bool:
        """Call it before each item, with what the item costs beyond its signals and writes.

        If it is true, `yield MORE`. Other commands run then, so the next slice is measured afresh.
        """
        context = self._context
        context.effort += effort
        spent = context.effort + context.changes.count
        if self._began is None:
            self._began = spent
        if spent - self._began < _EFFORT_PER_SLICE:
            return False
        self._began = None
        return True
