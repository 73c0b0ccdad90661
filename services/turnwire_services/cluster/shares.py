"""This node's use of workers that it shares with others: it asks for room, and is offered it."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from turnwire_api import internal
from turnwire_services.engine.call import Call
from turnwire_services.engine.engine import Engine
from turnwire_services.engine.worker_pool import Attachment, served


@dataclass(slots=True)
class _Share:
    tell: Callable[[internal.Demand], None]
    offer: int = 0
    spent: bool = False
    told: tuple[int, int, bool] = (0, 0, False)


class Shares:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._shares: dict[Call, _Share] = {}

    def ration(self, call: Call, tell: Callable[[internal.Demand], None]) -> None:
        """From now on, this Attach is granted turns only within an offer."""
        self._shares[call] = _Share(tell)
        self._engine.wake.set()

    def offer(self, call: Call, turns: int) -> None:
        if share := self._shares.get(call):
            share.offer = turns
            self._engine.wake.set()

    def end(self, call: Call) -> None:
        self._shares.pop(call, None)
        self._engine.wake.set()

    @contextlib.contextmanager
    def offered(self) -> Iterator[None]:
        """An offer lasts for one batch, so that no node can keep a worker to itself.

        One that was passed over stands for that short wait, or it would be made again and again.
        """
        rationed = [(one, one.capacity, share) for one, share in self._attached()]
        for attachment, _, share in rationed:
            attachment.capacity, attachment.shared = share.offer, True
            attachment.passed_over = False
        try:
            yield
        finally:
            for attachment, capacity, share in rationed:
                attachment.capacity, attachment.shared = capacity, False
                if not attachment.passed_over:
                    share.spent, share.offer = share.spent or bool(share.offer), 0

    def report(self, wanting_workers: Mapping[str, Collection[str]]) -> None:
        """It is given, by agent, the projects that want a worker."""
        projects = self._engine.projects
        for attachment, share in list(self._attached()):
            agent, turns = attachment.agent, self._engine.pool.loads.total[attachment.worker.id]
            silent, wanted = attachment in self._engine.pool.silent, 0
            is_barred = attachment.draining or self._engine.is_at_limit(agent)
            wanting = () if is_barred else wanting_workers.get(agent, ())
            for name in served([attachment], wanting):
                wanted += projects[name].status.demand(agent) if name in projects else 0
                if wanted >= attachment.capacity:
                    break
            now = (turns, min(wanted, attachment.capacity), silent)
            if share.spent or now != share.told:
                demand = internal.Demand(
                    turns=now[0], wanted=now[1], spent=share.spent, silent=silent
                )
                share.told, share.spent = now, False
                share.tell(demand)

    def _attached(self) -> Iterator[tuple[Attachment, _Share]]:
        for attachment in self._engine.pool.by_id.values() if self._shares else ():
            if share := self._shares.get(attachment.call):
                yield attachment, share
