"""One seed's run: a storm of commands and faults, and then a calm in which all must end."""

import traceback
from contextlib import ExitStack
from dataclasses import dataclass
from unittest.mock import patch

from tests.simulation import boundaries, cast
from tests.simulation.calls import HUMAN, SERVICE, op
from tests.simulation.courier import Courier
from tests.simulation.customers import Customers
from tests.simulation.dice import Dice
from tests.simulation.disk import FAULTS
from tests.simulation.network import Network
from tests.simulation.people import People
from tests.simulation.promises.check import Violation
from tests.simulation.promises.progress import unfinished
from tests.simulation.readers import Readers
from tests.simulation.receivers import Receiver
from tests.simulation.turns import WEIGHTS
from tests.simulation.workers import Worker
from tests.simulation.world import World
from turnwire_actors.kernel import steps as slices
from turnwire_actors.kernel.limits import Limits
from turnwire_actors.mail import bundles, packed, queues
from turnwire_actors.supervisor.state import Supervision
from turnwire_actors.turn_owner import inputs
from turnwire_actors.turn_owner.leases import prepare_to_stop
from turnwire_api import v1 as pb
from turnwire_services import fibers
from turnwire_services.engine import intake
from turnwire_services.store import sqlite_writes

STEPS = 20
_CALM_STEPS = 300
_PARKING_SEEDS, _SEGMENT_SEEDS = 7, 3
_TINY = {
    "resident_sessions": 1, "resident_messages": 2, "lane_messages": 3, "attempts": 2,
    "restart_budget": 1, "cause_turns": 3, "live_children": 1, "human_streak": 1,
    "outbox_parcels": 3, "retention_seconds": 4.0, "stall_seconds": 2.0,
}  # fmt: skip

_SHRUNK = {
    queues: ("HEAD", "_SHORT_HEAD"),
    intake: ("WORK_PER_BATCH", "WORK_BESIDE_RESPONSES"),
    slices: ("SLICE_ITEMS", "SLICE_EFFORT"),
    inputs: ("TAKEN_KEPT",),
    packed: ("MOST_PACKED",),
    sqlite_writes: ("_ALIKE_ROWS",),
}


@dataclass
class Result:
    world: World
    violation: Violation | None


def simulate(seed, steps=STEPS):
    dice = Dice(seed)
    tiny = {name: value for name, value in _TINY.items() if dice.chance(0.3)}
    world = World(Limits(lease_seconds=3.0, cancel_grace_seconds=2.0, **tiny))
    with ExitStack() as stack:
        if seed % boundaries.SEEDS == 0:
            stack.enter_context(boundaries.watched())
        for module, names in _SHRUNK.items():
            if dice.chance(0.4):
                tiny |= (small := dict.fromkeys(names, dice.pick(1, 2)))
                stack.enter_context(patch.multiple(module, **small))
        if seed % _PARKING_SEEDS == _PARKING_SEEDS - 1:
            world.parks_at_every_read = tiny["a fiber's slice"] = True
            stack.enter_context(patch.object(fibers, "SLICE_EFFORT", dice.pick(1, 2)))
        if seed % _SEGMENT_SEEDS == 1:
            world.has_segments = True
            small = {
                "FEWEST_IN_SEGMENTS": 1,
                "SHORTEST_SEGMENT": 1 + seed % 2,
                "LONGEST_SEGMENT": 4,
            }
            tiny |= small
            stack.enter_context(patch.multiple(bundles, **small))
        world.trace.append((world.now, f"seed {seed}, with {tiny}"))
        stack.enter_context(world.running())
        try:
            run = Run(world, dice)
            for _ in range(steps):
                run.storm()
            run.calm((_CALM_STEPS + steps) * (10 if world.parks_at_every_read else 1))
        except Violation as violation:
            return Result(world, violation)
        except Exception:
            return Result(world, Violation("no bugs", traceback.format_exc()))
    return Result(world, None)


def _running(clients):
    return [client for client in clients if client.process.runs()]


