"""How long every call and job, on a large project, holds up an answer in another."""

import asyncio
import json
import os
import re
import shutil
import time
import traceback
import urllib.request
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import grpc

from tests.benchmarks.bystander import cpu_clock
from tests.benchmarks.program import companion
from tests.benchmarks.targets import STALL_MS, STALLS_MEMORY_MB
from tests.costs.cases import CASES
from tests.costs.world import LIMITS, LINK, WHILE_BUILDING, Caller, World, each, prepare_peer
from tests.postgres import USER, Postgres
from tests.processes import ServerProcess
from turnwire_services.store.copying import copy_store

SESSIONS = 20_000
SMALLEST = 100
BURST = 1_000
BURST_SECONDS, LEAVING_SECONDS = 3, 0.5
CALL_SECONDS = 600
REST_SECONDS, START_UP_SECONDS = 2, 25
"""How long a server is given to fall idle. After a start, it probes all its requests elsewhere."""
_NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Figures:
    stall: float
    in_loop: float
    """The longest stall in CPU time of the event loop's thread, and so without gRPC's threads."""
    lost: int
    memory: float
    remark: str

    @property
    def met(self):
        return self.stall <= STALL_MS and not self.lost and self.memory <= STALLS_MEMORY_MB

    def __str__(self):
        stalls = f"{self.stall:>5,.0f} ms ({self.in_loop:>2,.0f})"
        return f"{stalls} {self.lost} lost {self.memory:>4,.0f} MB {self.remark:<14}"


async def measure(run):
    cases = [case for case in CASES if case.name.startswith(tuple(run.cases or [""]))]
    assert cases, f"no case's name begins with {' or '.join(run.cases)}: see tests/costs/cases.py"
    with run.turnwire() as peer, run.folder() as folder:
        async with _channel(peer) as channel:
            site = Site(folder, peer.address, await prepare_peer(Caller(channel, peer.token)))
        await site.build(max(run.size(SESSIONS), SMALLEST))
        for store in run.stores:
            print(f"  {store}: the stall (in the loop), lost leases, memory; singly and in a burst")
            with ExitStack() as stack:
                postgres = stack.enter_context(Postgres()) if store == "postgresql" else None
                await site.use(postgres)
                # PostgreSQL makes its own backups, and the server refuses the call.
                able = [case for case in cases if not (postgres and case.name == "Backup")]
                all_figures = await _run_cases(site, able, run.size(BURST))
            run.record(f"{store} stall", max(one.stall for one in all_figures), "ms")
            run.record(f"{store} in loop", max(one.in_loop for one in all_figures), "ms")
            run.record(f"{store} runs", len(all_figures), "runs")
            run.record(f"{store} within", sum(one.stall <= STALL_MS for one in all_figures), "runs")
            run.record(f"{store} leases", 2 * len(all_figures), "leases")
            run.record(f"{store} lost", sum(one.lost for one in all_figures), "leases")
            run.record(f"{store} memory", max(one.memory for one in all_figures), "MB")
        assert not site.failed, f"these cases failed: {', '.join(site.failed)}"


async def _run_cases(site, cases, burst):
    all_figures, last = [], None
    async with AsyncExitStack() as running:
        for case in cases:
            # What is left of a burst must not count against the next case.
            if not (last and case.can_follow(last) and await site.comes_to_rest()):
                await running.aclose()
                world = await running.enter_async_context(site.copy_for(case))
            try:
                async with asyncio.timeout(3 * CALL_SECONDS):
                    standing = world.open_calls()
                    figures = await _run_case(site, world, case, burst)
                    await world.leave(keep=standing)
            except Exception as error:
                print(f"  {case.name:<42}FAILED: {error!r}", flush=True)
                traceback.print_exception(error)
                print(*site.warnings()[-5:], sep="\n", flush=True)
                site.failed.append(case.name)
                last = None
                continue
            verdict = "" if all(one.met for one in figures) else "MISSED"
            print(f"  {case.name:<42}{''.join(map(str, figures))}{verdict}".rstrip(), flush=True)
            all_figures += figures
            last = None if figures[-1].lost else case
    return all_figures


async def _run_case(site, world, case, burst):
    act = await case.prepare(world)

    async def singly():
        start = time.monotonic()
        await asyncio.wait_for(act(), CALL_SECONDS)
        return f"in {time.monotonic() - start:.2f} s"

    async def at_once():
        calls = (
            asyncio.wait_for(act(), BURST_SECONDS + LEAVING_SECONDS * number / len(acts))
            for number, act in enumerate(acts)
        )
        results = await asyncio.gather(*calls, return_exceptions=True)
        unfinished = [one for one in results if isinstance(one, TimeoutError)]
        errors = [one for one in results if isinstance(one, Exception) and one not in unfinished]
        for error in errors:
            if getattr(error, "code", lambda: None)() in (None, grpc.StatusCode.INTERNAL):
                raise error
        counts = {"refused": len(errors), "unfinished": len(unfinished)}
        return "".join(f"{count} {what} " for what, count in counts.items() if count)

    figures = [await site.watch(world, singly)]
    if case.is_call:
        if case.slow_to_prepare:
            acts = [await case.prepare(world)] * burst
        else:
            acts = await each(burst, lambda _: case.prepare(world))
        figures.append(await site.watch(world, at_once))
    return figures


