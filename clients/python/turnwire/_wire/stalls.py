"""Retries of calls that a live stream refused for the time being, as when a project moves."""

import asyncio
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from turnwire._errors import TurnwireError
from turnwire._wire.calls import Call, Subscription
from turnwire._wire.connection import Connection, Outage
from turnwire._wire.tells import Tells
from turnwire_api import v1 as pb


@dataclass(slots=True)
class _Stall:
    outage: Outage
    calls: dict[int, Call] = field(default_factory=dict)
    probe: Call | None = None
    timer: asyncio.TimerHandle | None = None


class Stalls:
    """Keeps a project's sends in order: the oldest tries alone, and the rest follow its success."""

    def __init__(
        self,
        connection: Connection,
        resend: Callable[[list[Call]], None],
        fail: Callable[[Call, TurnwireError], None],
    ) -> None:
        self.active: dict[Hashable, _Stall] = {}
        self._connection = connection
        self._resend = resend
        self._fail = fail

    def refused(self, call: Call, error: TurnwireError) -> None:
        key = _order_key(call)
        stall = self.active.setdefault(key, _Stall(Outage(self._connection)))
        stall.calls[call.id] = call
        if stall.probe not in (None, call):
            return
        stall.probe = None
        if stall.timer is None:
            for each in list(stall.calls.values()):
                endless = isinstance(each, Subscription)
                if not endless and stall.outage.is_over_for(error, each.patient):
                    self._fail(stall.calls.pop(each.id), error)
            self._try_later(key, stall)

    def detains(self, call: Call) -> bool:
        stall = self.active.get(_order_key(call))
        if stall is None or stall.probe is call:
            return False
        stall.calls[call.id] = call
        return True

    def answered(self, call: Call) -> None:
        for key, stall in self.active.items():
            if stall.probe is call:
                return self._lift(key)

    def clear(self) -> None:
        for stall in self.active.values():
            if stall.timer:
                stall.timer.cancel()
        self.active.clear()

    def _try_later(self, key: Hashable, stall: _Stall) -> None:
        pause = stall.outage.next_pause()
        stall.timer = asyncio.get_running_loop().call_later(pause, self._try, key, stall)

    def _try(self, key: Hashable, stall: _Stall) -> None:
        stall.timer = None
        stall.calls = {id: call for id, call in stall.calls.items() if call.encode()}
        if not stall.calls:
            return self._lift(key)
        stall.probe = stall.calls.pop(min(stall.calls))
        self._resend([stall.probe])
        self._lift_if_silent(key, stall, stall.probe)

    def _lift_if_silent(self, key: Hashable, stall: _Stall, probe: Call) -> None:
        """An ask gives no sign that it was accepted, and a caller may give up on the probe."""

        def check() -> None:
            if self.active.get(key) is not stall or stall.probe is not probe:
                return
            if probe.patient or not probe.encode():
                self._lift(key)
            else:
                self._lift_if_silent(key, stall, probe)

        asyncio.get_running_loop().call_later(0.5, check)

    def _lift(self, key: Hashable) -> None:
        calls = self.active.pop(key).calls
        self._resend([calls[id] for id in sorted(calls)])


def _order_key(call: Call) -> Hashable:
    """Calls with one key must keep their order. Only sends share one."""
    if isinstance(call, Tells):
        return call.group[0]
    if type(call) is Call:
        request = pb.ExchangeRequest.FromString(call.data).calls[0]
        send = request.ask.request if request.HasField("ask") else request.send
        if send.to:
            return send.turn_token or (send.sender or send.to).rpartition("/")[0]
    return call.id
