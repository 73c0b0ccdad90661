"""Calls that another node has passed to this one."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from turnwire_actors import Answer, Refusal
from turnwire_api import internal
from turnwire_services.cluster import wire
from turnwire_services.engine.call import ATTACH, Call, Sink
from turnwire_services.engine.pacer import in_passes
from turnwire_services.rpc.gate import Context, write
from turnwire_services.rpc.routes import ROUTES

if TYPE_CHECKING:
    from turnwire_services.cluster.router import ClusterRouter


class Inbound(Sink):
    """It need not push back: the other node holds its own clients to their share."""

    def __init__(self, router: "ClusterRouter") -> None:
        super().__init__()
        self._router = router
        self._open: dict[int, Call] = {}
        self._frames = wire.Frames(internal.RelayResponse)

    async def serve(self, context: Context) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                writer = tasks.create_task(self._write(context))
                while isinstance(frame := await context.read(), bytes):
                    for relayed in internal.RelayRequest.FromString(frame).calls:
                        self._take(relayed)
                writer.cancel()
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            in_passes(self._abandon, list(self._open))

    def answer(self, call: Call, answer: Answer) -> None:
        if call.gone:
            self._forget(call)
        if answer is None or isinstance(answer, Refusal):
            refusal = answer.encode() if answer else None
            self._frames.with_room().answers.add(id=call.id, refusal=refusal, last=True)
            return
        data = answer.SerializeToString()
        self._frames.with_room(len(data)).answers.add(
            id=call.id, type=answer.DESCRIPTOR.full_name, response=data, last=call.gone
        )

    def send_back(self, call: Call) -> None:
        """Passing it on from here could let the sender's later calls overtake it."""
        self._forget(call)
        self._frames.with_room().answers.add(id=call.id, moved=True)

    def _take(self, relayed: internal.RelayedCall) -> None:
        if relayed.command:
            self._submit(relayed)
        elif relayed.abandon:
            self._abandon(relayed.id)
        elif call := self._open.get(relayed.id):
            self._router.engine.shares.offer(call, relayed.offer)

    def _submit(self, relayed: internal.RelayedCall) -> None:
        command, engine = ROUTES[relayed.command].command, self._router.engine
        assert command
        caller = wire.decode_caller(relayed.caller)
        request = wire.parser_of(relayed.type)(relayed.request)
        id, project = relayed.id, relayed.project
        call = Call(command, relayed.lane, project, caller, request, self, id, relayed.request_id)
        self._open[id] = call
        try:
            if self._router.stopping and command is not ATTACH:
                self.send_back(call)
            elif command is ATTACH:
                engine.submit(call)
                engine.shares.ration(call, partial(self._demand, id))
            else:
                self._router.dispatch(call)
        except Refusal as refusal:
            call.gone = True
            self.answer(call, refusal)

    def _demand(self, id: int, demand: internal.Demand) -> None:
        self._frames.with_room().answers.add(id=id, demand=demand)

    def _abandon(self, id: int) -> None:
        if call := self._open.get(id):
            self._forget(call)
            self._router.abandon(call)

    def _forget(self, call: Call) -> None:
        self._open.pop(call.id, None)
        if call.command is ATTACH:
            self._router.engine.shares.end(call)
            self._router.engine.pool.detach(call)

    async def _write(self, context: Context) -> None:
        while True:
            await write(context, await self._frames.next())
