"""Takes a batch of calls, commits what they changed, and only then lets anything out."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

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
    reattach,
)
from turnwire_api import v1 as pb
from turnwire_api.internal import Done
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
from turnwire_services.engine.hosted import HostedProject
from turnwire_services.engine.intake import Intake
from turnwire_services.engine.project_step import Broken, ProjectStep, refusal_for
from turnwire_services.engine.restores import read_lineage
from turnwire_services.engine.stats import Stats
from turnwire_services.engine.worker_pool import WorkerPool, serving
from turnwire_services.errors import StoreError
from turnwire_services.store.base import SERVER_RECORDS, Store

log = logging.getLogger(__name__)

T = TypeVar("T")

RETRY_SECONDS = 0.25


def _run_action(context: Context, caller: Caller, action: Action) -> Steps[Done]:
    if isinstance(steps := action(context), Generator):
        yield from steps
    return Done()


def _run_query(context: Context, caller: Caller, request: Any) -> Any:
    query, arguments = request
    return query(context, *arguments)


_INTERNAL = Command("internal", _run_action, Shape.WRITE, Cost.PAGE)
_QUERY = Command("internal", _run_query, Shape.READ, Cost.PAGE)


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
        self.stats = Stats()
        self.store_error = ""
        """Why the latest commit failed, if it did."""
        self.on_parcels: Callable[[str, str], None] = lambda project, destination: None
        self.wake = asyncio.Event()
        self.intake = Intake(self.limits, clock or time.time)
        restored_at = read_lineage(store).restored_at
        self._surroundings = replace(surroundings, projects=self.projects, restored_at=restored_at)
        self._sign = sign
        self._wanting_workers: dict[str, dict[str, None]] = {}
        """By agent: projects with sessions that want a worker, longest unserved first."""
        self._quarantine: dict[tuple[str, str], float] = {}
        self._next_due = self._set_back = 0.0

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
        self._next_due = 0.0
        self.wake.set()

    def surrender(self, name: str, refusal: Refusal) -> None:
        """Forgets a project, and ends its open calls. The caller holds the lock."""
        # A step that met a failing database was not to blame, and must not be kept out.
        for key in [key for key in self._quarantine if key[0] == name]:
            del self._quarantine[key]
        self.projects.pop(name, None)
        if hosted := self.hosted.pop(name, None):
            for call in list(hosted.open_calls):
                self._answer(call, refusal)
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
        elif call.command.shape in (Shape.WAIT, Shape.STREAM):
            if hosted := self.hosted.get(call.project):
                hosted.open_calls.pop(call, None)
            self.enqueue(call.project, partial(abandon, call=call))

    def enqueue(self, name: str, action: Action, sink: Sink = NOBODY) -> None:
        """Runs something in a project's next batch, ahead of work."""
        self.submit(Call(_INTERNAL, pb.LANE_RESPONSE, name, SERVER, action, sink))

    async def do(self, name: str, action: Action) -> None:
        """As `enqueue`, and returns once all of it has committed."""
        self.enqueue(name, action, sink := Answers())
        if isinstance(answer := await sink.queue.get(), Refusal):
            raise answer

    async def read(self, name: str, query: Callable[..., Any], /, *arguments: object) -> Any:
        """Runs `query(context, *arguments)` on a project's committed state, as any read is run.

        Raises a `Refusal` if the query does, if the store fails, or if the project has moved.
        """
        call = Call(_QUERY, pb.LANE_WORK, name, SERVER, (query, arguments), sink := Answers())
        self.submit(call)
        try:
            answer: Any = await sink.queue.get()
        finally:
            self.abandon(call)
        if isinstance(answer, Refusal):
            raise answer
        return answer

    def view(self, name: str, query: Callable[..., T], /, *arguments: object) -> T:
        """Reads a project's committed state. The caller holds the lock."""
        if project := self.projects.get(name):
            return cast(T, project.read(self.clock(), query, *arguments))
        # It does not exist, or could not commit its recovery.
        project = self._read_project(name, restart=False)
        project.review()
        return cast(T, project.apply(query, *arguments))

    def is_idle(self) -> bool:
        return not self.intake

    def seconds_until_due(self) -> float:
        now = self.clock()
        if self.time.set_back != self._set_back:
            return 0.0
        return min(self._next_due, self.pool.next_due() - self._set_back) - now

    # What a node of a cluster adds.

    def refusal_of(self, project: str) -> Refusal | None:
        """Why this server may not act or answer for a project at this moment."""
        return None

    def granting(self) -> contextlib.AbstractContextManager[None]:
        """Surrounds the part of each batch in which turns are granted."""
        return contextlib.nullcontext()

    def stepped(self, wanting_workers: Mapping[str, Iterable[str]]) -> None:
        """Follows each batch. It is given, by agent, the projects that still want a worker."""

    # A batch.

    async def step(self) -> None:
        await self._step()
        self.stepped(self._wanting_workers)

    async def _step(self) -> None:
        async with self.lock:
            for call in self.intake.take_reads():
                self._read(call)
            steps = self._gather()
            with self.granting():
                self._apply(steps)
            batches = {name: one.project.seal() for name, one in steps.items()}
            try:
                await self._commit(
                    {n: batches[n] for n, one in steps.items() if one.project.has_writes}
                )
            except Exception as error:
                for one in steps.values():
                    self._keep_open(one)
                    self._fail(one, error)
                return
            for one in steps.values():
                self._release(one, batches[one.name])

    async def probe(self) -> None:
        """Tries the store again. An unhealthy server may be sent nothing that would."""
        async with self.lock:
            if self.hosted.keys() <= self.projects.keys():  # Or the reload itself still fails.
                records = Records(self.store.reader(SERVER_RECORDS), Changes())
                records.put(Counters(number=int(self.clock() * 1000)))
                with contextlib.suppress(StoreError):
                    await self._commit({SERVER_RECORDS: records.changes})

    def _read(self, call: Call) -> None:
        mark_applied([call])
        if call.gone:
            return
        answer: Answer | Rest
        project = self.projects.get(call.project)
        try:
            if refusal := self.refusal_of(call.project):
                raise refusal
            if not call.rest:
                answer = self.view(call.project, call.command.run, call.caller, call.request)
            elif call.rest[0] is project:
                answer = self.view(call.project, call.rest[1])
            else:
                raise Refusal(pb.REASON_UNAVAILABLE, "the project was reloaded meanwhile")
        except Refusal as refusal:
            answer = refusal
        except Exception as error:
            log.exception(
                "a read failed", extra={"project": call.project, "step": call.command.name}
            )
            answer = refusal_for(error)
            self._drop(call.project)
        if isinstance(answer, Rest):
            call.rest = project, answer
            self.intake.add(call)
        else:
            self._answer(call, answer)

    def _gather(self) -> dict[str, ProjectStep]:
        for call in self.intake.take_attachments():
            self._attach(call)
        steps: dict[str, ProjectStep] = {}
        for call in self.intake.take_writes():
            if refusal := self.refusal_of(call.project):
                mark_applied([call])
                self._answer(call, refusal)
                continue
            one = steps.get(call.project) or self._step_of(steps, call.project)
            one.calls.append(call)
        now = self.clock()
        if self.time.set_back != self._set_back:
            self._set_back = self.time.set_back
            self._quarantine.clear()
            for hosted in self.hosted.values():
                self._set_due(hosted, now)  # Each moves its times as it is loaded.
        if self._next_due <= now:
            later = [hosted.due for hosted in self.hosted.values() if hosted.due > now]
            self._next_due = min(later, default=math.inf)
            for name in [n for n, hosted in self.hosted.items() if hosted.due <= now]:
                self._step_of(steps, name)
        return steps

    def _step_of(self, steps: dict[str, ProjectStep], name: str) -> ProjectStep:
        if name not in steps:
            steps[name] = ProjectStep(name, self._load, self._quarantine)
        return steps[name]

    def _apply(self, steps: dict[str, ProjectStep]) -> None:
        for one in list(steps.values()):
            self._guard(steps, one, one.apply)
        if self.pool.silent:
            self._dismiss_silent_workers()
        while sum(self._match(steps, agent) for agent in list(self._wanting_workers)):
            pass  # A turn that starts can make another due.

    def _dismiss_silent_workers(self) -> None:
        now = self.time.steady()
        for attachment in [one for one, until in self.pool.silent.items() if until <= now]:
            self.pool.detach(attachment.call)
            text = "this worker let a lease run out and has been silent since: attach again"
            self._answer(attachment.call, Refusal(pb.REASON_UNAVAILABLE, text))

    def _match(self, steps: dict[str, ProjectStep], agent: str) -> bool:
        started = False
        wanting_workers = self._wanting_workers[agent]
        workers = self.pool.available(agent, self.projects)
        for name in list(wanting_workers) if any(worker.free > 0 for worker in workers) else ():
            if not serving(workers, name):
                continue
            del wanting_workers[name]
            if name not in steps and name in self.projects:
                one = self._step_of(steps, name)
                self._guard(steps, one, one.apply)
            if name in steps:
                started |= bool(self._guard(steps, steps[name], steps[name].match, agent, workers))
        if not wanting_workers:
            del self._wanting_workers[agent]
        return started

    def _guard(
        self,
        steps: dict[str, ProjectStep],
        one: ProjectStep,
        action: Callable[..., T],
        *arguments: object,
    ) -> T | None:
        try:
            result = action(*arguments)
        except Broken as broken:
            del steps[one.name]
            self._fail(one, broken.__cause__ or broken)
            return None
        silent = one.project.status.changes.silent
        while silent:
            worker, is_silent = silent.popitem()
            if is_silent:
                self.pool.silence(worker, self.time.steady() + self.limits.silence_seconds)
            else:
                self.pool.hear(worker)
        for agent in one.project.status.wanted_agents():
            self._wanting_workers.setdefault(agent, {})[one.name] = None
        return result

    def _load(self, one: ProjectStep, afresh: bool) -> Project:
        project = None if afresh else self.projects.get(one.name)
        hosted = self.hosted.get(one.name)
        if project is None:
            project = self._read_project(one.name, restart=bool(hosted and hosted.restart))
            self.projects[one.name] = project
            one.replayed = list(hosted.open_calls) if hosted else []
            for worker in project.status.workers() & self.pool.by_id.keys():
                self.pool.by_id[worker].busy_in.add(one.name)
        now, one.set_back = self.clock(), self.time.set_back
        project.begin(now, self.globals, one.set_back - hosted.set_back if hosted else 0.0)
        return project

    def _read_project(self, name: str, *, restart: bool) -> Project:
        reader = self.store.reader(name)
        return Project(name, reader, self._surroundings, self.clock(), restart=restart)

    def _attach(self, call: Call) -> None:
        mark_applied([call])
        if call.gone:
            return
        attachment, replaced = self.pool.attach(call)
        if replaced:
            self._answer(replaced.call, None)
        self._answer(call, pb.AttachResponse(lease=duration(self.limits.lease_seconds)))
        worker, kept = attachment.worker.id, frozenset(call.request.turn_ids)
        for name in self.hosted:
            project = self.projects.get(name)
            if project is None or worker in project.status.workers():
                attachment.busy_in.add(name)
                self.enqueue(name, partial(reattach, worker=worker, kept_ids=kept))

    async def _commit(self, batches: dict[str, Changes]) -> None:
        if not batches:
            return
        started = time.perf_counter()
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
        hosted = HostedProject(restart=False)
        if project.status.founded:
            hosted = self.hosted.setdefault(name, hosted)
        else:
            del self.projects[name]  # Its calls were all refused, or changed nothing.
        hosted.restart, hosted.set_back = False, one.set_back
        self._set_due(hosted, project.next_due())
        hosted.publish(name, project.status, batch, self.stats, self.limits.kept_events)

        mark_applied(one.calls)
        for call in one.calls:
            if call.command.shape is not Shape.WRITE and not call.gone:
                hosted.open_calls[call] = None
        for opened, answer in batch.answers:
            assert isinstance(opened, Call)
            self._answer(opened, answer)
        for call, result in one.results.items():
            if isinstance(result, Rest):
                call.rest = project, result
                self.intake.add(call)
            else:
                self._answer(call, result)
        for worker, event in batch.to_workers:
            if attached := self.pool.by_id.get(worker):
                if event.HasField("grant"):
                    self._sign(event.grant, attached.call.caller, worker)
                    self._answer(attached.call, event, name)
                else:
                    self._answer(attached.call, event)
        for destination in batch.destinations:
            self.on_parcels(name, destination)

    def _keep_open(self, one: ProjectStep) -> None:
        """A wait or a Receive has nothing of its own to store, so it outlasts a failed commit."""
        if hosted := self.hosted.get(one.name):
            kept = {
                call: None
                for call in one.calls
                if call.command.shape is not Shape.WRITE
                and call.lane == pb.LANE_RESPONSE  # Not an Ask.
                and not call.gone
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
        mark_applied(one.calls)
        for call in one.calls:
            self._answer(call, refusal_for(error))

    def _drop(self, name: str) -> None:
        self.projects.pop(name, None)
        if hosted := self.hosted.get(name):
            self._set_due(hosted, self.clock() + RETRY_SECONDS)

    def _set_due(self, hosted: HostedProject, due: float) -> None:
        hosted.due = due
        self._next_due = min(self._next_due, due)

    def _answer(self, call: Call, answer: Answer, project: str = "") -> None:
        if call.gone:
            return
        # This is checked last of all, since the process can be frozen between any two lines.
        if (project := project or call.project) and (refusal := self.refusal_of(project)):
            answer = refusal
        shape = call.command.shape
        if shape is not Shape.STREAM or answer is None or isinstance(answer, Refusal):
            call.gone = True
            if shape is not Shape.WRITE and (hosted := self.hosted.get(call.project)):
                hosted.open_calls.pop(call, None)
        call.sink.answer(call, answer)