def _channel(server):
    options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
    return grpc.aio.insecure_channel(server.address, options)


class Site:
    """Builds the world once on SQLite, and starts servers on copies of it."""

    has_watchers = True

    def __init__(self, folder, peer_address, link_token):
        self.lead_seconds = 2.0
        """How long it takes to get a case ready, which a job that runs by the clock must allow."""
        self.failed = []
        self._least_lead = 2.0
        self._folder = folder
        self._config = f'[links.{LINK}]\naddress = "{peer_address}"\ntoken = "{link_token}"\n'

    async def build(self, size):
        start, self._least_lead = time.monotonic(), 2.0 + 4.0 * size / SESSIONS
        with self._program("built", WHILE_BUILDING) as self._server:
            async with _channel(self._server) as channel, asyncio.timeout(10 * CALL_SECONDS):
                self._built = World(size, self, channel, self._server.token)
                await self._built.build()
                await self._built.leave()
        self._built_at = time.monotonic()
        print(f"  built {size:,} sessions in {self._built_at - start:.0f} s", flush=True)

    async def use(self, postgres):
        self._postgres = postgres
        if postgres:
            self._template = postgres.new_database()
            await asyncio.to_thread(copy_store, self._folder / "built/data", self._template)

    @asynccontextmanager
    async def copy_for(self, case):
        limits = case.limits(self.lead_seconds) if case.limits else {}
        # History must be old enough for retention to find it.
        await asyncio.sleep(self._built_at + limits.get("retention_seconds", 0) - time.monotonic())
        store = self._copy_data()
        os.sync()  # Or the disk would still be writing the copy, while commits wait for it.
        with self._program("copy", limits, store) as self._server:
            start = self._started_at = time.monotonic()
            async with _channel(self._server) as channel:
                async with asyncio.timeout(3 * CALL_SECONDS):
                    world = await self._built.enter(channel)
                    await world.watch_idle_sessions()
                try:
                    with companion("bystander", self._server, self._server.process.pid) as one:
                        self._bystander = one
                        self.lead_seconds = max(self._least_lead, 1.5 * (time.monotonic() - start))
                        if case.stage:
                            await asyncio.wait_for(case.stage(world), 3 * CALL_SECONDS)
                        yield world
                finally:
                    await world.leave()
            errors = [event for event in self._server.events() if event["level"] == "error"]
            if errors:
                print(f"  the server logged {len(errors)} errors, first: {errors[0]}", flush=True)
                self.failed.append(f"{case.name} or one after it")

    async def watch(self, world, work):
        """Runs `work`, which returns a remark, while the bystander's answers flow."""
        process = Path(f"/proc/{self._server.process.pid}")
        await self._tell_bystander(world.fresh("turn"))
        (process / "clear_refs").write_text("5")  # It resets the peak of resident memory.
        offset = self._server.log.stat().st_size
        remark = await work()
        await self.settle()
        seen = json.loads(await self._tell_bystander("end"))
        peak = int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) * 1024 / 1e6
        lapsed = any(e["event"] == "the lease has lapsed" for e in self._server.events(offset))
        is_lost = lapsed or world.turns["steady"].turn.id in await world.renew()
        return Figures(seen["stall"], seen["in_loop"], seen["lost"] + is_lost, peak, remark)

    def warnings(self):
        return [event for event in self._server.events() if event["level"] != "info"]

    async def settle(self):
        await asyncio.sleep(0.05)

    async def comes_to_rest(self):
        clock = cpu_clock(self._server.process.pid)
        end = max(time.monotonic() + REST_SECONDS, self._started_at + START_UP_SECONDS)
        while time.monotonic() < end:
            before = time.clock_gettime(clock)
            await asyncio.sleep(0.2)
            if time.clock_gettime(clock) - before < 0.02:
                return True
        return False

    async def scrape(self):
        def fetch():
            with _NO_PROXY.open(f"http://{self._server.metrics_address}/metrics", None, 90) as page:
                return page.read()

        assert b"turnwire_" in await asyncio.to_thread(fetch)

    async def _tell_bystander(self, line):
        print(line, file=self._bystander.stdin, flush=True)
        answer = await asyncio.to_thread(self._bystander.stdout.readline)
        assert answer, "the bystander has ended"
        return answer

    def _program(self, name, limits, store=None):
        return ServerProcess(
            self._folder / name, store=store, config=self._config, **LIMITS | limits
        )

    def _copy_data(self):
        """Returns the copy's URL, if it is on PostgreSQL."""
        built, copy = self._folder / "built/data", self._folder / "copy/data"
        shutil.rmtree(copy.parent, ignore_errors=True)
        if not self._postgres:
            shutil.copytree(built, copy)
            return None
        copy.mkdir(mode=0o700, parents=True)
        shutil.copy(built / "operator.token", copy)
        template = self._template.rpartition("/")[2]
        self._postgres.sql("DROP DATABASE IF EXISTS world WITH (FORCE)")
        self._postgres.sql(f"CREATE DATABASE world TEMPLATE {template} OWNER {USER}")
        self._postgres.sql("CHECKPOINT")
        return self._postgres.url("world", USER)
