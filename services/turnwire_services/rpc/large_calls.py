"""Lets a burst of large writes wait as bytes, since a parsed request is a second copy."""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

from turnwire_actors import Caller
from turnwire_api import v1 as pb
from turnwire_services.engine.call import Shape
from turnwire_services.rpc.router import Router
from turnwire_services.rpc.routes import ROUTES

LARGE_BYTES = 32 * 1024
PARSED_PER_PROJECT = 32


class LargeCalls:
    def __init__(self, router: Router) -> None:
        self._router = router
        self._places: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    def places(self, name: str, caller: Caller, request: Any) -> asyncio.Semaphore | None:
        """What a large call must hold. A response needs none, nor does a call that stays open."""
        route = ROUTES[name]
        lane = route.lane(request) if callable(route.lane) else route.lane
        is_write = route.command and route.command.shape is Shape.WRITE
        if not is_write or lane == pb.LANE_RESPONSE:
            return None
        project = self._router.locate(route, caller, request)
        return self._places.setdefault(project, asyncio.Semaphore(PARSED_PER_PROJECT))
