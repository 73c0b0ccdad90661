"""Renews a worker's leases from a thread, so that a handler that blocks keeps its turn."""

import itertools
import threading
from collections.abc import Callable

import grpc

from turnwire._times import from_duration
from turnwire._wire.endpoint import Endpoint
from turnwire_api import v1 as pb
from turnwire_api.v1.turns_pb2_grpc import TurnServiceStub

RETRY_SECONDS = 0.2


class Leases:
    def __init__(self, endpoint: Endpoint, worker_id: str, on_stale: Callable[[str], None]) -> None:
        self.worker_id = worker_id
        self.ids: set[str] = set()
        self._endpoint = endpoint
        self._on_stale = on_stale
        self._period = 0.0
        self._changed = threading.Event()
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name="turnwire-leases", daemon=True)

    def observe(self, frame: bytes) -> None:
        """Takes up the leases in a frame that the event loop may not get to for a long time."""
        for result in pb.ExchangeResponse.FromString(frame).results:
            if result.attach.HasField("grant"):
                self.ids.add(result.attach.grant.turn.id)
            elif result.attach.HasField("lease"):
                self._renew_within(from_duration(result.attach.lease))

    def _renew_within(self, lease_seconds: float) -> None:
        """Starts renewing, or renews at once: the server may have just come back."""
        self._period = lease_seconds / 3
        self._changed.set()
        if self._thread.ident is None:
            self._thread.start()

    def stop(self) -> None:
        self._stopped = True
        self._changed.set()

    def _run(self) -> None:
        addresses = itertools.cycle(self._endpoint.addresses)
        while not self._stopped:
            address = next(addresses)
            with self._endpoint.blocking_channel(address) as channel:
                try:
                    self._renew_through(TurnServiceStub(channel), address)
                except grpc.RpcError:
                    self._pause(min(RETRY_SECONDS, self._period))

    def _renew_through(self, stub: TurnServiceStub, address: str) -> None:
        while not self._stopped:
            if ids := self.ids.copy():
                response = stub.RenewLeases(
                    pb.RenewLeasesRequest(worker_id=self.worker_id, ids=ids),
                    metadata=self._endpoint.metadata(address),
                    timeout=max(self._period, 1.0),
                )
                for id in response.stale_ids:
                    self.ids.discard(id)
                    self._on_stale(id)
            self._pause(self._period)

    def _pause(self, seconds: float) -> None:
        if self._changed.wait(seconds):
            self._changed.clear()
