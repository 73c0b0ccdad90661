"""Carries outbox parcels to their destinations: in order for each lane, and until they arrive."""

import asyncio
import contextlib
import logging
from functools import partial
from typing import cast

from turnwire_actors import (
    PAGE_BYTES,
    PARCELS_PER_CALL,
    PARCELS_PER_PACK,
    Parcel,
    Refusal,
    forwarded,
    pack,
)
from turnwire_api import v1 as pb
from turnwire_services.engine.stats import LANES
from turnwire_services.errors import StoreError
from turnwire_services.links.peers import Peers
from turnwire_services.rpc.router import Router

log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS, _MAX_RETRY_SECONDS = 0.05, 1.0


class Relay:
    def __init__(self, router: Router, peers: Peers) -> None:
        self._router = router
        self._engine = router.engine
        self._peers = peers
        self._pumps: dict[tuple[str, str, pb.Lane], asyncio.Task[None]] = {}
        self._moved = asyncio.Event()

    def wake(self, project: str, destination: str) -> None:
        for lane in LANES:
            key = (project, destination, lane)
            if key not in self._pumps and self._has_parcels(*key) and not self._router.stopping:
                self._pumps[key] = asyncio.create_task(self._pump(*key))

    async def stop(self) -> None:
        pumps = list(self._pumps.values())
        for pump in pumps:
            pump.cancel()
        await asyncio.gather(*pumps, return_exceptions=True)

    def _has_parcels(self, project: str, destination: str, lane: pb.Lane) -> bool:
        loaded = self._engine.projects.get(project)
        return loaded is not None and loaded.status.has_parcels(destination, lane)

    async def _pump(self, project: str, destination: str, lane: pb.Lane) -> None:
        """It may end when its project is dropped: loading the project wakes it again."""
        delay = _FIRST_RETRY_SECONDS
        try:
            while self._has_parcels(project, destination, lane):
                try:
                    await self._carry(project, destination, lane)
                    delay = _FIRST_RETRY_SECONDS
                except Exception as error:
                    if delay == _FIRST_RETRY_SECONDS:
                        facts = {
                            "project": project,
                            "destination": destination,
                            "error": str(error),
                        }
                        is_bug = not isinstance(error, Refusal | StoreError)
                        log.warning("parcels are waiting", extra=facts, exc_info=is_bug)
                    await asyncio.sleep(delay)
                    delay = min(2 * delay, _MAX_RETRY_SECONDS)
        finally:
            del self._pumps[project, destination, lane]

    async def _carry(self, project: str, destination: str, lane: pb.Lane) -> None:
        parcels, request = await self._pack(project, destination, lane)
        if not parcels:  # They wait for an earlier response.
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._moved.wait(), _MAX_RETRY_SECONDS)
            return
        try:
            response = await self._peers.call(destination, "Forward", request)
        except Refusal as refusal:
            # Nobody would hear of a refused reply, so it waits for the token to be mended.
            has_reply = any(parcel.message.in_reply_to for parcel in request.parcels)
            if refusal.reason != pb.REASON_PERMISSION_DENIED or has_reply:
                raise
            response = pb.ForwardResponse(
                refusals=dict.fromkeys(range(len(parcels)), refusal.encode())
            )
        await self._engine.do(project, partial(forwarded, parcels=parcels, response=response))
        self._moved.set()
        self._moved.clear()

    async def _pack(
        self, project: str, destination: str, lane: pb.Lane
    ) -> tuple[list[Parcel], pb.ForwardRequest]:
        """One call's parcels, which are packed a few in each batch."""
        parcels, request = await self._pack_some(project, destination, lane, "", PAGE_BYTES)
        latest = parcels
        while len(latest) == PARCELS_PER_PACK and len(parcels) < PARCELS_PER_CALL:
            after, space = parcels[-1].key, PAGE_BYTES - request.ByteSize()
            latest, more = await self._pack_some(project, destination, lane, after, space)
            parcels += latest
            request.parcels.extend(more.parcels)
            request.sent_at.CopyFrom(more.sent_at)
        return parcels, request

    async def _pack_some(
        self, project: str, destination: str, lane: pb.Lane, after: str, space: int
    ) -> tuple[list[Parcel], pb.ForwardRequest]:
        packing = partial(pack, destination=destination, lane=lane, after=after, space=space)
        if lane != pb.LANE_RESPONSE:
            return cast(
                tuple[list[Parcel], pb.ForwardRequest], await self._engine.read(project, packing)
            )
        # A response must not queue behind reads. An action goes ahead of them, and it returns only
        # once all that it saw has been committed. It is run again if its batch is.
        packed = []
        await self._engine.do(project, lambda context: packed.append(packing(context)))
        return packed[-1]