class Run:
    def __init__(self, world, dice):
        self._world, self._dice = world, dice
        self._network = Network(world, dice)
        self._send = send = self._network.send
        self._people = People(world, dice, send)
        self._customers = Customers(dice, send)
        self._readers = Readers(dice, send)
        self._courier = Courier(world, send)
        menu, is_durable = dice.menu(WEIGHTS), dice.chance(0.25)
        self._is_durable = is_durable
        self._workers = [Worker(world, dice, send, menu, is_durable) for _ in range(2)]
        self._receivers = [Receiver(world, dice, send, n) for n in ("p/box", *cast.MAILBOXES)]
        self._fault_rate = dice.pick(0.0, 0.03, 0.1, 0.2)
        self._freeze_rate = dice.pick(0.0, 0.05, 0.15)
        self._attention = dice.pick(0.0, 0.3, 0.8)
        self._load = dice.pick(1, 1, 2, 3)
        for name in cast.SESSIONS:
            agent, parent = cast.AGENT * (name in cast.AGENTS), cast.PARENTS.get(name, "")
            world.submit(op("CreateSession", name=name, agent=agent, parent=parent))
        while world.open:
            world.step()
        world.submit(op("UpdateRoom", name=cast.ROOM, add=["p/a", "p/b", "p/box"]))
        if dice.chance(0.3):
            world.submit(self._people.set_continuation())
        if dice.chance(0.2):
            world.submit(self._people.set_policy())
        if dice.chance(0.2):
            world.submit(self._people.subscribe())

    def storm(self):
        world, dice = self._world, self._dice
        if dice.chance(0.15):
            self._change_nothing()
        world.now += dice.pick(0.0, 0.0625, 0.0625, 0.25, 1.0)
        self._disturb()
        self._network.deliver()
        for worker in _running(self._workers):
            worker.keep_alive()
            worker.act()
        for receiver in _running(self._receivers):
            receiver.act()
        for _ in range(dice.randint(0, self._load)):
            self._people.act()
        if self._is_durable and dice.chance(0.4):  # Steps need turns, and several for one request.
            to, kind = dice.pick("p/a", "p/b", "q/x"), pb.KIND_REPLY_REQUIRED
            fields = {"to": to, "kind": kind, "body": dice.body(), "request_id": dice.id()}
            self._send(op("Send", dice.pick(HUMAN, SERVICE), **fields))
        self._customers.act()
        self._readers.act()
        if dice.chance(self._attention) and self._people.questions():
            self._send(self._people.answer())
        self._courier.carry(lambda: dice.chance(0.6))
        if dice.chance(0.1):
            self._courier.probe()
        world.step()

    def calm(self, steps):
        world = self._world
        world.note("calm")
        world.disk.armed, self._network.unreliable = None, False
        for _ in range(steps):
            self._network.deliver()
            busy = [self._courier.carry(), self._unblock(), not world.engine.is_idle()]
            busy += (worker.keep_alive() | worker.finish() for worker in _running(self._workers))
            busy += (receiver.finish() for receiver in _running(self._receivers))
            if not any(busy):
                if world.settled and not unfinished(world):
                    world.sweep()
                    return
                self._courier.probe()
                world.now += 1.0
            world.step()
        raise Violation("progress", "; ".join(unfinished(world)) or "it never comes to rest")

    def _change_nothing(self):
        """A step with one read or stale call alone in it shows whether that wrote anything."""
        world, dice = self._world, self._dice
        chosen = dice.pick(self._people.read, self._people.wait, self._workers[0].stale_call)
        if world.engine.is_idle() and (call := chosen()):
            world.submit(call)
            world.step()

    def _disturb(self):
        world, dice = self._world, self._dice
        if dice.chance(self._fault_rate):
            world.disk.armed = dice.choice(FAULTS)
        if dice.chance(self._fault_rate / 2):
            dice.choice(self._workers).die()
        if dice.chance(self._fault_rate / 2):
            dice.choice(self._workers).disconnect()
        if dice.chance(self._freeze_rate):
            client = dice.choice(dice.pick(self._workers, self._receivers))
            client.process.freeze(dice.pick(1.0, 3.5, 8.0, 8.0))
        if dice.chance(self._fault_rate / 4):
            world.jump(dice.pick(-4.0, 4.0, 20.0))
        if dice.chance(self._fault_rate / 8):
            world.note("graceful stop")
            for name in world.engine.hosted:
                world.engine.enqueue(name, prepare_to_stop)
            world.step()
            world.restart()
        if dice.chance(0.05):
            world.sweep()

    def _unblock(self):
        """Does what only people can: answers, releases, and serves new plain mailboxes."""
        mirror, calls = self._world.mirror, []
        for id, message in mirror.open.items():
            if message.is_question:
                began = message.details.requester
                bearer = SERVICE if began and began.name == SERVICE.name else HUMAN
                calls.append(op("Respond", bearer, question_id=id, text="blue"))
            elif message.kind == pb.KIND_CONFIRMATION:
                calls.append(op("Answer", confirmation_id=id, approve=True))
        for (project, what, _), hold in mirror.holds.items():
            if what == "hold":
                scope = {"session": hold.scope} if "/" in hold.scope else {"project": project}
                calls.append(op("Release", scope=scope))
        for name, owner in mirror.owners.items():
            if owner.stopped or any(work.deferred for work in owner.pending):
                calls.append(op("Release", scope={"session": name}))
        for name, supervision in mirror.records[Supervision].items():
            session = mirror.sessions[name]
            if "tick" in supervision.timers and session.agent and not session.archived:
                calls.append(op("SetTimer", session=name, name="tick"))
        served = {receiver.session for receiver in self._receivers}
        for name, session in mirror.sessions.items():
            if not session.agent and name not in served:
                self._receivers.append(Receiver(self._world, self._dice, self._send, name))
        return bool([self._send(call) for call in calls])
