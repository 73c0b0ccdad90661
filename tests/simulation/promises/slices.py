"""A long command is done in slices, and a crash between two of them loses none of it."""

from tests.simulation.mirror import project_of
from tests.simulation.promises.check import Check


class Slices(Check):
    promise = "a long command that has begun is finished"

    def __init__(self, world):
        super().__init__(world)
        self._busy = {}

    def stepped(self):
        mirror, world = self.mirror, self.world
        stored = {intent.key for intent in mirror.intents}
        for name, context in world.contexts.items():
            for key, (intent, _) in context.intents.pending.items():
                self.require(key in stored, f"{name} has {intent.signal} only in memory")
        if self._was_cut_short():
            world.reached["a long command cut short"] += 1
        if not stored:
            for id, request in mirror.open.items():
                session = mirror.sessions.get(request.to)
                is_here = project_of(id) == request.to.partition("/")[0]
                is_stranded = is_here and session and session.archived
                self.require(not is_stranded, f"{id} is open, and {request.to} is archived")

    def _was_cut_short(self):
        """Whether a project that had intents has been loaded afresh."""
        before = self._busy
        self._busy = {n: c for n, c in self.world.contexts.items() if c.intents.pending}
        contexts, parked = self.world.contexts, self.world.engine.intake.parked
        return any(contexts.get(n) is not one for n, one in before.items() if n not in parked)
