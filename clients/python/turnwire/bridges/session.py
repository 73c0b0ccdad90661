"""One session's agent: started for a turn, kept while it is wanted, and stopped when idle."""

import asyncio
import logging
import re
import time
import uuid
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from turnwire import Client, ItemKind, Starting, Trigger, Turn, TurnwireError, Worker
from turnwire.bridges import reply_file, workspace
from turnwire.bridges.agent import Agent, AgentRefused, Unfinished
from turnwire.bridges.attachments import image_in, not_text
from turnwire.bridges.backoff import Backoff, retry
from turnwire.bridges.config import AgentConfig
from turnwire.bridges.process import ProcessLost
from turnwire.bridges.prompts import notice_text, turn_prompt
from turnwire.bridges.recorder import well_formed
from turnwire.bridges.saved import MOST_REMARKS, Saved
from turnwire.bridges.spawn import spawn
from turnwire.bridges.standing import Standing
from turnwire.bridges.turn_host import TurnHost
from turnwire.cli.sessions import RESET_LABEL
from turnwire.cli.text import excerpt, visible

_log = logging.getLogger(__name__)
CANCEL_SECONDS = 3
_CONVERSATION_AT_FAULT = re.compile(
    r"context|too long|too large|\b(400|413)\b|invalid.request", re.IGNORECASE
)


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
        self._saved = Saved()
        # A turn that fails saves nothing, so the next admission has to.
        self._is_unsaved = False
        self._backoff = Backoff()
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
                await starting.admit(agent.model, starting.permissions, state=self._saved.state)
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
            request = turn.message
            image = image_in(request) if request else None
            if request and not image and (what := not_text(request)):
                raise Unfinished(f"{self._worker.agent} takes text or an image, and this is {what}")
            reply_file.take_reply(self._reply_path)
            own = _is_for(turn, agent.own_work)
            prompt = None if own else turn_prompt(turn, forgotten=self._forgotten)
            self._forgotten, self._requested = False, None
            notice = self._workspace.with_briefing(notice_text(turn.notice, turn.unread))
            untold, agent.untold = agent.untold, []
            await agent.run(prompt, "\n\n".join([*untold, notice]).strip(), image)
            self._backoff.succeeded()
            await self._complete(turn, agent)

    async def _complete(self, turn: Turn, agent: Agent) -> None:
        answer = reply_file.take_reply(self._reply_path)
        if not answer and self._host.answer.ends_in_denial:
            raise Unfinished(f"{self._worker.agent} stopped when its call was denied")
        remarks = self._remarks(turn)
        answer = "\n\n".join([answer or self._host.answer.text, *map(_labelled, remarks)]).strip()
        answer = await self._workspace.with_changes(answer)
        await self._host.flush()
        self._note_agent(agent)
        if turn.message:
            self._saved.loss = ""
            self._saved.keep_remarks(turn.message.id, remarks)
        turn.state = self._saved.state
        self._host.stop_recording()
        await turn.complete(well_formed(answer), yield_if_outstanding=True)

    def _remarks(self, turn: Starting | Turn) -> list[str]:
        """What the requester must be told, of this turn and of the request's earlier ones."""
        earlier = self._saved.remarks.get(_work_of(turn), [])
        remarks = list(
            dict.fromkeys(filter(None, [self._saved.loss, *earlier, *self._host.remarks]))
        )
        if len(remarks) > MOST_REMARKS:
            remarks[MOST_REMARKS:] = ["There is more of the kind in the transcript."]
        return remarks

    def _note_agent(self, agent: Agent) -> None:
        saved = self._saved
        saved.conversation, saved.dollars = agent.conversation, agent.dollars
        saved.untold = agent.untold[-MOST_REMARKS:]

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
            self._admitted = None
            self._host.begin(turn)
            try:
                yield
            except asyncio.CancelledError:
                await self._cancel(running=isinstance(turn, Turn))
                raise
            except (AgentRefused, ProcessLost) as error:
                await self._fail(turn, error)
            except Exception:
                await self._stop()
                raise
            finally:
                self._host.end()
                self._host.stop_recording()
                self._rest()

    async def _fail(self, turn: Starting | Turn, error: AgentRefused | ProcessLost) -> NoReturn:
        """End the turn, and with it the request unless another try may go better."""
        await self._host.flush()
        remarks, said, starting = (
            self._remarks(turn),
            self._host.answer.text,
            isinstance(turn, Starting),
        )
        if self._agent and not starting:
            self._note_agent(self._agent)
            self._saved.keep_remarks(_work_of(turn), remarks)
            self._is_unsaved = True
        wait = None
        if not isinstance(error, Unfinished):
            await self._stop()  # A new process reads new credentials and settings.
            if self._reporting:
                await asyncio.shield(self._reporting)  # That error must be the first.
            if starting or isinstance(error, AgentRefused):
                cause = (
                    error.cause if isinstance(error, AgentRefused) else str(error).split("\n")[0]
                )
                wait = self._backoff.failed(_work_of(turn), cause, starting=starting)
        if wait:
            _log.warning("%s tries again in %g s: %s", self.name, wait.seconds, error)
            why = f"{error}\n{_way_out(self.name, error, starting)}".strip()
            await retry(turn, well_formed(why), wait, has_acted=self._host.has_acted)
        if isinstance(error, ProcessLost):
            _log.warning("%s: %s", self.name, error)
            await turn.give_up(str(error))
        self._saved.loss = ""
        headline = (
            f"{error}, after saying: {excerpt(said, 2000)}"
            if said not in str(error)
            else str(error)
        )
        lines = [headline, *remarks, _way_out(self.name, error, starting)]
        raise AgentRefused(well_formed("\n".join(filter(None, lines)))) from None

    async def _restore(self, starting: Starting) -> Agent:
        saved = Saved.read(starting.state)
        if self._is_unsaved and saved.conversation == self._saved.conversation:
            saved = self._saved
        if (reset := starting.labels.get(RESET_LABEL, saved.reset)) != saved.reset:
            saved = Saved(reset=reset, remarks=saved.remarks)
        self._saved, self._is_unsaved = saved, False
        self._workspace = await workspace.open_workspace(self._config, self._client, starting)
        worktree = self._standing.folder = self._workspace.folder
        identity = (starting.session_token, starting.generation, worktree)
        agent = self._agent if identity == self._identity else None
        if agent and agent.conversation == saved.conversation and not agent.process.failed:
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
        self._forgotten = not await agent.restore(saved.conversation) and bool(saved.conversation)
        if self._forgotten:
            saved.loss = visible(
                f"The agent has lost its earlier conversation ({saved.conversation}), and began a "
                f"new one: {excerpt(agent.why_forgotten, 500)}"
            )
            _log.warning("%s: %s", self.name, saved.loss)
        else:
            agent.dollars, agent.untold = saved.dollars, saved.untold
        self._note_agent(agent)
        return agent

    async def _cancel(self, *, running: bool) -> None:
        self._host.end()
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
        elif seconds := self._backoff.remaining_seconds:
            # The timer keeps this object, and so the series of failures, from being forgotten.
            self._idle_timer = asyncio.get_running_loop().call_later(seconds, self._stay)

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
        return await asyncio.wait_for(agent.cancel(), CANCEL_SECONDS)
    except (TimeoutError, AgentRefused, ProcessLost):
        return False


def _work_of(turn: Starting | Turn) -> str:
    """The id of the request that it serves, if any."""
    return turn._run.grant.message.id


def _labelled(remark: str) -> str:
    return f"[Turnwire] {remark}"


def _way_out(session: str, error: Exception, starting: bool) -> str:
    if starting:
        return "`turnwire doctor` checks the agent's set-up."
    if isinstance(error, AgentRefused) and _CONVERSATION_AT_FAULT.search(error.cause):
        return (
            f"If its conversation is at fault, `turnwire session reset {session}` begins another."
        )
    return ""


def _is_for(turn: Starting | Turn, own_work: str | None) -> bool:
    return turn.trigger is Trigger.SELF and own_work is not None and turn.note == own_work
