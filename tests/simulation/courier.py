"""Carries parcels and probes between projects, as the server's background tasks would."""

from functools import partial

from tests.simulation.calls import Op, accepted
from tests.simulation.world import finish
from turnwire_actors.crossing.departures import forwarded, pack
from turnwire_actors.kernel.caller import SERVER
from turnwire_services.links.prober import Prober
from turnwire_services.rpc.routes import ROUTES


class Courier:
    def __init__(self, world, send):
        self._world, self._send = world, send
        self._under_way = {}

    @property
    def engine(self):
        return self._world.engine

    def carry(self, goes=lambda: True):
        """Lanes travel apart, so a cancel can overtake its request. Returns if any has parcels."""
        lanes = [(n, *lane) for n, p in self._world.contexts.items() for lane in p.outbox.lanes]
        for source, destination, lane in lanes:
            earlier = self._under_way.get((source, destination, lane))
            if (earlier and not earlier.done) or not goes():
                continue
            packing = partial(pack, destination=destination, lane=lane)
            parcels, request = self._world.view(source, packing)
            then = partial(self._record, source, parcels)
            forward = Op("Forward", SERVER, request, then, project=destination)
            self._under_way[source, destination, lane] = self._send(forward)
        return bool(lanes)

    def probe(self):
        """Runs the real prober, with this in place of its router."""
        for name in [n for n, project in self._world.contexts.items() if project.outbox.used]:
            finish(Prober(self, None, "simulated")._check(name))

    async def call(self, name, caller, request, project=""):
        if name == "BreakWait":
            self._world.note("cycle across projects")
            return self._send(Op(name, caller, request, project=project))
        run = ROUTES[name].command.run
        return self._world.view(request.project, lambda project: run(project, caller, request))

    def _record(self, source, parcels, response):
        if accepted(response):
            self.engine.enqueue(source, partial(forwarded, parcels=parcels, response=response))
