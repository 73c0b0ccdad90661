"""A running turn, as its handler sees it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime
from functools import cached_property
from typing import Any, NoReturn, TypeVar, TypeVarTuple, overload

from turnwire._bodies import Body, as_text
from turnwire._enums import Outcome
from turnwire._errors import TurnwireError
from turnwire._message import Message
from turnwire._pieces import Recordable, encode_piece
from turnwire._reading import read
from turnwire._receiver import settle
from turnwire._records import Boundary, Confirmation, Notice, Question, Report, Response, Session
from turnwire._requests import build
from turnwire._sender import Sender, names, some_of
from turnwire._times import Seconds, to_duration
from turnwire._wakes import set_timer
from turnwire._worker.granted import Granted, State, from_grant
from turnwire._worker.run import Run
from turnwire._worker.steps import asking_fields, key_reused, require_steps, run_step, step_key
from turnwire_api import v1 as pb

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


class Job(Message):
    """A request that this worker settles later. Its lease is renewed until then."""

    __slots__ = ("_leases", "_wire")

    def __init__(self, proto: pb.Message, run: Run) -> None:
        super().__init__(proto)
        self._wire = run.wire
        self._leases = run.leases
        if not proto.outcome:
            run.leases.ids.add(proto.id)

    async def reply(self, body: Body | None = None) -> Message:
        """Settles it as `ok`, which wakes its session."""
        return await self._settle(body, None)

    async def fail(self, error: str) -> Message:
        """Settles it as `failed`, which wakes its session."""
        return await self._settle(None, error)

    async def _settle(self, body: Body | None, error: str | None) -> Message:
        reply = await settle(self._wire, self._leases.worker_id, self.id, body, error)
        self._leases.ids.discard(self.id)
        return reply


class Turn(Granted[State], Sender):
    """The right to act for a session. Once it has ended, its calls raise `STALE_TURN`."""

    message: Message | None
    results: list[Message]
    reports = from_grant(lambda grant: [read(Report, report) for report in grant.reports])
    unread = from_grant(lambda grant: grant.unread)
    notice = from_grant(
        lambda grant: read(Notice, grant.notice) if grant.HasField("notice") else None
    )

    def __init__(self, run: Run, results: list[Message]) -> None:
        super().__init__(run)
        self.message = Message(run.grant.message) if run.grant.HasField("message") else None
        self.results = results

    @cached_property
    def _saying(self) -> asyncio.Lock:
        return asyncio.Lock()

    @property
    def text(self) -> str:
        """The text of the request that it answers, or `""` if there is none."""
        return self.message.text if self.message else ""

    async def boundary(self) -> Boundary:
        """Marks a safe point, and takes any steering requests and any new notice."""
        self._run.steering.clear()
        request = build(
            pb.BoundaryRequest, turn_token=self._turn_token, request_id=self._wire.new_id()
        )
        return read(Boundary, (await self._wire.response.call(boundary=request)).boundary)

    async def wait_for_steering(self) -> None:
        """Returns once a steering request waits for the next `boundary()`."""
        await self._run.steering.wait()

    async def say(self, text: str) -> None:
        """Writes text to the transcript, and to watchers.

        Like `think` and `record`, it returns before the piece is on disk, and waits only when
        1,000 pieces or 512 KiB are unacknowledged. The three keep the order of their calls.
        """
        await self._write(build(pb.Piece, text=text or ""))

    async def think(self, text: str) -> None:
        """Writes reasoning to the transcript."""
        await self._write(build(pb.Piece, thought=text or ""))

    async def record(self, item: Recordable) -> None:
        """Writes a `ToolCall`, `ToolResult`, `Plan`, `Usage` or `Artifact` to the transcript."""
        await self._write(encode_piece(item))

    async def flush(self) -> None:
        """Returns once all output so far is on disk. A confirmation and the end need no flush."""
        if self._run.output:
            await self._run.output.flush()

    async def _write(self, piece: pb.Piece) -> None:
        if self._run.grant.next_piece:
            if step := step_key(self._run):
                piece.step = step
            await self._run.write(piece)
        elif piece.HasField("text"):  # A 0.1.0 server shows text, and has no place for the rest.
            request = pb.SayRequest(turn_token=self._turn_token, text=piece.text)
            async with self._saying:
                await self._wire.response.call(say=request)

    @overload
    async def step(
        self,
        key: str,
        function: Callable[[*Arguments], Awaitable[T]],
        *arguments: *Arguments,
        returns: Any = None,
    ) -> T: ...

    @overload
    async def step(
        self,
        key: str,
        function: Callable[[*Arguments], T],
        *arguments: *Arguments,
        returns: Any = None,
    ) -> T: ...

    async def step(
        self,
        key: str,
        function: Callable[[*Arguments], Any],
        *arguments: *Arguments,
        returns: Any = None,
    ) -> Any:
        """Runs `function(*arguments)`, sync or async, and stores its result for this request.

        Once it has finished, every later turn of the request gets that result, whatever the
        arguments. One that raised or was cut off runs again: see `current_step`. The result comes
        back as the function's declared type, or as `returns`, and otherwise as plain JSON.
        """
        return await run_step(self._run, key, function, arguments, returns)

    async def alarm(self, duration: Seconds, *, key: str) -> Message:
        """A request that ends `ok` after this long, to yield on. Its key keeps the first time."""
        require_steps(self._run, "alarms")
        after = to_duration("duration", duration)
        request = build(pb.SetAlarmRequest, turn_token=self._turn_token, after=after, key=key)
        return Message((await self._wire.response.call(set_alarm=request)).set_alarm.message)

    async def sleep(self, duration: Seconds, *, key: str) -> None:
        """Waits for a stored time, so a later turn of the request waits only for what is left."""
        if key in self._run.slept_keys:  # It would not wait, and a polling loop would spin.
            raise key_reused("sleep", key)
        reply = await self._reply_to((await self.alarm(duration, key=key)).id)
        self._run.slept_keys.add(key)
        if reply.outcome is not Outcome.OK:
            raise TurnwireError("WRONG_STATE", f"the sleep {key!r} was cut short: {reply.error}")

    async def question(
        self,
        prompt: str,
        *,
        options: Iterable[str] = (),
        key: str | None = None,
        deadline: Seconds | None = None,
    ) -> Response:
        """Asks for text or a choice, and waits. With a `key`, a later turn does not ask again."""
        asked = await self.request_question(prompt, options=options, key=key, deadline=deadline)
        return await self.wait_for_response(asked)

    async def request_question(
        self,
        prompt: str,
        *,
        options: Iterable[str] = (),
        key: str | None = None,
        deadline: Seconds | None = None,
    ) -> Question:
        """Asks without waiting. With a `key`, the turn can yield until the response."""
        require_steps(self._run, "questions")
        request = build(
            pb.AskQuestionRequest,
            turn_token=self._turn_token,
            prompt=prompt,
            options=names("options", options),
            deadline=to_duration("deadline", deadline),
            request_id=self._wire.new_id(),
            **asking_fields(self._run, key),
        )
        result = await self._run.call_with_output("ask_question", request)
        return read(Question, result.ask_question.question)

    async def wait_for_response(self, question: Question) -> Response:
        """Waits for the response to what `request_question` returned."""
        if not isinstance(question, Question):
            raise TypeError(f"expected a Question, not {type(question).__name__}")
        reply = await self._reply_to(question.id)
        return Response(reply.outcome, reply.text, reply.option)

    async def job(self, name: str, *, key: str | None = None) -> Job:
        """Opens a request for background work that may outlive the turn."""
        request = build(
            pb.StartJobRequest,
            turn_token=self._turn_token,
            name=name,
            key=key,
            request_id=None if key else self._wire.new_id(),
        )
        return Job((await self._wire.response.call(start_job=request)).start_job.message, self._run)

    async def wake_when(
        self, ids: Iterable[str | Message | Confirmation | Question], *, count: int | None = None
    ) -> None:
        """Holds back the wake until `count` (or all) of these requests or confirmations end."""
        request = build(pb.WakeWhenRequest, turn_token=self._turn_token, **some_of(ids, count))
        await self._wire.response.call(wake_when=request)

    async def milestone(self, body: Body) -> None:
        """Reports progress to the session's supervisor, if it has one."""
        request = build(pb.ReportMilestoneRequest, turn_token=self._turn_token, text=as_text(body))
        await self._wire.response.call(report_milestone=request)

    async def supervise(
        self,
        session: str | None = None,
        *,
        cancel_on_failure: bool = False,
        heartbeat: Seconds | None = None,
    ) -> Session:
        """Has this session woken with reports on its own children, or on those of `session`."""
        request = build(
            pb.SuperviseRequest,
            session=session or self.session,
            supervisor=self.session,
            cancel_on_failure=cancel_on_failure,
            heartbeat=to_duration("heartbeat", heartbeat),
            turn_token=self._turn_token,
        )
        return read(Session, (await self._wire.unary(request, pb.SuperviseResponse)).session)

    async def set_timer(
        self,
        name: str,
        *,
        delay: Seconds | None = None,
        interval: Seconds | None = None,
        cron: str | None = None,
        timezone: str | None = None,
        text: str | None = None,
    ) -> datetime | None:
        """Sets a durable timer that wakes the session, and returns the time of its first tick.

        `cron` repeats by the calendar, in `timezone` or else UTC. Given no time, it removes it.
        """
        request = build(
            pb.SetTimerRequest,
            session=self.session,
            name=name,
            delay=to_duration("delay", delay),
            interval=to_duration("interval", interval),
            text=text,
            turn_token=self._turn_token,
        )
        return await set_timer(self._wire, request, cron, timezone)

    async def complete(
        self, body: Body | None = None, *, yield_if_outstanding: bool = False
    ) -> NoReturn:
        """Ends the turn with this reply, as returning it would.

        With `yield_if_outstanding` it yields instead, if there is anything to wait for.
        """
        await self._run.commit(
            pb.TURN_STATE_COMPLETED, body, yield_if_outstanding=yield_if_outstanding
        )
        raise self._run.unwind()

    async def yield_(self) -> NoReturn:
        """Ends the turn and leaves its request open, for a wake once what it awaits has ended."""
        await self._run.commit(pb.TURN_STATE_YIELDED)
        raise self._run.unwind()
