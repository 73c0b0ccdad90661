"""Takes a batch of calls, commits what they changed, and only then lets anything out.

A step serves each kind of work in order of urgency, until that kind's part of the `Budget` is
spent: renewals, responses, timers and background work, long commands, work, ambient mail, and
grants. It commits them together and releases their answers. Then it serves reads. What does not
fit waits in the `Intake`, in its order, for a later step.

A project that meets a slow read, or is being loaded, is parked in the middle of what it was
doing. The step goes on without it, its calls wait, and it joins the batch in which it finishes.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection, Generator, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from turnwire_actors import (
    SERVER,
    Action,
    Answer,
    Caller,
    Changes,
    Context,
    Counters,
    Globals,
    Project,
    Records,
    Refusal,
    Rest,
    Steps,
    Surroundings,
    abandon,
    duration,
    extend_leases,
    reattach,
)
from turnwire_api import v1 as pb
from turnwire_api.internal import Done
from turnwire_services import fibers
from turnwire_services.engine.budget import HEAVY_EFFORT, LEAST_EFFORT, LONG_EFFORT, Budget
from turnwire_services.engine.call import (
    ATTACH,
    NOBODY,
    Answers,
    Call,
    Command,
    Cost,
    Shape,
    Sink,
    mark_applied,
)
from turnwire_services.engine.clock import Clock
from turnwire_services.engine.cron import next_tick
from turnwire_services.engine.hosted import HostedProject
from turnwire_services.engine.intake import Intake, Quota
from turnwire_services.engine.long_work import Kind
from turnwire_services.engine.pacer import in_passes
from turnwire_services.engine.parking import Parking
from turnwire_services.engine.project_step import Broken, ProjectStep, refusal_for
from turnwire_services.engine.reads import Reads
from turnwire_services.engine.restores import read_lineage
from turnwire_services.engine.running import Running
from turnwire_services.engine.schedule import Schedule
from turnwire_services.engine.scrubbing import Scrubbing
from turnwire_services.engine.stats import Stats
from turnwire_services.engine.worker_pool import Attachment, Match, WorkerPool, served, serving
from turnwire_services.errors import StoreError
from turnwire_services.fibers import Fiber
from turnwire_services.store.base import SERVER_RECORDS, Store

log = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_SECONDS = 0.25
_ATTACH_EFFORT = 10
_COUNTED_PER_EFFORT = 32
_MATCHES_PER_ROUND = 64


def _run_action(context: Context, caller: Caller, action: Action) -> Steps[Done]:
    if isinstance(steps := action(context), Generator):
        yield from steps
    return Done()


def _run_query(context: Context, caller: Caller, request: Any) -> Any:
    query, arguments = request
    return query(context, *arguments)


_INTERNAL = Command("internal", _run_action, Shape.WRITE, Cost.PAGE)
_REATTACH = replace(_INTERNAL, renews=lambda action: True)
_QUERY = Command("internal", _run_query, Shape.READ, Cost.PAGE)


def _reattaching(attachment: Attachment) -> Action:
    kept = frozenset(attachment.call.request.turn_ids)
    return partial(reattach, worker=attachment.worker.id, kept_ids=kept)


def _rendered(render: Callable[[], Answer]) -> Answer:
    try:
        return render()
    except Exception as error:
        log.exception("an answer could not be rendered")
        return Refusal(pb.REASON_INTERNAL, f"a bug in the server ({type(error).__name__})")


def _extend_leases_from(context: Context, moment: float) -> None:
    now, context.now = context.now, moment
    extend_leases(context)
    context.now = now


class Engine:
    def __init__(
        self,
        store: Store,
        surroundings: Surroundings,
        sign: Callable[[pb.Grant, Caller, str], None],
        clock: Callable[[], float] | None = None,
        elapsed: Callable[[], float] | None = None,
    ) -> None:
        """`clock` and `elapsed` replace the machine's clocks: see `Clock`."""
        self.store = store
        self.limits = surroundings.limits
        self.time = Clock(clock, elapsed) if clock else Clock(time.time, time.monotonic)
        self.lock = asyncio.Lock()
        """Held for each batch. Any other holder sees committed state, and may use the store."""
        self.hosted: dict[str, HostedProject] = {}
        self.projects: dict[str, Project] = {}
        self.globals = Globals()
        self.pool = WorkerPool()
        self.running = Running()
        self.scrubbing = Scrubbing(store, self.lock)
        self.stats = Stats(self.limits.metric_agents)
        self.store_error = ""
        """Why the latest commit failed, if it did."""
        self.on_parcels: Callable[[str, str], None] = lambda project, destination: None
        self.wake = asyncio.Event()
        self.intake = Intake(self.limits, clock or time.time)
        restored_at = read_lineage(store).restored_at
        self.drops = 0
        """How many times a project has been dropped from memory."""
        self.awake_at = math.inf
        """When the driver last had the event loop, by the steady clock."""
        self._with_parcels: dict[str, None] = {}
        self._surroundings = replace(
            surroundings,
            projects=self.projects,
            with_parcels=self._with_parcels,
            restored_at=restored_at,
            running_elsewhere=self.running.elsewhere,
            next_tick=next_tick,
        )
        self._sign = sign
        self._schedule = Schedule()
        self._reads = Reads(self, self._copy_of, self._drop)
        self._budget = Budget()
        self._steps: dict[str, ProjectStep] = {}
        """Those of the batch under way."""
        self._parking: Parking[str] = Parking(self.wake.set)
        self._parked_steps: dict[str, ProjectStep] = {}
        self._unloaded: dict[str, int] = {}
        """Hosted projects that are not in memory, and how many attachments they have heard of."""
        self._wanting_workers: dict[str, OrderedDict[str, None]] = {}
        """By agent: projects with sessions that want a worker, longest unserved first."""
        self._may_grant = False
        """The latest batch may have left a session waiting although a worker has room."""
        self._quarantine: dict[tuple[str, str], float] = {}
        self._set_back = 0.0
        self._forgiven_at = -math.inf
        self._leases_from: dict[str, float] = {}
        """By project in memory: the latest forgiveness that its leases allow for."""
        self._deaf_until: dict[str, float] = {}
        """By project: the end of a long time for which it was parked."""

    @property
    def clock(self) -> Callable[[], float]:
        """Gives the Unix time. Set it before the first batch to move the time by hand."""
        return self.time

    @clock.setter
    def clock(self, wall: Callable[[], float]) -> None:
        self.time = Clock(wall, None)

    # Giving the engine work.

    def host(self, name: str) -> None:
        """Takes on a project that the store already has, as after a restart."""
        self.clock()  # A step that came before now is found by the project's stored time.
        self.hosted[name] = HostedProject(restart=True, set_back=self.time.set_back)
        self._unloaded[name] = 0
        self._schedule.hurry([name])
        self.wake.set()

    def surrender(self, name: str, refusal: Refusal) -> None:
        """Forgets a project, and ends its open calls. The caller holds the lock."""
        # A step that met a failing database was not to blame, and must not be kept out.
        for key in [key for key in self._quarantine if key[0] == name]:
            del self._quarantine[key]
        self._reads.surrender(name, refusal)
        if one := self._parked_steps.pop(name, None):
            self._parking.abandon(name)
            self.intake.unpark(name)
            self._refuse(one.calls, refusal)
        self._drop(name)
        self.running.recount(name, {})
        self._unloaded.pop(name, None)
        self._schedule.cancel(name)
        if hosted := self.hosted.pop(name, None):
            ending = [call for call in hosted.open_calls if not call.gone]
            for call in ending:
                call.gone = True
            in_passes(lambda call: call.sink.answer(call, refusal), ending)
            if hosted.log:
                hosted.log.close()

    def submit(self, call: Call) -> None:
        self.intake.add(call)
        self.wake.set()

    def abandon(self, call: Call) -> None:
        """Its caller has left. A write still applies; a wait or stream ends."""
        if call.gone:
            return
        call.gone = True
        if call.command is ATTACH:
            self.pool.detach(call)
        elif call.command.stays_open:
            if hosted := self.hosted.get(call.project):
                hosted.close(call)
            self.intake.accepted += 1
            self.enqueue(call.project, partial(abandon, call=call))

    def enqueue(self, name: str, action: Action, sink: Sink = NOBODY) -> None:
        """Runs something in a project's next batch, ahead of work."""
        self.submit(Call(_INTERNAL, pb.LANE_RESPONSE, name, SERVER, action, sink))

    async def do(self, name: str, action: Action) -> None:
        """As `enqueue`, and returns once all of it has committed."""
        self.enqueue(name, action, sink := Answers())
        await sink.next()

    async def read(self, name: str, query: Callable[..., Any], /, *arguments: object) -> Any:
        """Runs `query(context, *arguments)` on a project's committed state, as any read is run.

        Raises a `Refusal` if the query does, if the store fails, or if the project has moved.
        """
        call = Call(_QUERY, pb.LANE_WORK, name, SERVER, (query, arguments), sink := Answers())
        self.submit(call)
        try:
            return await sink.next()
        finally:
            self.abandon(call)

    def forgive(self) -> None:
        """The server may have been unable to hear renewals, so every lease starts again now.

        Each project takes this on when it next runs, before any of its timers.
        """
        self._forgiven_at = self.time.steady()

    def is_idle(self) -> bool:
        """Whether every call has been applied."""
        is_busy = self.intake or self._parked_steps or self._may_grant
        return not is_busy and self._reads.is_idle()

    def is_at_limit(self, agent: str) -> bool:
        """Whether the agent's policy for every project lets no more turns start."""
        policy = self.globals.policies.get(agent)
        return policy is not None and 0 < policy.concurrency <= self.running.total[agent]

    def is_recovering(self) -> bool:
        return bool(self._unloaded) and not self.store_error

    def can_go_on(self) -> bool:
        """Whether a step would have anything to do, timers apart. If not, wait for `wake`."""
        has_writes = self.intake.has_writes() or self._may_grant or bool(self._parking.ready)
        return has_writes or self._reads.can_go_on()

    def is_due(self) -> bool:
        """Whether a step would have anything to do, timers included."""
        return self.can_go_on() or self.seconds_until_due() <= 0

    def seconds_until_due(self) -> float:
        now = self.clock()
        if self.time.set_back != self._set_back:
            return 0.0
        return min(self._schedule.next_due(), self.pool.next_due() - self._set_back) - now

    # What a node of a cluster adds.

    def refusal_of(self, project: str) -> Refusal | None:
        """Why this server may not act or answer for a project at this moment."""
        return None

    def granting(self) -> contextlib.AbstractContextManager[None]:
        """Surrounds the part of each batch in which turns are granted."""
        return contextlib.nullcontext()

    def stepped(self, wanting_workers: Mapping[str, Collection[str]]) -> None:
        """Follows each batch. It is given, by agent, the projects that still want a worker."""

    # A batch.

    async def step(self) -> None:
        async with self.lock:
            budget = self._budget = Budget()
            self.intake.long_work.effort = 0
            await self._write()
            if self._reads.can_go_on() or not self._reads.is_idle():
                before = budget.spent
                await self._reads.step(budget)
                self.intake.long_work.effort += budget.spent - before
            self.intake.was_heavy = budget.spent > HEAVY_EFFORT
        self.stepped(self._wanting_workers)

    async def _write(self) -> None:
        steps = self._steps = {}
        self._follow_time()
        if self.intake.attaching:
            self._attach_workers()
        with self.granting():
            self._apply()
            self._grant()
        batches = {name: one.project.seal() for name, one in steps.items()}
        try:
            await self._commit(
                {n: batches[n] for n, one in steps.items() if one.project.has_writes}
            )
        except Exception as error:
            for one in steps.values():
                self._keep_open(one)
                self._fail(one, error)
        else:
            for one in steps.values():
                self._release(one, batches[one.name])
        self._steps = {}

    async def probe(self) -> None:
        """Tries the store again. An unhealthy server may be sent nothing that would."""
        async with self.lock:
            if not self._unloaded:  # Or the reload itself still fails.
                records = Records(self.store.reader(SERVER_RECORDS), Changes())
                records.put(Counters(number=int(self.clock() * 1000)))
                with contextlib.suppress(StoreError):
                    await self._commit({SERVER_RECORDS: records.changes})

    def _follow_time(self) -> None:
        if self.intake.seconds_behind() > self.limits.lease_seconds / 2:
            self.forgive()
        self.clock()
        if self.time.set_back != self._set_back:
            self._set_back = self.time.set_back
            self._quarantine.clear()
            self._schedule.hurry(self.hosted)  # Each moves its times as it is loaded.

    def _apply(self) -> None:
        # One that uses up its slice in this step has its next in a later one.
        budget, can_resume = self._budget, bool(self._parking.ready)
        self._serve(self.intake.renewals())
        for quota in self.intake.quotas(self._reads.can_go_on()):
            before = budget.spent
            if quota:
                self._serve(quota)
            else:
                if can_resume:
                    self._resume_parked()
                self._advance_due()
            if not quota or quota.is_long:
                self.intake.long_work.effort += budget.spent - before

    def _serve(self, quota: Quota) -> None:
        """Gives each project with calls in a queue an equal part of what is left, in turn."""
        queue, budget, finished = quota.queue, self._budget, []
        if not queue.rota:
            return
        budget.share(quota.effort)
        while budget.left > 0 and not self.intake.is_used_up(quota):
            if (name := queue.next_project()) is None:
                break
            effort = max(budget.left // len(queue.rota), LEAST_EFFORT)
            calls = self.intake.take(quota, name, effort)
            budget.spent += 1
            if refusal := self.refusal_of(name):
                budget.spent += len(calls)
                self._refuse(calls, refusal)
                continue
            if calls:
                one = self._step_of(name)
                count = len(one.calls)
                fiber = Fiber(partial(one.serve, queue, calls, effort))
                fiber.is_pressing = self.intake.is_lone_response(quota, calls)
                self._run(one, fiber) if quota.is_long else self._run_after_timers(one, fiber)
                calls = one.calls[count:]
                self.intake.began(calls)
                quota.calls -= len(calls)
                quota.weight -= sum(call.weight for call in calls)
            if not calls or one.is_blocked:
                queue.rota.pop(name, None)
                finished.append(name)
        for name in finished:
            queue.reopen(name)

    def _resume_parked(self) -> None:
        """One that finishes takes no more calls in this batch, since its `now` is old."""
        self._budget.share(LONG_EFFORT)
        while self._parking.ready and self._budget.left > 0:
            name, fiber = self._parking.take()
            one = self._steps[name] = self._parked_steps.pop(name)
            self._run(one, fiber)

    def _advance_due(self) -> None:
        budget, now = self._budget, self.clock()
        if self._schedule.next_due() > now or not self.intake.long_work.admits(Kind.TIMERS):
            return
        budget.share(LONG_EFFORT)
        passed_over = []
        while budget.left > 0 and (name := self._schedule.pop(now)) is not None:
            budget.spent += 1
            if name not in self.hosted or name in self.intake.parked:
                continue
            if name in self.intake.passed_over:
                passed_over.append(name)
            else:
                one = self._step_of(name)
                self._run(one, Fiber(one.advance))
        for name in passed_over:
            self._schedule.set(name, now)

    def _step_of(self, name: str) -> ProjectStep:
        if name not in self._steps:
            self._steps[name] = ProjectStep(name, self._load, self._quarantine)
        return self._steps[name]

    def _run_after_timers(self, one: ProjectStep, fiber: Fiber[None]) -> None:
        """For short work. The timers that fire before it count as long work."""
        before = one.timers_effort
        self._run(one, fiber)
        self.intake.long_work.effort += one.timers_effort - before

    def _run(self, one: ProjectStep, fiber: Fiber[None]) -> None:
        name = one.name
        one.timers_share = LEAST_EFFORT if self.intake.is_making_way else LONG_EFFORT
        try:
            is_done = self._parking.run(name, fiber, self._budget)
        except Broken as broken:
            del self._steps[name]
            self._fail(one, broken.__cause__ or broken)
            return
        if not is_done or one.project.status.is_moving_times:
            self.intake.park(name)
            if one.parked_at is None:
                one.parked_at = self.time.steady()
        if not is_done:
            self._parked_steps[name] = self._steps.pop(name)
            if one.match:
                one.match.park()
                if project := self.projects.get(name):  # A grant may be half made.
                    half_made = Counter(project.status.running()) + Counter([one.agent])
                    self.running.recount(name, half_made)
            return
        status = one.project.status
        self.pool.loads.recount(name, status)
        self.running.recount(name, status.running())
        silent = status.changes.silent
        while silent:
            worker, is_silent = silent.popitem()
            if is_silent:
                self.pool.silence(worker, self.time.steady() + self.limits.silence_seconds)
            else:
                self.pool.hear(worker)
        self._note_demand(name, one.project)
        self._budget.spent += status.agents_and_workers() // _COUNTED_PER_EFFORT

    def _note_demand(self, name: str, project: Project) -> None:
        for agent in project.status.wanted_agents():
            if agent not in self._wanting_workers:
                self._wanting_workers[agent] = OrderedDict()
            self._wanting_workers[agent][name] = None

    def unpark(self, name: str, since: float) -> None:
        """Lets a project take calls again. Its renewals and timers have been waiting."""
        self.intake.unpark(name)
        now = self.time.steady()
        if project := self.projects.get(name):
            if now - since > self.limits.lease_seconds / 4:
                self._deaf_until[name] = now
            self._note_demand(name, project)
            self._may_grant = True
        if hosted := self.hosted.get(name):
            is_current = hosted.set_back == self.time.set_back
            self._set_due(name, hosted, hosted.due if is_current else -math.inf)

    def _grant(self) -> None:
        if self.pool.silent:
            self._dismiss_silent_workers()
        if not self._wanting_workers:
            self._may_grant = False
            return
        budget, wanting, attached = self._budget, self._wanting_workers, self.pool.by_agent
        budget.allow(self.intake.grant_effort())
        self._may_grant = started = True
        while started:  # A turn that starts can make another due.
            started = False
            fewer = wanting if len(wanting) <= len(attached) + _MATCHES_PER_ROUND else attached
            for agent in [agent for agent in fewer if agent in wanting and agent in attached]:
                if budget.left <= 0:
                    return
                started |= self._match(agent)
        self._may_grant = budget.left <= 0

    def _dismiss_silent_workers(self) -> None:
        now = self.time.steady()
        for attachment in [one for one, until in self.pool.silent.items() if until <= now]:
            self.pool.detach(attachment.call)
            text = "this worker let a lease run out and has been silent since: attach again"
            self.answer(attachment.call, Refusal(pb.REASON_UNAVAILABLE, text))

    def _match(self, agent: str) -> bool:
        """Returns whether another round might start more turns."""
        pool, budget, wanting = self.pool, self._budget, self._wanting_workers[agent]
        if self.is_at_limit(agent):
            return False
        workers = pool.available(agent)
        if not (with_room := [worker for worker in workers if worker.free > 0]):
            return False
        names = list(islice(served(with_room, wanting), _MATCHES_PER_ROUND))
        again = False
        for name in names:
            if budget.left <= 0 or self.is_at_limit(agent) or not serving(with_room, name):
                continue
            del wanting[name]
            budget.spent += 1
            if name in self.projects and name not in self.intake.parked:
                one, match = self._step_of(name), Match(name, workers, pool.loads, budget.left)
                self._run_after_timers(one, Fiber(partial(one.grant, agent, match)))
                again |= match.started
                if name in self._parked_steps:
                    workers = pool.available(agent)
            again |= name not in wanting and len(names) == _MATCHES_PER_ROUND
        # Agents take turns too, when a batch cannot serve them all.
        del self._wanting_workers[agent]
        if wanting:
            self._wanting_workers[agent] = wanting
        pool.by_agent[agent] = pool.by_agent.pop(agent)
        return again

    def _load(self, one: ProjectStep, afresh: bool) -> Project:
        name = one.name
        if afresh:
            self._unload(name)
        project, hosted = self.projects.get(name), self.hosted.get(name)
        if project is None:
            project = self._read_project(name, restart=bool(hosted and hosted.restart))
            self.projects[name], self._leases_from[name] = project, project.status.now
            self._leases_from[name] += self.time.set_back
            one.replayed = list(hosted.open_calls) if hosted else []
            for worker in sorted(project.status.workers()):
                self.pool.loads.add(name, worker, project.status.load(worker))
                attachment = self.pool.by_id.get(worker)
                if attachment and attachment.number > self._unloaded.get(name, 0):
                    action = _reattaching(attachment)
                    one.replayed.append(
                        Call(_INTERNAL, pb.LANE_RESPONSE, name, SERVER, action, NOBODY)
                    )
        now, one.set_back = self.clock(), self.time.set_back
        if now + one.set_back - self.awake_at > self.limits.lease_seconds / 2:
            self.awake_at = self._forgiven_at = now + one.set_back  # It was frozen in this step.
        forgiven_at = max(self._forgiven_at, self._deaf_until.pop(name, -math.inf))
        set_back = one.set_back - hosted.set_back if hosted else 0.0
        # After a step of the clock, a project moves every time that it holds.
        with fibers.in_slices() if set_back or name in self._unloaded else contextlib.nullcontext():
            expected = self.intake.expects_responses()
            project.begin(now, self.globals, set_back, expects_responses=expected)
        if forgiven_at > self._leases_from[name]:
            self._leases_from[name] = forgiven_at
            project.apply(_extend_leases_from, min(forgiven_at - one.set_back, now))
        return project

    def _read_project(self, name: str, *, restart: bool) -> Project:
        with fibers.in_slices():
            reader = self.store.reader(name)
            return Project(name, reader, self._surroundings, self.clock(), restart=restart)

    def _copy_of(self, name: str) -> Project:
        project = self._read_project(name, restart=False)
        project.review()
        return project

    def _attach_workers(self) -> None:
        budget, attaching = self._budget, self.intake.attaching
        budget.allow(LONG_EFFORT)
        while attaching and budget.left > 0:
            budget.spent += _ATTACH_EFFORT
            mark_applied([call := attaching.popleft()])
            if call.gone:
                continue
            attachment, replaced = self.pool.attach(call)
            if replaced:
                self.answer(replaced.call, None)
            self.answer(call, pb.AttachResponse(lease=duration(self.limits.lease_seconds)))
            # A project that is not in memory looks for its workers when it is loaded.
            action = _reattaching(attachment)
            for name in self.pool.loads.projects.get(attachment.worker.id, ()):
                budget.spent += 1
                self.submit(Call(_REATTACH, pb.LANE_RESPONSE, name, SERVER, action, NOBODY))

    async def _commit(self, batches: dict[str, Changes]) -> None:
        if not batches:
            return
        started, self.store.is_pressed = time.perf_counter(), self.intake.expects_lone_responses()
        await self.store.commit(batches)  # A receipt must never outlive its message.
        self.stats.commit_seconds.observe(time.perf_counter() - started)
        self.stats.commit_writes.observe(sum(batch.size for batch in batches.values()))
        if self.store_error:
            log.info("the store works again")
            self.store_error = ""

    # After the commit.

    def _release(self, one: ProjectStep, batch: Changes) -> None:
        project, name = one.project, one.name
        project.committed()
        hosted = self.hosted.get(name) or HostedProject(restart=False)
        if project.status.founded:
            self.hosted[name] = hosted
            self._set_due(name, hosted, project.next_due())
            if project.status.has_local_parcels():
                self._with_parcels[name] = None
            else:
                self._with_parcels.pop(name, None)
        else:
            self._unload(name)  # Its calls were all refused, or changed nothing.
        self._unloaded.pop(name, None)
        hosted.restart, hosted.set_back = False, one.set_back
        hosted.publish(name, project.status, batch, self.stats, self.limits.kept_events)
        if project.status.is_moving_times:  # It stays parked, and takes its next slice.
            following = self._parked_steps[name] = ProjectStep(name, self._load, self._quarantine)
            following.parked_at = one.parked_at
            self._parking.park(name, Fiber(following.move_times))
        elif one.parked_at is not None:
            self.unpark(name, one.parked_at)

        mark_applied(one.calls)
        for call in one.calls:
            if call.command.stays_open:
                if not call.gone:
                    hosted.keep_open(call)
                elif call.rest:  # Its caller left before it had begun to wait.
                    self.enqueue(name, partial(abandon, call=call))
                call.rest = None
        for opened, answer in batch.answers:
            assert isinstance(opened, Call)
            self.answer(opened, _rendered(answer) if callable(answer) else answer)
        for call, result in one.results.items():
            if isinstance(result, Rest):
                call.rest = project, result
                hosted.open_calls.pop(call, None)
                self.intake.resume(call)
            else:
                self.answer(call, _rendered(result) if callable(result) else result)
        for worker, event in batch.to_workers:
            if attached := self.pool.by_id.get(worker):
                if event.HasField("grant"):
                    self._sign(event.grant, attached.call.caller, worker)
                    self.answer(attached.call, event, name)
                else:
                    self.answer(attached.call, event)
        if hosted.tails.groups:
            for call, frame in hosted.tails.frames(name, batch):
                self.answer(call, frame)
        for destination in batch.destinations:
            self.on_parcels(name, destination)

    def _keep_open(self, one: ProjectStep) -> None:
        """A wait or a Receive has nothing of its own to store, so it outlasts a failed commit."""
        if hosted := self.hosted.get(one.name):
            kept = {
                call: None
                for call in one.calls
                if call.command.stays_open
                and call.lane == pb.LANE_RESPONSE  # Not an Ask.
                and not (call.gone or call.rest)
            }
            mark_applied(list(kept))
            hosted.open_calls.update(kept)
            one.calls = [call for call in one.calls if call not in kept]

    def _fail(self, one: ProjectStep, error: BaseException) -> None:
        """Memory is ahead of the store, so the project is read again for the next batch."""
        if str(error) != self.store_error:
            trace = None if isinstance(error, StoreError) else error
            log.error(
                "a batch failed", exc_info=trace, extra={"error": "" if trace else str(error)}
            )
        self.store_error = str(error)
        self.stats.counts["failed_commits"] += 1
        self._drop(one.name)
        if one.parked_at is not None:
            self.unpark(one.name, one.parked_at)
        self._refuse(one.calls, refusal_for(error))

    def _refuse(self, calls: list[Call], refusal: Refusal) -> None:
        self.intake.began(calls)
        mark_applied(calls)
        for call in calls:
            self.answer(call, refusal)

    def _drop(self, name: str) -> None:
        self._unload(name)
        if hosted := self.hosted.get(name):
            self._set_due(name, hosted, self.clock() + RETRY_SECONDS)

    def _unload(self, name: str) -> None:
        self.drops += name in self.projects and name in self.hosted
        for by_project in (self.projects, self._with_parcels, self._leases_from, self._deaf_until):
            by_project.pop(name, None)
        self.pool.loads.forget(name)
        if name in self.hosted:
            self._unloaded.setdefault(name, self.pool.attachments)

    def _set_due(self, name: str, hosted: HostedProject, due: float) -> None:
        """Background work counts as due now, so that it takes turns with others' timers."""
        hosted.due = due
        self._schedule.set(name, self.clock() if due == -math.inf else due)

    def answer(self, call: Call, answer: Answer, project: str = "") -> None:
        if call.gone:
            return
        # This is checked last of all, since the process can be frozen between any two lines.
        if (project := project or call.project) and (refusal := self.refusal_of(project)):
            answer = refusal
        if not call.command.stays_open:
            call.gone = True
        elif call.command.shape is Shape.WAIT or answer is None or isinstance(answer, Refusal):
            call.gone = True
            if hosted := self.hosted.get(call.project):
                hosted.close(call)
        call.sink.answer(call, answer)
