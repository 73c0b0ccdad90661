"""One session's agent: started for a turn, kept while it is wanted, and stopped when idle."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from turnwire import Client, ItemKind, Starting, Trigger, Turn, TurnwireError, Worker
from turnwire.bridges import reply_file, workspace
from turnwire.bridges.agent import Agent, AgentRefused
from turnwire.bridges.config import AgentConfig
from turnwire.bridges.process import ProcessLost
from turnwire.bridges.prompts import notice_text, turn_prompt
from turnwire.bridges.spawn import spawn
from turnwire.bridges.standing import Standing
from turnwire.bridges.turn_host import TurnHost, well_formed
from turnwire.cli.text import excerpt, visible

_log = logging.getLogger(__name__)
CANCEL_SECONDS = 3


@dataclass(frozen=True, slots=True)
class Hosting:
    """What the sessions of one agent share."""

    config: AgentConfig
    worker: Worker
    client: Client
    # The variables that lead a client to the server. They hold no token.
    server_env: dict[str, str]
    scratch: Path
    # Every agent of the config file, by name.
    team: Mapping[str, AgentConfig]


class HostedSession:
    def __init__(self, name: str, hosting: Hosting) -> None:
        self.name = name
        # When its process last fell idle. None while it works or has no process.
        self.idle_since: float | None = None
        self._config, self._worker, self._client = hosting.config, hosting.worker, hosting.client
        self._server_env = hosting.server_env
        self._reply_path = hosting.scratch / uuid.uuid4().hex
        self._workspace = workspace.Workspace(self._config.worktree)
        self._standing = Standing(self._config, self._client, hosting.team)
        self._host = TurnHost(
            self._standing, self._reply_path, self._wants_turn, self._acted_unowned
        )
        self._agent: Agent | None = None
        # What the process was started with. Another turn can use it only if nothing has changed.
        self._identity: tuple[object, ...] = ()
        self._forgotten = False
        # A turn between its admission and its run, which will take the agent's own work along.
        self._admitted: Starting | None = None
        # The agent's own work for which a turn is on its way.
        self._requested: str | None = None
        # A fenced turn may still be winding down when the next one is granted.
        self._lock = asyncio.Lock()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._reporting: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self, starting: Starting) -> None:
        async with self._serving(starting):
            try:
                agent = await self._restore(starting)
                await agent.configure(starting.model or self._config.model, self._config.mode)
                state = {"conversation": agent.conversation}
                await starting.admit(agent.model, starting.permissions, state=state)
            except (AgentRefused, TurnwireError):
                await self._request_turn()  # Deferred, since this turn is in the way.
                raise
            if agent.own_work and not _is_for(starting, agent.own_work):
                await self._refuse_own_work_if_held(agent)
            self._admitted = starting

    async def run(self, turn: Turn) -> None:
        async with self._serving(turn):
            if (agent := self._agent) is None:
                raise ProcessLost(f"{self._worker.agent} was stopped as its turn began")
            reply_file.take_reply(self._reply_path)
            own = _is_for(turn, agent.own_work)
            prompt = None if own else turn_prompt(turn, forgotten=self._forgotten)
            self._forgotten, self._requested = False, None
            notice = self._workspace.with_briefing(notice_text(turn.notice, turn.unread))
            answer = await agent.run(prompt, notice)
            await self._host.flush()
            turn.state = {"conversation": agent.conversation}
            answer = reply_file.take_reply(self._reply_path) or answer
            answer = await self._workspace.with_changes(answer)
            await turn.complete(well_formed(answer), yield_if_outstanding=True)

    def retire(self) -> None:
        """Stop the process, unless a turn gets to it first."""

        async def stop_if_idle() -> None:
            async with self._lock:
                if self.idle_since == since:
                    await self._stop()

        since = self.idle_since
        self._in_background(stop_if_idle())

    async def close(self) -> None:
        await asyncio.gather(*self._tasks, self._stop())

    @asynccontextmanager
    async def _serving(self, turn: Starting | Turn) -> AsyncIterator[None]:
        async with self._lock:
            self._stay()
            self._host.turn, self._admitted = turn, None
            try:
                yield
            except asyncio.CancelledError:
                await self._cancel(running=isinstance(turn, Turn))
                raise
            except Exception as error:
                await self._stop()
                if not isinstance(error, ProcessLost):
                    raise
                if self._reporting:
                    await asyncio.shield(self._reporting)  # That error must be the first.
                _log.warning("%s: %s", self.name, error)
                await turn.give_up(str(error))
            finally:
                self._host.turn = None
                self._rest()

    async def _restore(self, starting: Starting) -> Agent:
        saved = starting.state.get("conversation", "") if isinstance(starting.state, dict) else ""
        self._workspace = await workspace.open_workspace(self._config, self._client, starting)
        worktree = self._standing.folder = self._workspace.folder
        identity = (starting.session_token, starting.generation, worktree)
        agent = self._agent if identity == self._identity else None
        if agent and agent.conversation == saved and not agent.process.failed:
            return agent
        await self._stop()
        credentials = {
            **self._server_env,
            "TURNWIRE_TOKEN": starting.session_token,
            "TURNWIRE_SESSION": self.name,
            reply_file.VARIABLE: str(self._reply_path),
            workspace.VARIABLE: str(worktree),
        }
        _log.info("%s: starting %s", self.name, self._worker.agent)
        agent = await spawn(self._worker.agent, self._config, worktree, credentials, self._host)
        self._agent, self._identity = agent, identity
        self._forgotten = not await agent.restore(saved) and bool(saved)
        return agent

    async def _cancel(self, *, running: bool) -> None:
        self._host.drop_questions()
        if not (running and self._agent and await _halted(self._agent)):
            await self._stop()

    async def _stop(self) -> None:
        self._stay()
        agent, self._agent, self._requested = self._agent, None, None
        if agent is None:
            return
        try:
            if agent.own_work:
                await _halted(agent)  # Pi does not shut down while a run is held.
        finally:
            if problem := await agent.process.stop():
                _log.warning("%s: %s", self.name, problem)

    def _stay(self) -> None:
        self.idle_since = None
        if self._idle_timer:
            self._idle_timer.cancel()

    def _rest(self) -> None:
        if self._agent:
            self.idle_since = time.monotonic()
            loop = asyncio.get_running_loop()
            self._idle_timer = loop.call_later(self._config.idle_seconds, self.retire)

    def _wants_turn(self) -> None:
        async def request_if_idle() -> None:
            async with self._lock:
                if self._admitted and not self._admitted.cancelled:
                    return
                if await self._request_turn():
                    await self._stop()  # Its note is stored, and will be its prompt.

        self._in_background(request_if_idle())

    async def _request_turn(self) -> bool:
        """Ask for a turn for the agent's own work, if it has any. Return whether it is deferred."""
        agent = self._agent
        if not agent or not (note := agent.own_work) or note == self._requested:
            return False
        # An extension may begin the same work at every restore.
        items = (await self._client.hold_status(self.name)).items
        if any(item.kind is ItemKind.SELF and item.detail == note for item in items):
            return True
        requested = await self._worker.request_turn(self.name, note=note, model=agent.model)
        self._requested = note
        if requested.deferred:
            _log.info("%s: its own work is deferred: %s", self.name, requested.reason)
        return requested.deferred

    async def _refuse_own_work_if_held(self, agent: Agent) -> None:
        # A hold lets a human's request through, but not what the agent brings along.
        if agent.own_work == self._requested or (await self._client.hold_status(self.name)).holds:
            await self._request_turn()
            await agent.process.within(self._config.start_seconds, agent.cancel())

    def _acted_unowned(self, activity: str) -> None:
        async def report(agent: Agent) -> None:
            error = f"{agent.process.name} {cause}"
            _log.error("%s is stopped: %s", self.name, error)
            await self._worker.report_error(self.name, error, unowned_activity=True)
            if problem := await agent.process.stop():
                await self._worker.report_error(self.name, problem)

        cause = f"{visible(excerpt(activity, 200))} without an admitted turn"
        if self._agent and not self._agent.process.failed:
            self._agent.process.fail(cause)
            self._reporting = self._in_background(report(self._agent))

    def _in_background(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        async def logged() -> None:
            try:
                await work
            except TurnwireError as refusal:
                _log.warning("%s: %s", self.name, refusal)

        task = asyncio.create_task(logged())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


async def _halted(agent: Agent) -> bool:
    try:
        await asyncio.wait_for(agent.cancel(), CANCEL_SECONDS)
    except (TimeoutError, AgentRefused, ProcessLost):
        return False
    return True


def _is_for(turn: Starting | Turn, own_work: str | None) -> bool:
    return turn.trigger is Trigger.SELF and own_work is not None and turn.note == own_work
